"""Incremental imports."""

import json

import pytest

from headrace.warehouse.watermarks import marks_of_job

KEYLESS = {"columns": {"id": "integer", "note": "text"}}
slow = pytest.mark.slow


@pytest.fixture
def shop(postgres_source):
    postgres_source.execute("""
        create table orders (id integer primary key, note text, at timestamptz);
        insert into orders values (1, 'a', '2020-03-01 10:00Z'), (2, 'b', '2020-03-01 11:00Z')
    """)
    return postgres_source


def mark(imports):
    [found] = imports.api.get(f"jobs/{imports.job('orders')['id']}/watermarks/").json()[
        "watermarks"
    ]
    return found["value"]


def reset(imports, value=None, api=None):
    path = f"jobs/{imports.job('orders')['id']}/watermarks/reset/"
    return (api or imports.api).post(path, {"node": "pull", "value": value})


def test_late_equal_unvalued_and_future_rows_are_each_appended_once(shop, imports, actor):
    imports.define(shop, target=KEYLESS, mode="append", watermark="at", look_back="30m")
    assert imports.written() == 2

    shop.execute("""
        insert into orders values (3, 'equal', '2020-03-01 11:00Z'), (4, 'none', null),
            (5, 'late', '2020-03-01 10:30Z'), (6, 'too late', '2020-03-01 10:29:59.999Z'),
            (7, 'future', '2999-01-01Z'), (8, 'endless', 'infinity');
        update orders set note = 'edited' where id = 2
    """)
    node = imports.run()
    assert (node["read"], node["rows"], node["rejected"]) == (5, 5, 0)
    assert "an earlier run had, left out: 1." in node["log"]

    actor.space.time_zone = "America/New_York"
    actor.space.save()
    shop.execute("insert into orders values (9, 'new', '2020-03-01 12:00Z')")
    assert imports.written() == 1
    assert imports.loaded("id") == [(key,) for key in (1, 2, 3, 4, 5, 7, 8, 9)]
    assert mark(imports) == "2020-03-01 07:00:00-05:00"


@slow
def test_each_type_of_watermark_holds_its_boundary_without_a_key(any_source, imports):
    mysql = any_source.kind == "mysql"
    times = ["'2020-11-01 05:30:00.000001'", "'2020-11-01 05:30:00.000002'"]
    fields = {
        "counted": ("bigint", 2**62, 2**62 + 1),
        "summed": ("decimal(30,2)", "9" * 28 + ".01", "9" * 28 + ".02"),
        "dated": ("date", "'2020-02-28'", "'2020-02-29'"),
        "naive": ("datetime(6)" if mysql else "timestamp", *times),
        "instant": ("timestamp(6) null" if mysql else "timestamptz", *times),
    }
    columns = ", ".join(f"{name} {spelled}" for name, (spelled, _, _) in fields.items())
    low, high = (", ".join(str(one[place]) for one in fields.values()) for place in (1, 2))
    twin = f"('twin\t孪', {high})"
    any_source.execute(f"""
        create table orders (note text, {columns});
        insert into orders values ('low', {low}), {twin}, {twin}
    """)
    for name in fields:
        imports.define(any_source, name, mode="append", watermark=name)
        assert imports.written(name) == 3

    any_source.execute(f"insert into orders values {twin}, ('below', {low})")

    for name in fields:
        assert imports.written(name) == 1
        assert imports.loaded("note", name) == [("low",), *[("twin\t孪",)] * 3]


@slow
def test_an_upsert_takes_changes_and_a_failure_leaves_the_mark(shop, imports):
    target = {"columns": {"id": "integer", "note": "varchar(3)"}, "primary_key": ["id"]}
    imports.define(shop, target=target, mode="upsert", watermark="at")
    imports.written()
    before = mark(imports)
    shop.execute("""
        update orders set note = 'B' where id = 2;
        insert into orders values (3, 'too long', '2020-03-02Z')
    """)

    assert imports.run()["state"] == "failed"
    assert mark(imports) == before

    imports.define(shop, target=target, mode="upsert", watermark="at", max_bad_rows=1)
    node = imports.run()
    assert (node["read"], node["rows"], node["rejected"]) == (2, 1, 1)
    assert imports.loaded() == [(1, "a"), (2, "B")]
    assert imports.run()["read"] == 0


@slow
def test_a_first_append_into_a_filled_table_waits_to_be_told_where_to_begin(shop, imports):
    imports.define(shop, target=KEYLESS)
    imports.written()
    imports.define(shop, target=KEYLESS, mode="append", watermark="id")
    shop.execute("insert into orders values (3)")

    assert "stg.orders has rows already" in imports.run()["error"]
    reset(imports, "3")
    assert imports.written() == 1
    reset(imports)
    assert imports.written() == 3


@slow
def test_an_append_does_not_go_on_from_a_mark_that_a_full_load_has_passed(shop, imports):
    incremental = {"target": KEYLESS, "mode": "append", "watermark": "id"}
    imports.define(shop, **incremental)
    imports.written()
    shop.execute("insert into orders values (3)")
    imports.define(shop, target=KEYLESS)
    imports.written()
    imports.define(shop, **incremental)

    assert "loaded stg.orders without its watermark" in imports.run()["error"]
    reset(imports, "4")
    assert imports.written() == 0


@slow
def test_a_longer_look_back_doubles_nothing(shop, imports):
    imports.define(shop, target=KEYLESS, mode="append", watermark="id")
    imports.written()
    imports.define(shop, target=KEYLESS, mode="append", watermark="id", look_back=100)
    shop.execute("insert into orders values (50)")
    assert imports.written() == 1
    shop.execute("insert into orders values (3)")
    assert imports.written() == 1
    assert imports.loaded("id") == [(1,), (2,), (3,), (50,)]


@slow
def test_rows_that_are_out_of_sight_for_some_runs_are_not_appended_again(shop, imports):
    settings = {"mode": "append", "watermark": "id", "look_back": 10, "filter": "note <> 'hidden'"}
    imports.define(shop, target=KEYLESS, **settings)
    imports.written()
    for change, new in [
        ("update orders set note = 'hidden' where id = 1", 0),
        ("update orders set note = 'hidden'; insert into orders values (3, 'c')", 1),
        ("update orders set note = 'back'", 0),
        ("update orders set note = 'hidden'; insert into orders values (13, 'd')", 1),
        ("update orders set note = 'back'", 0),
        ("update orders set note = 'hidden'; insert into orders values (99, 'e')", 1),
    ]:
        shop.execute(change)
        assert imports.written() == new, change
    [stored] = marks_of_job(imports.job("orders")["id"]).values()
    assert stored.mark["missed"] == 0


@slow
def test_neither_a_trial_nor_a_backfill_moves_the_mark(shop, imports):
    imports.define(shop, mode="upsert", watermark="at")
    shop.execute("insert into orders select generate_series(3, 1500), 'x', '2020-03-01 11:00Z'")
    imports.written()
    before = mark(imports)
    shop.execute("insert into orders select generate_series(2001, 3200), 'new', '2020-04-01Z'")

    [output] = imports.run(kind="trial")["outputs"]
    assert [row[1] for row in output["grid"]["rows"]] == ["new"] * 1000
    assert imports.run(kind="backfill")["rows"] == 2700
    assert mark(imports) == before


def test_a_mark_is_reset_to_a_value_or_the_beginning(shop, imports, api_as, member):
    imports.define(shop, mode="upsert", watermark="at")
    assert reset(imports, "2020-03-01 11:00Z").json()["watermarks"][0]["is_reset"]
    assert imports.written() == 1

    imports.define(shop, mode="upsert", watermark="id")
    assert "Reset the watermark" in imports.run()["error"]
    [problem] = reset(imports, "soon").json()["problems"]
    assert (problem["place"], problem["message"]) == ("value", "Give a value such as 1000.")
    assert reset(imports, api=api_as(member("viewer"))).status_code == 403
    assert reset(imports).json()["watermarks"][0]["value"] is None
    assert (imports.written(), mark(imports)) == (2, "2")


@slow
def test_a_mark_follows_its_table_and_ends_with_it_or_its_job(shop, imports, api, actor):
    imports.define(shop, mode="append", watermark="id")
    imports.written()
    job, table = imports.job("orders")["id"], f"tables/{actor.space.tables.get().pk}/"

    api.patch(table, {"name": "ods.sales", "force": True})
    assert [key[2] for key in marks_of_job(job)] == ["sales"]
    assert api.delete(f"{table}?force=true").status_code == 204
    assert marks_of_job(job) == {}

    imports.define(shop, mode="append", watermark="id")
    assert imports.written() == 2
    api.delete(f"jobs/{job}/")
    assert marks_of_job(job) == {}


def test_settings_that_cannot_work_are_refused_at_their_key(shop, imports, api):
    imports.define(shop)
    assert "watermark" not in api.get("export/").content.decode()
    refusals = [
        ({"watermark": "at", "mode": "overwrite"}, "mode", "only the newest rows"),
        ({"watermark": "when"}, "watermark", "no field when"),
        ({"watermark": "note"}, "watermark", "note is text"),
        ({"look_back": "1h"}, "look_back", "needs a watermark"),
        ({"watermark": "at", "look_back": 5}, "look_back", "with a unit"),
        ({"watermark": "id", "look_back": "5m"}, "look_back", "without a unit"),
        ({"watermark": "at", "look_back": "-5m"}, "look_back", "whole number"),
        ({"watermark": "at", "look_back": "9999999999999d"}, "look_back", "ten years"),
    ]
    node = {"name": "pull", "type": "table_import", "source": "shop", "table": "orders"}
    node |= {"target": "stg.orders", "mode": "append"}
    for config, place, words in refusals:
        document = {"headrace": 1, "jobs": [{"name": "other", "nodes": [node | config]}]}
        [problem] = api.post("apply/", {"document": json.dumps(document)}).json()["problems"]
        assert problem["place"] == f"jobs.0.nodes.0.{place}"
        assert words in problem["message"]
