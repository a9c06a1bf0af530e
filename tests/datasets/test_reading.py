"""`dataset.name` in SQL, in rights and in lineage."""

import psycopg
import pytest

from headrace.spaces.models import Role
from headrace.warehouse import install, sessions
from headrace.warehouse.serializers import TableSerializer
from tests.datasets.contract import numbers
from tests.datasets.outputs import Desk, far_store, output
from tests.support import grants
from tests.support.grants import done

SALES = {"name": "dws.sales", "columns": {"region": "text", "amount": "integer"}}
TOTALS = {"name": "ads.totals", "columns": {"amount": "bigint"}}
SUMMING = "insert into ads.totals select sum(sales.amount) from dataset.sales"


@pytest.fixture
def desk(bench, actor):
    return Desk(bench, actor, {"store": "warehouse"})


def query(api, text):
    reply = api.post("query/", {"sql": text})
    return b"".join(reply.streaming_content).decode() if reply.streaming else reply.json()["detail"]


def test_a_writer_and_its_readers_are_applied_in_one_file_before_any_run(desk, warehouse_sql):
    # As a space of the last release has it, until `migrate`.
    warehouse_sql(f"drop schema {desk.actor.space.key}_dataset")
    install.install([desk.actor.space])
    check = {
        "type": "check",
        "checks": [{"kind": "not_null", "table": "dataset.sales", "columns": ["amount"]}],
    }
    fill = "insert into dws.sales values ('north', 1), ('south', 2)"
    desk.apply(
        tables=[SALES, TOTALS],
        datasets=[{"name": "sales", "store": "warehouse", "lifecycle_days": 30}],
        jobs=[
            desk.entry(SUMMING, name="reader"),
            desk.entry(fill, output(table="dws.sales"), check, SUMMING),
        ],
    )
    assert query(desk.api, "select * from dataset.sales") == "region,amount,p_date\n"
    assert desk.dataset().used_at is None

    desk.job = desk.actor.space.jobs.get(name="job")
    desk.run()
    assert warehouse_sql("select amount from {ads}.totals") == [(3,)]
    usage = desk.api.get(f"datasets/{desk.dataset().pk}/usage/").json()
    assert "reader" in [one["name"] for one in usage["readers"]]
    assert "dataset.sales" in desk.api.get("sql/tables/").content.decode()
    found = desk.api.get("sql/fields/", {"search": "region", "by": "column"}).json()["results"]
    assert "dataset.sales" in [one["table"]["name"] for one in found]


@pytest.mark.slow
def test_an_export_reads_a_dataset_under_its_new_name(desk, postgres_source):
    postgres_source.execute("create table copy (id integer, p_date date)")
    desk.declare()
    desk.run(output(numbers(1, 2)))
    desk.save("select 1")
    done(desk.api.patch(f"datasets/{desk.dataset().pk}/", {"name": "销售"}))
    desk.apply(sources=[{"name": "shop", "url": postgres_source.url_with_password}])
    export = {"type": "table_export", "table": "dataset.销售", "source": "shop", "target": "copy"}
    assert desk.run(export) == 2
    assert desk.partitions("销售")[0].updated_at


def test_nothing_but_an_output_node_writes_a_dataset(desk):
    desk.declare(columns={"id": "integer"})
    table = desk.actor.space.tables.get()
    only = "Only an output node writes it"
    for script in ("delete from dataset.sales", "truncate dataset.sales"):
        assert only in desk.refusal(script)
    for reply in (
        desk.api.delete(f"tables/{table.pk}/"),
        desk.api.patch(f"tables/{table.pk}/", {"name": "stg.mine"}),
        desk.api.post("tables/", {"name": "dataset.x", "columns": [{"name": "a", "type": "int"}]}),
    ):
        assert only in reply.json()["detail"]
    assert desk.api.get("tables/").json()["results"] == []
    [listed] = desk.api.get("tables/", {"datasets": "true"}).json()["results"]
    assert listed["layer"] in TableSerializer().fields["layer"].choices  # as the schema promises
    with (
        sessions.planning(desk.actor) as login,
        pytest.raises(psycopg.errors.InsufficientPrivilege),
    ):
        login.execute(f"explain delete from {table.schema}.sales")


def test_rights_on_a_dataset_reach_the_warehouse(desk, member, api_as):
    developer = member(Role.DEVELOPER)
    desk.declare()
    desk.run(output(numbers(1, 1)))
    grants.switch(desk.api)
    theirs = Desk(desk.bench, grants.afresh(developer))
    theirs.api = api_as(developer)
    grants.give(desk.api, developer, "queue", desk.bench.queue.name)
    table = desk.actor.space.tables.get().identifier.as_string()

    def may_select():
        with sessions.reading(developer) as login:
            return login.execute("select has_table_privilege(%s, 'select')", [table]).fetchone()[0]

    assert "no permission to read dataset sales" in query(theirs.api, "table dataset.sales")
    assert "dataset.sales" not in theirs.api.get("sql/tables/").content.decode()
    assert not may_select()
    grants.give(desk.api, developer, "dataset", "sales", right="read")
    assert query(theirs.api, "select id from dataset.sales") == "id\n1\n"
    assert "no permission to write dataset" in theirs.refusal(output(numbers(2, 2)), name="own")
    grants.give(desk.api, developer, "dataset", "sales", right="write")
    assert theirs.run(output(numbers(2, 2)), name="own") == 1
    grants.revoke(desk.api, developer, "sales")
    assert not may_select()


@pytest.mark.slow
def test_lineage_follows_columns_into_datasets_wherever_they_are_and_onwards(desk):
    desk.apply(tables=[SALES, TOTALS])
    desk.declare()
    routes = [{"dataset": "far", "condition": "region = 'north'"}]
    split = {"type": "split_output", "table": "dws.sales", "routes": routes, "otherwise": "sales"}
    with far_store(desk) as keys:
        desk.declare("far", **keys)
        desk.save(split, SUMMING)
    asked = {"table": "dws.sales", "column": "amount", "drafts": "true"}
    traced = done(desk.api.get("lineage/trace/", asked)).json()
    assert {(one["from"], one["to"], one["to_column"]) for one in traced["column_edges"]} == {
        ("table:dws.sales", "table:dataset.sales", "amount"),
        ("table:dws.sales", "table:dataset.far", "amount"),
        ("table:dataset.sales", "table:ads.totals", "amount"),
    }
    far = next(card for card in traced["cards"] if card["name"] == "dataset.far")
    assert (far["kind"], far["url"]) == ("dataset", desk.dataset("far").get_absolute_url())
    assert {"Warehouse", "ch"} <= {card["detail"] for card in traced["cards"]}
    assert [column["name"] for column in far["columns"]] == ["region", "amount", "p_date"]
    assert "far is stored in ch" in query(desk.api, "select * from dataset.far")
    assert "There is no dataset near" in query(desk.api, "select * from dataset.near")


def test_a_function_reads_a_dataset_and_counts_among_its_users(desk):
    desk.declare(columns={"id": "integer"})
    body = "select count(*) from dataset.sales"
    desk.apply(functions=[{"name": "sold", "returns": "bigint", "body": body}])
    assert query(desk.api, "select fn.sold()") == "sold\n0\n"
    assert "fn.sold" in desk.api.delete(f"datasets/{desk.dataset().pk}/").json()["detail"]


@pytest.mark.slow
def test_a_table_that_a_crash_left_behind_is_not_taken_for_a_new_dataset(desk):
    desk.declare()
    desk.run(output(numbers(1, 1)))
    desk.actor.space.datasets.all().delete()
    desk.declare(columns={"id": "integer"})
    assert query(desk.api, "select id from dataset.sales") == "id\n"
