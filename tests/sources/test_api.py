import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from headrace.sources.models import Source
from headrace.sources.services import find_source

SECRET = "hunter2-口令"
SHOP = {"name": "shop", "kind": "mysql", "host": "127.0.0.1", "database": "shop", "user": "reader"}


def problems(reply, status=400):
    assert reply.status_code == status, reply.content
    return {problem["place"]: problem["message"] for problem in reply.json()["problems"]}


@pytest.fixture
def shop(api):
    """The path of a source that no test connects to."""
    reply = api.post("sources/", SHOP | {"password": SECRET, "port": 1})
    assert reply.status_code == 201
    return f"sources/{reply.json()['id']}/"


def stored_password(actor):
    return find_source(actor, "shop").address().password


@pytest.mark.parametrize(("kind", "port"), [("mysql", 3306), ("postgresql", 5432)])
def test_a_source_is_saved_without_contacting_it_and_gets_the_usual_port(api, kind, port):
    created = api.post("sources/", SHOP | {"kind": kind}).json()
    assert (created["port"], created["has_password"]) == (port, False)
    assert api.get(f"sources/{created['id']}/").json() == created


def test_every_missing_field_is_named_at_once(api):
    reply = api.post("sources/", {"name": "shop", "kind": "mysql"})
    assert set(problems(reply)) == {"host", "database", "user"}


@pytest.mark.parametrize(
    ("change", "place", "cause"),
    [
        ({"kind": "oracle"}, "kind", "postgresql, mysql"),
        ({"port": 70000}, "port", "65535"),
        ({"host": f"mysql://reader:{SECRET}@db"}, "host", "one name or IP address"),
        ({"options": {"useSSL": "false"}}, "options", "no option useSSL"),
        ({"options": {"sslmode": "maybe"}}, "options", "verify-full"),
        ({"url": "mysql://reader@db/shop"}, "url", "not both"),
        ({"name": " "}, "name", "empty"),
    ],
)
def test_a_wrong_field_is_refused_by_name(api, change, place, cause):
    reply = api.post("sources/", SHOP | change)
    assert cause in problems(reply)[place]
    assert SECRET not in reply.content.decode()
    assert api.get("sources/").json()["count"] == 0


def test_a_name_is_unique_within_its_space_only(api, shop, api_as, outsider):
    assert "already" in problems(api.post("sources/", SHOP))["name"]
    assert api_as(outsider).post("sources/", SHOP).status_code == 201


def test_an_edit_keeps_the_password_until_it_is_replaced_or_removed(actor, api, shop):
    edited = api.patch(shop, {"name": "shop", "database": "商店", "password": None}).json()
    assert (edited["database"], edited["port"], stored_password(actor)) == ("商店", 1, SECRET)
    api.patch(shop, {"password": " new "})
    assert stored_password(actor) == " new "
    assert api.patch(shop, {"password": ""}).json()["has_password"] is False


@pytest.mark.parametrize(
    "change",
    [
        {"host": "localhost"},
        {"port": 2},
        {"user": "root"},
        {"kind": "postgresql"},
        {"url": "mysql://reader@127.0.0.1:2/shop"},
    ],
)
def test_a_stored_password_does_not_follow_a_changed_address(api, shop, change):
    before = api.get(shop).json()
    assert "password again" in problems(api.patch(shop, change))["password"]
    assert "password again" in problems(api.post(f"{shop}test/", change))["password"]
    assert api.get(shop).json() == before
    assert api.patch(shop, change | {"password": "other"}).status_code == 200


def test_a_password_whose_key_is_lost_can_be_entered_again(actor, api, shop):
    Source.objects.filter(space=actor.space).update(encrypted_password="00000000:gone")
    assert "enter the secret again" in api.post(f"{shop}test/").json()["detail"]
    api.patch(shop, {"password": "new"})
    assert stored_password(actor) == "new"


def test_the_list_is_searched_with_a_constant_number_of_queries(api, shop):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            api.get("sources/")
        return len(captured)

    for_one = queries()
    for name in ["shop eu", "订单库"]:
        api.post("sources/", SHOP | {"name": name})
    assert queries() == for_one
    assert api.get("sources/?search=SHOP").json()["count"] == 2
    assert api.get("sources/?name=shop").json()["count"] == 1
    assert [found["name"] for found in api.get("search/", {"q": "订单"}).json()] == ["订单库"]


@pytest.mark.parametrize("role", ["viewer", "operator"])
def test_only_developers_change_sources_or_try_other_addresses(api_as, member, shop, role):
    client = api_as(member(role))
    assert client.get(shop).json()["name"] == "shop"
    replies = [
        client.post("sources/", SHOP | {"name": "other"}),
        client.patch(shop, {"description": "mine"}),
        client.delete(shop),
        client.post("sources/test/", {"url": "mysql://reader@127.0.0.1:1/shop"}),
        client.post(f"{shop}test/", {"database": "other"}),
    ]
    assert [reply.status_code for reply in replies] == [403] * 5


def test_a_source_is_not_found_from_another_space(api, api_as, outsider, shop):
    client = api_as(outsider)
    assert client.get(shop).status_code == 404
    assert client.get(f"{shop}tables/").status_code == 404
    assert client.get(api.root + shop).status_code == 404
    assert client.get("sources/").json()["count"] == 0


def test_a_source_that_a_job_uses_is_neither_renamed_nor_deleted(api, apply_yaml, postgres_source):
    postgres_source.execute("create table orders (id int)")
    apply_yaml(f"""
        headrace: 1
        sources: [{{name: shop, url: "{postgres_source.url_with_password}"}}]
        tables: [{{name: stg.orders, columns: {{id: integer}}}}]
        jobs:
          - name: daily
            nodes:
              - {{name: pull, type: table_import, source: shop, table: orders, target: stg.orders}}
    """)
    shop = f"sources/{api.get('sources/').json()['results'][0]['id']}/"
    assert [link["name"] for link in api.get(f"{shop}usage/").json()] == ["daily"]
    assert "daily" in problems(api.patch(shop, {"name": "store"}), 409)["name"]
    assert "daily" in problems(api.delete(shop), 409)[""]

    api.delete(f"jobs/{api.get('jobs/').json()['results'][0]['id']}/")
    assert api.patch(shop, {"name": "store"}).json()["name"] == "store"
    assert api.delete(shop).status_code == 204
    assert api.get(shop).status_code == 404
