from django.test import Client

from headrace.denylist.models import DenyRule
from headrace.spaces import tokens
from tests.denylist.conftest import RULES, problem


def test_a_superuser_adds_changes_and_removes_a_rule(root, deny):
    rule = deny(" ::ffff:127.8.0.0/112 ", port=25, note="office")
    assert rule["name"] == "127.8.0.0/16, port 25 (office)"
    assert rule["covers"] == "127.8.0.0/16:25"
    again = root.post(RULES, {"network": "127.8.0.0/16", "port": 25})
    assert problem(again) == ("network", "There is already a rule for this network and port.")
    assert problem(root.post(RULES, {"network": "127.8.0.1", "port": 0}))[0] == "port"
    assert problem(root.post(RULES, {"port": 1}))[0] == "network"

    path = f"{RULES}{rule['id']}/"
    assert root.patch(path, {"port": None}).json()["name"] == "127.8.0.0/16 (office)"
    assert root.delete(path).status_code == 204
    assert [one["builtin"] for one in root.get(RULES).json()["results"]] == [
        *("link_local", "cloud_metadata", "metadata", "warehouse", "broker", "file_store")
    ]


def test_a_built_in_rule_can_only_be_switched(root, stores):
    path = f"{RULES}{DenyRule.objects.get(builtin='broker').pk}/"
    assert root.get(path).json()["covers"] == f"127.0.0.1:{stores.broker_port}"
    assert problem(root.patch(path, {"port": 1}))[0] == "port"
    assert root.delete(path).status_code == 409
    assert root.patch(path, {"enabled": False}).json()["enabled"] is False


def test_nobody_else_sees_the_list_nor_does_a_token_for_one_space(api, root, outsider):
    assert api.get(RULES).status_code == 403
    assert api.post(RULES, {"network": "127.8.0.1"}).status_code == 403
    _, secret = tokens.issue(outsider.user, "one space", outsider.space)
    root.credentials(HTTP_AUTHORIZATION=f"Bearer {secret}")
    assert root.get(RULES).status_code == 403


def test_the_admin_checks_rules_as_the_api_does(root, outsider):
    client, pages = Client(), "/admin/denylist/denyrule/"
    client.force_login(outsider.user, "django.contrib.auth.backends.ModelBackend")

    def add(network):
        return client.post(f"{pages}add/", {"network": network, "enabled": "on"})

    assert "Did you mean 127.8.0.0/16?" in add("127.8.0.1/16").text
    assert add("127.8.0.1/32").status_code == 302
    assert DenyRule.objects.get(builtin="").network == "127.8.0.1"
    assert "There is already a rule" in add("127.8.0.1").text

    broker = DenyRule.objects.get(builtin="broker")
    assert client.post(f"{pages}{broker.pk}/delete/", {"post": "yes"}).status_code == 403
    client.post(pages, {"action": "delete_selected", "_selected_action": broker.pk, "post": "yes"})
    assert client.post(f"{pages}{broker.pk}/change/").status_code == 302
    assert DenyRule.objects.get(builtin="broker").enabled is False
    assert "own broker" in client.get(pages).text
