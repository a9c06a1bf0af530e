import secrets

import pytest

from headrace.local.processes import LOOPBACK, free_port
from headrace.spaces import members
from headrace.spaces.models import Role


def test_client_commands_load_no_django(headrace):
    imported = headrace("export", PYTHONPROFILEIMPORTTIME="1").stderr
    assert "requests" in imported
    assert "django" not in imported


def test_user_add_prints_a_token_that_has_the_role(headrace):
    printed = headrace("user", "add", f"viewer_{secrets.token_hex(4)}", "--role", "viewer").stdout
    (token,) = printed.splitlines()
    assert headrace("sql", "select 1 as one", HEADRACE_TOKEN=token).stdout == "one\n1\n"
    refused = headrace("apply", "-", stdin="headrace: 1", status=1, HEADRACE_TOKEN=token)
    assert "does not allow" in refused.stderr


def test_a_space_is_chosen_by_key_or_name_before_or_after_the_command(
    headrace, actor, outsider, apply_yaml
):
    apply_yaml("headrace: 1\njobs: [{name: mine}]")
    members.grant(outsider.space, actor.user, Role.VIEWER)
    assert outsider.space.key in headrace("export", status=1).stderr
    assert "mine" in headrace("export", "--space", actor.space.key).stdout
    assert "mine" not in headrace("--space", outsider.space.name, "export").stdout


def test_the_server_answers_in_the_terminals_language(headrace):
    words = ["user", "add", f"viewer_{secrets.token_hex(4)}", "--role=viewer", "--password-env=NEW"]
    assert "too common" in headrace(*words, status=1, NEW="password").stderr
    assert "太常见" in headrace(*words, status=1, NEW="password", LC_ALL="zh_CN.UTF-8").stderr


def test_the_homes_token_is_not_sent_to_another_server(live):
    elsewhere = f"http://{LOOPBACK}:{free_port()}"
    assert "Set HEADRACE_TOKEN" in live.command("export", status=1, HEADRACE_URL=elsewhere).stderr


def test_a_wrong_token_or_address_is_named(headrace):
    assert "token is unknown" in headrace("export", status=1, HEADRACE_TOKEN="wrong").stderr
    closed = f"http://{LOOPBACK}:{free_port()}"
    assert f"not answer at {closed}" in headrace("export", status=1, HEADRACE_URL=closed).stderr


@pytest.mark.parametrize(
    "words",
    [[], ["dance"], ["run"], ["run", "a", "--param", "b"], ["up", "--port=70000"], ["user"]],
    ids=" ".join,
)
def test_wrong_usage_exits_with_2(own_home, words):
    assert "usage: headrace" in own_home.command(*words, status=2).stderr
