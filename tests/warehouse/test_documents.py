import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.warehouse.conftest import ORDERS
from tests.warehouse.support import overwrite

RICH = """\
headrace: 1
tables:
  - name: mdm.客户
    display_name: Customers
    comment: One row each
    model_version: '1.10'
    columns:
      z: bigint
      'no': text
      a:
        type: numeric(18,4)
        nullable: false
        display_name: 余额
        comment: In yuan
    primary_key: [z]
    indexes:
      - [a, z]
      - columns: ['no']
        unique: true
"""
LIKE = "headrace: 1\ntables:\n  - {name: stg.copy, like: {source: shop, table: items}}"


def entry(text):
    return f"headrace: 1\ntables:\n  - {text}"


def actions(changes):
    return [change["action"] for change in changes]


def only_table(api):
    [table] = api.get("tables/").json()["results"]
    return table


def shape(table):
    return [(one["name"], one["type"], one["nullable"], one["comment"]) for one in table["columns"]]


def test_a_document_round_trips_and_applies_again_unchanged(api, apply_yaml):
    assert actions(apply_yaml(RICH)) == ["created"]
    assert api.get("export/").content.decode() == RICH
    assert actions(apply_yaml(RICH)) == ["unchanged"]
    assert only_table(api)["version"] == 1


def test_applying_adds_and_retypes_but_deletes_nothing(api, apply_yaml, orders, ids):
    text = entry("{name: stg.orders, columns: {day: date, amount: numeric}, indexes: [[day]]}")
    assert actions(apply_yaml(text)) == ["updated"]
    assert actions(apply_yaml(text)) == ["unchanged"]
    table = only_table(api)
    assert shape(table) == [
        ("id", "bigint", False, ""),
        ("amount", "numeric", True, "With tax"),
        ("note", "text", True, ""),
        ("day", "date", True, ""),
    ]
    assert (table["comment"], table["primary_key"]) == ("What was sold", ["id"])
    assert len(table["indexes"]) == 3
    assert ids() == [1, 2, 3]


def test_each_further_table_of_a_document_costs_the_same(apply_yaml):
    def queries(tables):
        entries = (f"{{name: stg.t{tables}_{n}, columns: {{a: int}}}}" for n in range(tables))
        with CaptureQueriesContext(connection) as captured:
            apply_yaml(entry("\n  - ".join(entries)))
        return len(captured)

    _, two, four, six = map(queries, (1, 2, 4, 6))
    assert six - four == four - two


def test_an_unchanged_table_is_applied_during_a_load(actor, apply_yaml, orders, session_of):
    with session_of(actor) as session:
        overwrite(session, orders, 7)
        assert actions(apply_yaml(ORDERS)) == ["unchanged"]


@pytest.mark.parametrize("dry_run", [True, False])
def test_a_dry_run_or_a_later_refusal_leaves_both_databases_alone(
    actor, api, orders, warehouse_sql, dry_run
):
    text = entry("{name: stg.new, columns: {a: int}}\n  - {name: stg.orders, columns: {b: int}}")
    text += "" if dry_run else "\n  - {name: stg.empty}"
    before = only_table(api)
    reply = api.post("apply/", {"document": text, "dry_run": dry_run})
    assert reply.status_code == (200 if dry_run else 400)
    assert only_table(api) == before
    columns = warehouse_sql(
        "select column_name from information_schema.columns where table_schema = %s order by 1",
        [orders.schema],
    )
    assert columns == [("amount",), ("id",), ("note",)]


@pytest.mark.parametrize(
    ("line", "place", "reason"),
    [
        ("columns: {amount: integer}", "columns.amount.type", "1.50 would turn into 2"),
        ("columns: {day: dat}", "columns.day.type", "Did you mean date"),
        ("columns: {total: numeric(18,4)}", "columns.total.type", "in quotes"),
        ("columns: {ctid: text}", "columns.ctid", "for itself"),
        ("colums: {a: text}", "colums", "Did you mean columns"),
        ("primary_key: [absent]", "primary_key", "no column absent"),
        ("indexes: [[absent]]", "indexes.0.columns", "no column absent"),
        ("like: {source: absent, table: t}", "like.source", "no source absent"),
    ],
)
def test_a_problem_has_its_place_and_line(api, orders, line, place, reason):
    reply = api.post("apply/", {"document": entry(f"name: stg.orders\n    {line}")})
    problem = reply.json()["problems"][0]
    assert (problem["place"], problem["line"]) == (f"tables.0.{place}", 4)
    assert reason in problem["message"]


def test_a_table_like_a_sources_follows_it_when_applied_again(api, apply_yaml, postgres_source):
    postgres_source.execute("""
        create table items ("ItemId" int primary key, "a" text not null, "A" numeric(8,2));
        comment on table items is '商品'; comment on column items.a is '名称';
    """)
    api.post("sources/", {"name": "shop", "url": postgres_source.url_with_password})
    assert actions(apply_yaml(LIKE)) == ["created"]
    assert actions(apply_yaml(LIKE)) == ["unchanged"]
    postgres_source.execute('alter table items add b date, alter "ItemId" type bigint')
    assert actions(apply_yaml(LIKE)) == ["updated"]
    table = only_table(api)
    assert shape(table) == [
        ("itemid", "bigint", False, ""),
        ("a", "text", True, "名称"),
        ("A", "numeric(8,2)", True, ""),
        ("b", "date", True, ""),
    ]
    assert (table["comment"], table["primary_key"]) == ("商品", ["itemid"])


def test_a_source_that_cannot_be_described_is_blamed_at_the_key_to_mend(api, postgres_source):
    def place_of_refusal(source):
        like = {"source": source, "table": "missing"}
        return api.post("tables/", {"name": "stg.a", "like": like}).json()["problems"][0]["place"]

    api.post("sources/", {"name": "shop", "url": postgres_source.url_with_password})
    api.post("sources/", {"name": "locked", "url": postgres_source.url, "password": "wrong"})
    assert place_of_refusal("shop") == "like.table"
    assert place_of_refusal("locked") == "like.source"


def test_a_table_is_proposed_and_created_like_a_mysql_table(api, mysql_source):
    mysql_source.execute("""
        create table items (id bigint unsigned primary key, n int unsigned comment 'Count');
        create table boxes (xmin double);
    """)
    api.post("sources/", {"name": "shop", "url": mysql_source.url_with_password})
    proposal = api.get("tables/like/?source=shop&table=items").json()
    assert proposal["name"] == "stg.items"
    assert api.get("tables/").json()["count"] == 0
    like = {"source": "shop", "table": "items"}
    table = api.post("tables/", {"name": "ods.items", "like": like}).json()
    assert shape(table) == [("id", "numeric(20,0)", False, ""), ("n", "bigint", True, "Count")]

    assert api.get("tables/like/?source=shop&table=boxes").status_code == 200
    refusal = api.post("tables/", {"name": "ods.boxes", "like": like | {"table": "boxes"}})
    assert "xmin" in refusal.json()["detail"]
