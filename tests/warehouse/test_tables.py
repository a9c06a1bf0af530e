import csv
import io

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from psycopg import sql

from headrace.core.errors import Refused
from headrace.warehouse import ddl, services
from headrace.warehouse.install import install
from headrace.warehouse.sessions import reading
from headrace.warehouse.specs import Removal, TableChange, TableSpec
from headrace.warehouse.tables import find_table
from tests.warehouse.support import overwrite, problems

ID = {"name": "id", "type": "bigint"}
AMOUNT = {"name": "amount", "type": "numeric(10,2)"}
NOTE = {"name": "note", "type": "text"}
JOB = """
headrace: 1
jobs:
  - name: tidy
    nodes: [{name: clear, type: sql, script: delete from stg.orders}]
"""


@pytest.fixture
def path(orders):
    return f"tables/{orders.pk}/"


@pytest.fixture
def assert_in_step(actor, api, warehouse_sql):
    """What the API says of the space's tables is what PostgreSQL has."""

    def described(table):
        columns = [(c["name"], c["type"], c["nullable"], c["comment"]) for c in table["columns"]]
        indexes = [(False, one["unique"], one["columns"]) for one in table["indexes"]]
        key = [(True, True, table["primary_key"])] if table["primary_key"] else []
        return table["comment"], columns, sorted(indexes + key)

    def found(oid, comment):
        columns = warehouse_sql(
            "select attname, format_type(atttypid, atttypmod), not attnotnull, "
            "coalesce(col_description(attrelid, attnum), '') from pg_attribute "
            f"where attrelid = {oid} and attnum > 0 and not attisdropped order by attnum"
        )
        indexes = warehouse_sql(
            "select indisprimary, indisunique, array(select attname::text from pg_attribute "
            "where attrelid = indrelid and attnum = any(indkey) "
            f"order by array_position(indkey::int2[], attnum)) from pg_index where indrelid = {oid}"
        )
        return comment or "", columns, sorted(indexes)

    def check():
        tables = warehouse_sql(
            "select right(nspname, 3) || '.' || relname, c.oid, obj_description(c.oid, 'pg_class') "
            "from pg_class c join pg_namespace n on n.oid = relnamespace "
            "where relkind = 'r' and starts_with(nspname, %s)",
            [actor.space.key],
        )
        said = {table["name"]: described(table) for table in api.get("tables/").json()["results"]}
        assert said == {name: found(oid, comment) for name, oid, comment in tables}

    return check


def test_names_and_comments_may_be_chinese_or_odd(api, assert_in_step):
    odd = '50% "off" {x}; --'
    columns = [
        {"name": "编号", "type": "int"},
        {"name": odd, "type": "text", "comment": "it's \\ %s"},
    ]
    body = {"name": "ods." + "订" * 21, "columns": columns, "primary_key": ["编号"]}
    reply = api.post("tables/", body | {"indexes": [{"columns": [odd, "编号"]}], "comment": odd})
    assert reply.status_code == 201
    path = f"tables/{reply.json()['id']}/"
    columns[1]["type"] = "varchar(9)"
    assert api.patch(path, {"name": "dwd." + "单" * 21, "columns": columns}).status_code == 200
    assert api.get(f"{path}preview/").json()["columns"][1]["name"] == odd
    assert_in_step()


@pytest.mark.parametrize(
    ("change", "place", "reason"),
    [
        ({"name": "orders"}, "name", "with its layer"),
        ({"name": "tmp.orders"}, "name", "not a layer"),
        ({"name": "stg." + "订" * 22}, "name", "too long"),
        ({"name": "stg.Orders"}, "name", "lower-case"),
        ({"name": "stg.a-b"}, "name", "lower-case"),
        ({"name": "stg.orders"}, "name", "already a table"),
        ({"name": "stg.orders_pkey"}, "name", "already exists"),
        ({"model_version": "2"}, "model_version", "mdm"),
        ({"columns": []}, "columns", "at least one"),
        ({"columns": [ID, ID]}, "columns.1.name", "Another column"),
        ({"columns": [ID | {"name": "x" * 64}]}, "columns.0.name", "too long"),
        ({"columns": [ID | {"name": "xmin"}]}, "columns.0.name", "for itself"),
        ({"columns": [ID | {"type": "strng"}]}, "columns.0.type", "not a column type"),
        ({"primary_key": ["absent"]}, "primary_key", "no column absent"),
        ({"primary_key": ["id", "id"]}, "primary_key", "twice"),
        ({"indexes": [{"columns": ["id"]}] * 2}, "indexes.1.columns", "twice"),
        ({"columns": [ID | {"type": "json"}], "primary_key": ["id"]}, "primary_key", "this type"),
    ],
)
def test_a_wrong_definition_is_refused_at_its_field(
    api, orders, assert_in_step, change, place, reason
):
    reply = api.post("tables/", {"name": "stg.new", "columns": [ID]} | change)
    assert reason in problems(reply)[place]
    assert api.get("tables/").json()["count"] == 1
    assert_in_step()


def test_several_tables_are_created_at_once(api, apply_yaml, postgres_source, assert_in_step):
    postgres_source.execute("create table items (id int primary key, name text)")
    apply_yaml(
        f"headrace: 1\nsources: [{{name: shop, url: '{postgres_source.url_with_password}'}}]"
    )
    like = {"name": "ods.items", "like": {"source": "shop", "table": "items"}}
    listed = {"name": "stg.new", "columns": [ID]}

    absent = like | {"like": {"source": "shop", "table": "absent"}}
    [place] = problems(api.post("tables/bulk/", {"tables": [listed, absent]}))
    assert place.startswith("tables.1.like")

    reply = api.post("tables/bulk/", {"tables": [listed, like]})
    assert reply.status_code == 201
    created = [(table["name"], table["primary_key"]) for table in reply.json()]
    assert created == [("stg.new", []), ("ods.items", ["id"])]
    assert_in_step()


def test_wrong_tables_among_several_are_all_named_and_none_is_created(api, orders, assert_in_step):
    good = {"name": "stg.good", "columns": [ID]}
    keyed_by_json = {"columns": [ID | {"type": "json"}], "primary_key": ["id"]}
    wrong = [good | {"name": "stg.orders"}, {"name": "stg.odd"} | keyed_by_json, good]
    found = problems(api.post("tables/bulk/", {"tables": [good, *wrong, good | {"name": "stg.z"}]}))
    assert list(found) == ["tables.1.name", "tables.2.primary_key", "tables.3.name"]
    assert "listed twice" in found["tables.3.name"]
    assert api.get("tables/").json()["count"] == 1
    assert_in_step()
    assert api.post("tables/bulk/", {"tables": [good]}).status_code == 201


@pytest.mark.parametrize("count", [0, 31])
def test_from_one_to_thirty_tables_are_created_at_once(api, count):
    tables = [{"name": f"stg.t{number}", "columns": [ID]} for number in range(count)]
    assert list(problems(api.post("tables/bulk/", {"tables": tables}))) == ["tables"]


def test_columns_are_added_renamed_retyped_and_dropped_at_once(api, path, assert_in_step):
    change = {
        "columns": [
            {"name": "number", "was": "id", "type": "integer"},
            {"name": "id", "was": "amount", "type": "numeric", "comment": "New"},
            NOTE | {"type": "date"},
        ],
        "drop_columns": ["note"],
    }
    table = api.patch(path, change).json()
    assert table["primary_key"] == ["number"]
    assert table["indexes"] == [{"columns": ["id", "number"], "unique": False}]
    assert api.get(f"{path}preview/").json()["rows"][0] == ["1", "1.50", None]
    assert_in_step()


def test_the_key_and_indexes_can_be_replaced_and_removed(api, path, warehouse_sql, assert_in_step):
    warehouse_sql("delete from {stg}.orders where note is null")
    optional_id = {"columns": [ID, AMOUNT, NOTE]}
    for change in (
        {"primary_key": ["note", "id"], "indexes": [{"columns": ["id"], "unique": True}]},
        {"primary_key": ["note"], **optional_id},
        {"primary_key": [], "indexes": [], **optional_id},
    ):
        assert api.patch(path, change).json()["primary_key"] == change["primary_key"]
        assert_in_step()


@pytest.mark.parametrize(
    ("change", "place", "reason"),
    [
        ({"columns": [ID, AMOUNT]}, "columns", "note is left out"),
        ({"columns": [ID, NOTE, AMOUNT]}, "columns", "keep their order"),
        ({"columns": [ID, AMOUNT, NOTE | {"was": "absent"}]}, "columns.2.was", "no column"),
        ({"columns": [ID, AMOUNT, NOTE | {"nullable": False}]}, "columns.2.nullable", "no value"),
        (
            {"columns": [ID, AMOUNT, NOTE, {"name": "more", "type": "text", "nullable": False}]},
            "columns.3.nullable",
            "no value",
        ),
        ({"drop_columns": ["id"]}, "primary_key", "in the key"),
        ({"drop_columns": ["absent"]}, "drop_columns", "no column"),
        (
            {"indexes": [{"columns": ["amount"], "unique": True}]},
            "indexes.0.columns",
            r"(amount)=(1.50)",
        ),
    ],
)
def test_a_refused_change_changes_nothing(
    api, path, warehouse_sql, assert_in_step, change, place, reason
):
    warehouse_sql("update {stg}.orders set amount = 1.5")
    before = api.get(path).json()
    assert reason in problems(api.patch(path, {"name": "ods.moved"} | change))[place]
    assert api.get(path).json() == before
    assert_in_step()


def test_a_table_moves_to_a_layer_that_has_one_of_its_name(api, path, assert_in_step):
    api.post("tables/", {"name": "mdm.orders", "columns": [ID], "primary_key": ["id"]})
    assert "already" in problems(api.patch(path, {"name": "mdm.orders"}))["name"]
    assert api.patch(path, {"name": "mdm.sales"}).json()["model_version"] == "1"
    assert api.patch(path, {"name": "dim.sales"}).json()["model_version"] == ""
    assert api.get(f"{path}count/").json() == {"rows": 3}
    assert_in_step()


def test_an_edit_of_an_older_version_is_refused(api, path):
    version = api.get(path).json()["version"]
    assert api.patch(path, {"version": version, "comment": "First"}).status_code == 200
    assert api.patch(path, {"version": version, "comment": "Second"}).status_code == 409
    assert api.get(path).json()["comment"] == "First"


def test_a_table_that_jobs_use_is_renamed_or_dropped_only_by_force(
    api, path, apply_yaml, assert_in_step
):
    apply_yaml(JOB)
    assert [link["name"] for link in api.get(f"{path}usage/").json()] == ["tidy"]
    assert "tidy" in problems(api.patch(path, {"name": "stg.sales"}), 409)["force"]
    assert "tidy" in problems(api.delete(path), 409)["force"]
    assert api.patch(path, {"name": "stg.sales", "force": True}).status_code == 200
    assert api.patch(path, {"name": "stg.orders"}).status_code == 200
    assert api.delete(f"{path}?force=true").status_code == 204
    assert api.get(path).status_code == 404
    assert_in_step()


def test_a_change_does_not_hang_behind_a_load_or_a_reader(
    actor, api, orders, path, session_of, monkeypatch, assert_in_step
):
    monkeypatch.setattr(ddl, "PATIENCE_SECONDS", 0.05)
    with session_of(actor) as session:
        overwrite(session, orders, 7)
        for reply in (api.patch(path, {"comment": "Lost in the swap?"}), api.delete(path)):
            assert "running job is writing to stg.orders" in problems(reply, 409)[""]
        assert api.patch(path, {"display_name": "订单"}).status_code == 200
        session.commit({})
    with reading(actor) as reader:
        reader.execute(sql.SQL("select from {}").format(orders.identifier))
        reply = api.patch(path, {"drop_columns": ["note"]})
        assert "is reading stg.orders" in problems(reply, 409)[""]
    assert_in_step()


@pytest.mark.parametrize(
    "change",
    [
        lambda actor, table: services.create_table(actor, TableSpec(name="ods.new", columns=[ID])),
        lambda actor, table: services.change_table(
            actor, table, TableChange(name="ods.sales", drop_columns=["note"])
        ),
        lambda actor, table: services.drop_table(actor, table, Removal()),
    ],
    ids=["create", "change", "drop"],
)
@pytest.mark.parametrize("then", ["restart", "next change"])
def test_metadata_that_failed_to_commit_catches_up_with_the_warehouse(
    actor, api, orders, warehouse_sql, assert_in_step, change, then
):
    with transaction.atomic():
        change(actor, orders)
        transaction.set_rollback(True)
    with pytest.raises(AssertionError):
        assert_in_step()
    if then == "restart":
        install([actor.space])
    else:
        api.post("tables/", {"name": "dim.other", "columns": [ID]})
    assert_in_step()
    assert (
        warehouse_sql("select 1 from headrace.journal where space_id = %s", [actor.space.pk]) == []
    )


def test_a_table_that_was_dropped_by_hand_is_explained_and_can_be_removed(api, path, warehouse_sql):
    warehouse_sql("drop table {stg}.orders")
    for route in ("preview", "count", "download"):
        assert '"stg.orders" does not exist' in problems(api.get(f"{path}{route}/"))[""]
    assert api.delete(path).status_code == 204


def test_only_developers_of_the_space_change_tables(api_as, member, outsider, path):
    operator = api_as(member("operator"))
    assert operator.get(f"{path}preview/").status_code == 200
    assert operator.post("tables/", {"name": "stg.new", "columns": [ID]}).status_code == 403
    assert operator.patch(path, {"comment": "Mine"}).status_code == 403
    assert operator.delete(path).status_code == 403
    assert api_as(outsider).get(path).status_code == 404


def test_a_preview_is_bounded_and_exact(api, path, warehouse_sql):
    warehouse_sql("insert into {stg}.orders values (4, 0, ''), (5, 0, repeat('x', 100000))")
    assert api.get(f"{path}preview/?limit=2").json() == {
        "columns": [ID, AMOUNT, NOTE],
        "rows": [["1", "1.50", "a"], ["2", "2.25", "b"]],
        "truncated": True,
    }
    *_, null, empty, long = (row[2] for row in api.get(f"{path}preview/").json()["rows"])
    assert (null, empty, long) == (None, "", "x" * 2000 + "…")


def test_a_download_streams_every_row_and_no_formula(api, path, warehouse_sql):
    notes = ["=1+1", '张三 said "a,b"\n\tc\\N']
    warehouse_sql("insert into {stg}.orders values (4, -1.5, %s), (5, 0, %s)", notes)
    warehouse_sql("insert into {stg}.orders (id) select generate_series(6, 20000)")
    reply = api.get(f"{path}download/")
    chunks = list(reply.streaming_content)
    rows = list(csv.reader(io.StringIO(b"".join(chunks).decode("utf-8-sig"))))
    assert rows[0] == ["id", "amount", "note"]
    assert rows[3:6] == [["3", "", ""], ["4", "-1.50", "'=1+1"], ["5", "0.00", notes[1]]]
    assert len(rows) == 20001
    assert len(chunks) > 2


def test_an_abandoned_download_lets_go_of_the_table(api, path, warehouse_sql):
    warehouse_sql("insert into {stg}.orders (id) select generate_series(6, 50000)")
    reply = api.get(f"{path}download/")
    next(iter(reply.streaming_content))
    reply.close()
    assert api.patch(path, {"drop_columns": ["note"]}).status_code == 200


def test_tables_are_listed_filtered_and_found(actor, api, orders):
    def names(query):
        return [table["name"] for table in api.get(f"tables/?{query}").json()["results"]]

    with CaptureQueriesContext(connection) as for_one:
        names("")
    queries = len(for_one)
    api.post("tables/", {"name": "mdm.customer", "display_name": "客户", "columns": [ID]})
    with CaptureQueriesContext(connection) as for_two:
        assert names("") == ["mdm.customer", "stg.orders"]
    assert len(for_two) <= queries
    assert names("layer=stg") == names("name=stg.orders") == names("search=SOLD") == ["stg.orders"]
    [found] = api.get("search/?q=客户").json()
    assert (found["name"], found["detail"]) == ("mdm.customer", "客户 · Model version 1")
    with pytest.raises(Refused, match=r"Did you mean stg\.orders"):
        find_table(actor, "stg.order")
