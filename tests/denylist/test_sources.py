"""Sources and the deny list, on the tests' own servers."""

import socket
from importlib import import_module

import pytest
from django.apps import apps

from headrace.core.errors import Refused
from headrace.denylist.models import DenyRule
from headrace.local.postgres import METADATA, WAREHOUSE
from headrace.sources.models import Source
from tests.denylist.conftest import RULES, problem
from tests.support import mysql
from tests.support.grants import done
from tests.support.receivers import self_signed
from tests.transfer.support import connector_of


@pytest.fixture(params=["postgres", "mysql"])
def database(request):
    return request.getfixturevalue(f"{request.param}_source")


def fields(source, **changes):
    return vars(source) | changes


@pytest.mark.parametrize("kind", ["postgresql", "mysql", "clickhouse"])
def test_a_denied_server_is_never_connected_to(api, deny, host_names, kind):
    host_names["two.test"] = ["127.0.0.2", "127.0.0.1"]
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        address = {"kind": kind, "host": "two.test", "port": port, "database": "d", "user": "u"}
        stored = f"sources/{done(api.post('sources/', {'name': 'a', **address})).json()['id']}/"
        deny("127.0.0.1", port=port, note="payroll")

        for reply in (api.post(f"{stored}test/"), api.get(f"{stored}tables/")):
            assert problem(reply)[1] == (
                f"The deny list forbids connecting to two.test, port {port}, by the rule "
                f"“127.0.0.1, port {port} (payroll)”. A superuser can change the list."
            )
        for host in ("two.test", "localhost", "127.1", "2130706433", "::ffff:127.0.0.1"):
            given = address | {"host": host}
            assert problem(api.post("sources/", {"name": "b", **given}))[0] == "host"
            assert "payroll" in problem(api.post("sources/test/", given))[1]
        done(api.patch(stored, {"description": "It can still be edited."}))

        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_the_addresses_that_were_checked_are_the_ones_tried(database, host_names):
    # The system does not know this name, so a driver that resolved it again would fail.
    host_names["shop.test"] = ["127.0.0.2", "127.0.0.1"]
    assert "SQL" in connector_of(database, host="shop.test").test()
    with pytest.raises(Refused, match="could not be resolved"):
        connector_of(database, host="unknown.test").test()


def test_a_certificate_is_checked_against_the_name(mysql_source, host_names, tmp_path):
    host_names["shop.test"] = host_names["other.test"] = ["127.0.0.1"]
    _, pem = self_signed(tmp_path, "shop.test")
    options = {"sslmode": "verify-full", "sslrootcert": str(pem)}

    def on_server(statement, values=None):
        return mysql.run_on_mysql(mysql.connect(mysql_source.port), statement, values)

    use = "set global ssl_cert = %s, global ssl_key = %s; alter instance reload tls"
    (before,) = on_server("select @@ssl_cert, @@ssl_key")
    on_server(use, [str(pem)] * 2)
    try:
        assert "MySQL" in connector_of(mysql_source, host="shop.test", options=options).test()
        with pytest.raises(Refused, match="mismatch"):
            connector_of(mysql_source, host="other.test", options=options).test()
    finally:
        on_server(use, before)


def test_the_stores_are_closed_and_their_neighbours_open(api, root, postgres_source, stores):
    def tried(**changes):
        return api.post("sources/test/", fields(postgres_source, **changes))

    done(tried())
    assert "own metadata database" in problem(tried(database=METADATA))[1]
    assert "own warehouse" in problem(tried(database=WAREHOUSE, host="localhost"))[1]
    assert "own broker" in problem(tried(port=stores.broker_port))[1]
    assert "deny list" in problem(tried(kind="mysql"))[1]
    assert "does not exist" in problem(tried(database=f"dbname={METADATA}"))[1]

    rule = DenyRule.objects.get(builtin="metadata")
    done(root.patch(f"{RULES}{rule.pk}/", {"enabled": False}))
    done(api.post("sources/", fields(postgres_source, name="own", database=METADATA)))


@pytest.mark.parametrize("option", ["host", "hostaddr", "port", "dbname", "service"])
def test_no_option_can_name_another_server(api, closed_port, option):
    url = f"postgresql://u@127.0.0.1:{closed_port}/d?{option}=1"
    assert "have no option" in problem(api.post("sources/test/", {"url": url}))[1]


def test_a_source_from_before_the_list_works_until_it_is_pointed_elsewhere(
    api, actor, postgres_source
):
    made = done(api.post("sources/", fields(postgres_source, name="old"))).json()
    done(api.post("sources/", fields(postgres_source, name="shop")))
    path = f"sources/{made['id']}/"
    Source.objects.filter(pk=made["id"]).update(database=METADATA)
    assert "deny list" in problem(api.post(f"{path}test/"))[1]

    upgrade = import_module("headrace.sources.migrations.0003_spare_stored_sources")
    upgrade.spare_stored_sources(apps, None)
    assert [one.name for one in actor.space.sources.filter(may_reach_stores=True)] == ["old"]
    done(api.patch(path, {"password": postgres_source.password, "description": "Reports"}))
    assert "deny list" not in api.post(f"{path}test/").text
    assert "own warehouse" in problem(api.patch(path, {"database": WAREHOUSE}))[1]
    done(api.patch(path, {"database": postgres_source.database}))
    assert "own metadata" in problem(api.patch(path, {"database": METADATA}))[1]


def test_a_run_obeys_a_rule_that_came_after_the_job(
    api, apply_yaml, run_job, deny, postgres_source
):
    postgres_source.execute("create table t (id int)")
    document = f"""
headrace: 1
sources: [{{name: shop, url: "{postgres_source.url_with_password}"}}]
tables: [{{name: stg.t, columns: {{id: integer}}}}]
jobs:
  - name: pull
    nodes: [{{name: pull, type: table_import, source: shop, table: t, target: stg.t}}]
"""
    apply_yaml(document)
    deny("127.0.0.0/8", port=postgres_source.port, note="closed for now")
    watched = run_job("pull")
    assert watched["run"]["state"] == "failed"
    assert "closed for now" in str(watched["logs"])
    refused = api.post("apply/", {"document": document.replace("name: shop", "name: other")})
    assert refused.json()["problems"][0]["place"] == "sources.0.url"
