"""Sources against real PostgreSQL, MySQL and MariaDB servers."""

from dataclasses import replace

import pytest
from django.test import Client

from headrace.local.processes import free_port
from headrace.sources.models import Source
from tests.support.spaces import new_user


def register(api, database):
    reply = api.post("sources/", {"name": "shop", "url": database.url_with_password})
    return f"sources/{reply.json()['id']}/"


def signed_in(user):
    client = Client()
    client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
    return client


def test_tables_columns_and_rows_can_be_browsed(api, any_source):
    any_source.execute(
        "create table 订单 (id bigint primary key, 金额 decimal(20,2) not null, note text);"
        "insert into 订单 values (1, 123456789012345678.90, null), (2, 0, '<b>')"
    )
    shop = register(api, any_source)
    assert any(character.isdigit() for character in api.post(f"{shop}test/").json()["version"])
    assert [table["name"] for table in api.get(f"{shop}tables/").json()] == ["订单"]

    shape = api.get(f"{shop}columns/", {"table": "订单"}).json()
    assert [(one["name"], one["warehouse_type"], one["nullable"]) for one in shape["columns"]] == [
        ("id", "bigint", False),
        ("金额", "numeric(20,2)", False),
        ("note", "text", True),
    ]
    assert (shape["primary_key"], shape["split_key"]) == (["id"], "id")

    grid = api.get(f"{shop}preview/", {"table": "订单", "limit": 1}).json()
    assert (grid["rows"], grid["truncated"]) == ([["1", "123456789012345678.90", None]], True)

    for route in ["columns", "preview"]:
        reply = api.get(f"{shop}{route}/", {"table": "missing"})
        assert (reply.status_code, reply.json()["problems"][0]["place"]) == (400, "table")
        assert "missing" in reply.json()["detail"]


def test_a_failed_login_names_its_cause_and_no_password(api, any_source):
    closed = free_port()
    for change, cause in [
        ({"password": "wrong-hunter2"}, "password"),
        ({"port": closed}, str(closed)),
        ({"database": "missing"}, "missing"),
    ]:
        wrong = replace(any_source, **change)
        reply = api.post("sources/test/", {"url": wrong.url_with_password})
        assert reply.status_code == 400
        assert cause in reply.json()["detail"]
        assert wrong.password not in reply.content.decode()
    assert api.get("sources/").json()["count"] == 0


def test_an_unsaved_edit_is_tested_with_the_stored_password(api, postgres_source):
    shop = register(api, postgres_source)
    api.patch(shop, {"database": "missing"})
    assert api.post(f"{shop}test/", {"database": postgres_source.database}).status_code == 200
    assert api.post(f"{shop}test/").status_code == 400


@pytest.mark.parametrize(("role", "status"), [("viewer", 403), ("operator", 200)])
def test_viewers_cannot_look_inside(api, api_as, member, postgres_source, role, status):
    postgres_source.execute("create table orders (id int)")
    shop, client = register(api, postgres_source), api_as(member(role))
    replies = [client.post(f"{shop}test/")] + [
        client.get(f"{shop}{route}/?table=orders") for route in ["tables", "columns", "preview"]
    ]
    assert [reply.status_code for reply in replies] == [status] * 4


def test_the_password_is_in_no_reply_page_export_or_row(actor, api, postgres_source):
    shop = register(api, postgres_source)
    [row] = Source.objects.filter(space=actor.space).values()
    administrator = new_user("administrator")
    administrator.is_staff = administrator.is_superuser = True
    administrator.save()
    pages, admin = signed_in(actor.user), signed_in(administrator)
    replies = [
        *map(api.get, [shop, "sources/", "export/", "search/?q=shop"]),
        api.patch(shop, {"url": postgres_source.url_with_password}),
        pages.get(f"/s/{actor.space.key}/sources/"),
        pages.get(f"/s/{actor.space.key}/{shop}"),
        admin.get("/admin/sources/source/", {"space__id__exact": actor.space.pk}),
        admin.get(f"/admin/sources/source/{row['id']}/change/"),
    ]
    for text in (reply.content.decode() for reply in replies):
        assert "shop" in text
        assert postgres_source.password not in text
        assert row["encrypted_password"] not in text
    assert postgres_source.password not in str(row)
