from datetime import date, timedelta

import psycopg
import pytest
from django.utils import timezone

from headrace.core.errors import HeadraceError
from headrace.warehouse import ddl, documents, partitions, sessions, sweep
from headrace.warehouse.owner import as_owner
from headrace.warehouse.sessions import reading
from headrace.warehouse.tables import find_table
from jobs.engine import tick
from tests.support import wait_until
from tests.support.grants import done, share
from tests.warehouse.support import fill, meanwhile, problems

SALES = """
headrace: 1
tables:
  - name: dwd.sales
    comment: By day
    columns: {id: integer, day: date, note: text}
    primary_key: [id, day]
    indexes: [[note]]
    partition_by: day
"""
FIRST, SECOND, THIRD = "2026-03-01", "2026-03-02", "2026-03-03"
DESCRIPTION = """
    select (select array_agg(item::text order by item::text) from unnest(relacl) as item),
        obj_description(oid),
        array(select replace(pg_get_indexdef(indexrelid), 'ONLY ', '') from pg_index
            where indrelid = c.oid and indisvalid order by 1)
    from pg_class as c where oid = '{dwd}.sales'::regclass
"""


@pytest.fixture
def sales(actor, apply_yaml, warehouse_sql):
    """The ids 1 and 2 on the first day, which has a partition, and 3 loose on the second."""
    apply_yaml(SALES)
    table = find_table(actor, "dwd.sales")
    warehouse_sql(f"insert into {{dwd}}.sales values (1, '{FIRST}'), (2, '{FIRST}')")
    settle(table)
    warehouse_sql(f"insert into {{dwd}}.sales values (3, '{SECOND}')")
    return table


@pytest.fixture
def rows(warehouse_sql):
    return lambda: warehouse_sql("select id, day::text from {dwd}.sales order by 1, 2")


def listed(table):
    return {one.day: one.rows for one in partitions.measured(table, partitions.days_of(table))}


def loose(table):
    found = partitions.measured(table, partitions.days_of(table))
    return [one.day for one in found if one.bytes is None]


def settle(table):
    """An instance's own sweep may be at the table."""
    wait_until(lambda: partitions.settle([table]) or not loose(table))


def replace_day(session, table, day, *ids):
    session.lock_for_writing([table])
    shadow = session.shadow(table)
    session.confine(table, date.fromisoformat(day))
    fill(session, shadow, *ids)
    session.swap(table, date.fromisoformat(day))


def test_one_day_is_replaced_all_or_nothing(actor, sales, rows, session_of, warehouse_sql):
    before, described = rows(), warehouse_sql(DESCRIPTION)
    with session_of(actor) as session:
        replace_day(session, sales, FIRST, 9)
    assert rows() == before

    for day, ids in (FIRST, [7]), (SECOND, [8]), (THIRD, [9]), (FIRST, []):
        with session_of(actor) as session:
            replace_day(session, sales, day, *ids)
            session.commit({})
    assert rows() == [(8, SECOND), (9, THIRD)]
    assert list(listed(sales).items()) == [(THIRD, 1), (SECOND, 1), (FIRST, 0)]
    assert not loose(sales)
    assert warehouse_sql(DESCRIPTION) == described
    with pytest.raises(Exception, match="duplicate key"):
        warehouse_sql(f"insert into {{dwd}}.sales values (9, '{THIRD}')")


def test_a_long_reader_holds_up_no_load_and_loses_no_row(
    actor, sales, rows, session_of, monkeypatch
):
    monkeypatch.setattr(sessions, "SWAP_PATIENCE_SECONDS", 0.01)
    monkeypatch.setattr(ddl, "PATIENCE_SECONDS", 0.05)
    with reading(actor) as reader:
        reader.execute(f"select from {sales.schema}.sales")
        for day in FIRST, THIRD:
            with session_of(actor) as session:
                replace_day(session, sales, day, 7)
                session.commit({})
        assert rows() == [(3, SECOND), (7, FIRST), (7, THIRD)]
        assert THIRD in loose(sales)
        with session_of(actor) as session:
            session.lock_for_writing([sales])
            shadow = session.shadow(sales).as_string()
            session.connection.execute(f"insert into {shadow} values (5, '{THIRD}')")
            session.swap(sales)
            session.commit({})
    settle(sales)
    assert rows() == [(5, THIRD)]


def test_settling_keeps_the_rows_of_a_writer_that_takes_no_turn(
    actor, sales, rows, session_of, warehouse_sql
):
    waiting = "select from pg_locks where not granted and relation = '{dwd}.sales'::regclass"
    with session_of(actor) as session:
        session.connection.execute(f"insert into {sales.schema}.sales values (4, '{SECOND}')")
        with meanwhile(lambda: settle(sales)) as settled:
            wait_until(lambda: warehouse_sql(waiting))
            session.commit({})
            settled.result()
    assert rows() == [(1, FIRST), (2, FIRST), (3, SECOND), (4, SECOND)]


def test_an_overwrite_keeps_grants_and_shares_and_partitions_stay_closed(
    actor, api, outsider, member, sales, session_of, warehouse_sql
):
    share(api, actor, outsider, "dwd.sales")
    described = warehouse_sql(DESCRIPTION)
    with session_of(actor) as session:
        session.lock_for_writing([sales])
        shadow = session.shadow(sales).as_string()
        session.connection.execute(f"insert into {shadow} values (5, '{THIRD}'), (6, 'infinity')")
        session.swap(sales)
        session.commit({})
    assert listed(sales) == {"infinity": 1, THIRD: 1}
    assert loose(sales) == ["infinity"]
    assert warehouse_sql(DESCRIPTION) == described
    with reading(outsider) as reader:
        [(part,)] = reader.execute(
            f"select tableoid::regclass::text from {sales.schema}.sales where id = 5"
        )
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            reader.execute(f"table {part}")
    with (
        pytest.raises(HeadraceError, match="permission denied"),
        session_of(actor, read_only=True) as session,
    ):
        session.swap(sales, date.fromisoformat(THIRD))


def test_a_table_is_edited_and_its_partitioning_changed_with_its_rows_in_it(
    actor, api, sales, rows, session_of, warehouse_sql
):
    url, before, described = f"tables/{sales.pk}/", rows(), warehouse_sql(DESCRIPTION)
    assert done(api.patch(url, {"keep_days": 36500})).json()["keep_days"] == 36500
    assert done(api.patch(url, {"partition_by": ""})).json()["keep_days"] == 0
    assert api.get(f"{url}partitions/").json()["count"] == 0
    assert (rows(), warehouse_sql(DESCRIPTION)) == (before, described)
    done(api.patch(url, {"partition_by": "day"}))
    assert (rows(), warehouse_sql(DESCRIPTION), loose(sales)) == (before, described, [])

    columns = [
        {"name": "id", "type": "bigint"},
        {"name": "日 %s", "was": "day", "type": "date"},
        {"name": "shop", "type": "text"},
    ]
    change = {"name": "dws.销售", "columns": columns, "drop_columns": ["note"]}
    changed = done(api.patch(url, change | {"indexes": [{"columns": ["shop"]}]})).json()
    assert changed["partition_by"] == "日 %s"
    table = find_table(actor, "dws.销售")
    with session_of(actor) as session:
        replace_day(session, table, SECOND, 2**40)
        session.connection.execute(f"insert into {table.schema}.销售 values (1, '{THIRD}')")
        session.commit({})
    settle(table)
    assert listed(table) == {FIRST: 2, SECOND: 1, THIRD: 1}
    assert api.get(f"{url}count/").json() == {"rows": 4}

    parts = warehouse_sql("select part::oid from headrace.partitions_of('{dws}.销售')")
    done(api.delete(url))
    assert not warehouse_sql("select from pg_class where oid = any(%s)", [[p for (p,) in parts]])


def test_what_cannot_be_partitioned_is_refused_at_its_field(api, sales, warehouse_sql):
    url = f"tables/{sales.pk}/"
    for change, place, words in [
        ({"partition_by": "id"}, "partition_by", "id is integer"),
        ({"partition_by": "when"}, "partition_by", "no column when"),
        ({"primary_key": ["id"]}, "primary_key", "include the partition column day"),
        ({"indexes": [{"columns": ["id"], "unique": True}]}, "indexes.0.columns", "include"),
        ({"drop_columns": ["day"], "primary_key": []}, "partition_by", "Change that too"),
        ({"partition_by": "", "keep_days": 7}, "keep_days", "Only a partitioned table"),
    ]:
        assert words in problems(api.patch(url, change))[place]
    warehouse_sql("create view {dwd}.by_hand as table {dwd}.sales")
    assert "a view" in problems(api.patch(url, {"partition_by": ""}))["partition_by"]


def test_partitions_are_listed_and_dropped(api, sales, rows):
    url = f"tables/{sales.pk}/partitions/"
    [first] = api.get(url, {"page_size": 1, "page": 2}).json()["results"]
    assert (first["day"], first["rows"], first["bytes"] > 0) == (FIRST, 2, True)
    assert "no partition 2026-02-30" in problems(api.delete(f"{url}?day=2026-02-30"))["day"]
    done(api.delete(f"{url}?day={FIRST}"))
    assert rows() == [(3, SECOND)]
    done(api.delete(f"{url}?day={SECOND}"))
    assert (rows(), api.get(url).json()["count"]) == ([], 0)


def test_retention_drops_old_days_but_for_month_ends(actor, apply_yaml, warehouse_sql, monkeypatch):
    today = timezone.localdate(timezone=actor.space.zone)
    monkeypatch.setattr(partitions.timezone, "localdate", lambda timezone: today)
    apply_yaml(SALES + "    keep_days: 7\n    keep_month_ends: true\n")
    table = find_table(actor, "dwd.sales")
    kept = [str(today), str(today - timedelta(7)), "2020-02-29"]
    for day in *kept, "2020-02-28", "-infinity":
        warehouse_sql("insert into {dwd}.sales values (1, %s)", [day])
    assert partitions.oldest_kept(table) == today - timedelta(7)

    assert sweep.start_sweep in tick.duties
    monkeypatch.setattr(sweep, "_due_at", 0)
    sweep.start_sweep()
    sweep._sweeper.join()

    wait_until(lambda: list(listed(table)) == kept)


def test_the_sweep_goes_by_the_retention_as_it_is_now(api, sales):
    sales.keep_days = 1
    sweep.sweep(sales)
    assert listed(sales) == {FIRST: 2, SECOND: 1}


def test_days_beyond_the_limit_stay_loose(actor, sales, warehouse_sql):
    with as_owner() as connection, connection.transaction(force_rollback=True):
        [(twin,)] = connection.execute(
            "select headrace.spread(t, t, 'day', 1)::text from cast(%s as regclass) as t",
            [sales.identifier.as_string()],
        )
        days = connection.execute(
            "select day::text, part is null from headrace.days_of(%s)", [twin]
        )
        assert dict(days) == {SECOND: False, FIRST: True}


def test_many_new_days_are_settled_in_steps(sales, rows, warehouse_sql, monkeypatch):
    monkeypatch.setattr(partitions, "DAYS_SETTLED_AT_ONCE", 1)
    warehouse_sql(f"insert into {{dwd}}.sales values (4, '{THIRD}'), (5, '2026-03-04')")
    before = rows()
    settle(sales)
    assert rows() == before


def test_yaml_keeps_what_it_leaves_out_and_round_trips(
    actor, api, sales, apply_yaml, warehouse_sql
):
    apply_yaml("{headrace: 1, tables: [{name: dwd.sales, keep_days: 36500}]}")
    [entry] = documents.export(actor)
    assert (entry["partition_by"], entry["keep_days"]) == ("day", 36500)
    documents.apply(actor, entry, {})
    assert find_table(actor, "dwd.sales").version == 2
