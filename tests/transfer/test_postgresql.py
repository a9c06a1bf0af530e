from concurrent.futures import ThreadPoolExecutor

import pytest

from headrace.core.errors import Refused
from tests.support import wait_until
from tests.support.spaces import run_on_postgres
from tests.transfer.support import connector_of, read, reading

# The source's type, a value, the warehouse's type if it differs, and the value there if it does.
VALUES = [
    ("numeric", "12345678901234567890.123456789", None, None),
    ("numeric(3,-2)", "12300", None, None),
    ("double precision", "0.30000000000000004", None, None),
    ("real", "-Infinity", None, None),
    ("timestamp(6) without time zone", "2026-01-05 10:00:00.123456", None, None),
    ("timestamp with time zone", "2026-01-05 10:00:00+00", None, "2026-01-05 18:00:00+08"),
    ("date", "0044-03-15 BC", None, None),
    ("time with time zone", "10:00:00+02", None, None),
    ("interval day to second", "-1 days +02:00:00", "interval", None),
    ("bytea", "\\x00ff5c0a", None, None),
    ("bit varying(8)", "0101", None, None),
    ("character(4)", "ab  ", None, None),
    ("json", '{"b": 1,  "a": "\\n"}', None, None),
    ("integer[]", "{{1,NULL},{3,4}}", None, None),
    ("int4range", "[1,5)", None, None),
    ("inet", "10.0.0.1", None, None),
    ("money", "12.34", "numeric", None),
    ("mood", "glad", "text", None),
    ("mood[]", "{glad}", "text[]", None),
    ("price", "1.50", "numeric(5,2)", None),
    ("spot", '(1,"a b")', "text", None),
]
WAITING = "select 1 from pg_stat_activity where wait_event_type = 'Lock' and usename = user"


def with_wide_rows(source):
    """So wide that the streams are still in their first ranges when the first chunk is taken."""
    source.execute("""
        create table t (id integer primary key, v text);
        insert into t select n, repeat('x', 300000) from generate_series(1, 160) n
    """)


@pytest.mark.parametrize("text", [False, True], ids=["binary", "text"])
def test_every_type_arrives_exactly_whatever_the_source_prefers(postgres_source, target, text):
    postgres_source.execute(f"""
        create type mood as enum ('glad'); create type spot as (x integer, name text);
        create domain amount as numeric(5,2); create domain price as amount;
        create table t ({", ".join(f"c{n} {one[0]}" for n, one in enumerate(VALUES))});
        insert into t values ({", ".join(f"'{one[1]}'" for one in VALUES)});
        insert into t default values;
        alter role current_user set DateStyle = 'SQL, DMY';
        alter role current_user set IntervalStyle = sql_standard;
        alter role current_user set extra_float_digits = -3
    """)
    shape = connector_of(postgres_source).describe("t")

    target.create_like(shape).load_from(postgres_source, "t", text=text)

    assert [field.warehouse_type for field in shape.fields] == [v[2] or v[0] for v in VALUES]
    assert target.binary is not text
    assert target.texts() == [tuple(v[3] or v[1] for v in VALUES), (None,) * len(VALUES)]


def test_types_that_differ_are_not_copied_in_binary(postgres_source, target):
    postgres_source.execute("create table t as select 42::bigint v")

    target.create("v double precision").load_from(postgres_source, "t")

    assert not target.binary
    assert target.rows() == [(42.0,)]


def test_a_rejected_binary_row_is_shown_as_text(postgres_source, target):
    postgres_source.execute("""
        create table t (id integer primary key, day date, amount numeric(6,2), note text);
        insert into t select n, '2026-03-01', 1.5, nullif(n, 70) from generate_series(1, 100) n
    """)

    target.create("id integer, day date, amount numeric(6,2), note text not null")
    load = target.load_from(postgres_source, "t", max_bad_rows=1)

    assert target.binary
    assert (load.written, load.rejected) == (99, 1)
    assert target.bad[0].row == {"id": "70", "day": "2026-03-01", "amount": "1.50", "note": None}
    assert target.bad[0].column == "note"


def test_tables_of_other_schemas_are_qualified_and_carry_their_comments(postgres_source):
    postgres_source.execute("""
        create schema sales;
        create table sales.orders (id integer primary key) partition by hash (id);
        create table part partition of sales.orders for values with (modulus 1, remainder 0);
        insert into sales.orders values (1), (2);
        comment on table sales.orders is '订单'; comment on column sales.orders.id is '编号';
        create materialized view totals as select 1 total
    """)
    connector = connector_of(postgres_source)

    listed = [(table.name, table.comment) for table in connector.tables()]
    assert listed == [("sales.orders", "订单"), ("totals", "")]
    assert connector.describe("sales.orders").fields[0].comment == "编号"
    assert sorted(read(postgres_source, "sales.orders", streams=2)) == [("1",), ("2",)]
    assert read(postgres_source, "public.totals") == [("1",)]


def with_held_planning(source):
    """Planning the filter `held()` waits while a test holds advisory lock 1."""
    source.execute("""
        create function held() returns boolean immutable language plpgsql as
            'begin perform pg_advisory_xact_lock_shared(1); return true; end'
    """)


def test_all_streams_see_the_table_as_it_was_when_the_reading_began(postgres_source):
    with_wide_rows(postgres_source)
    with_held_planning(postgres_source)

    with ThreadPoolExecutor() as pool, postgres_source.connect() as writer:
        writer.execute("select pg_advisory_lock(1)")
        work = pool.submit(read, postgres_source, "t", streams=4, filter="held()")
        # The first stream has its snapshot, and the others have not connected yet.
        wait_until(lambda: postgres_source.execute(WAITING))
        writer.execute("update t set id = -id")

    assert sorted(int(row[0]) for row in work.result()) == list(range(1, 161))


def test_a_change_that_waits_for_the_first_stream_does_not_hang_the_rest(postgres_source):
    with_wide_rows(postgres_source)
    with_held_planning(postgres_source)
    warnings = []

    def count():
        with reading(postgres_source, "t", streams=2, filter="held()", warn=warnings.append) as one:
            wait_until(lambda: warnings)
            return sum(chunk.rows for chunk in one.chunks)

    with ThreadPoolExecutor() as pool, postgres_source.connect() as holder:
        holder.execute("select pg_advisory_lock(1)")
        work = pool.submit(count)
        wait_until(lambda: postgres_source.execute(WAITING))
        pool.submit(postgres_source.execute, "truncate t")
        wait_until(lambda: len(postgres_source.execute(WAITING)) == 2)

    assert work.result() == 160
    assert "lock timeout" in str(warnings[0])


def test_a_stream_that_cannot_connect_leaves_its_share_to_the_others(postgres_source, stores):
    with_wide_rows(postgres_source)
    limit = f"alter role {postgres_source.user} connection limit 2"
    run_on_postgres(stores.url_of("postgres"), limit)
    warnings = []

    with reading(postgres_source, "t", streams=4, warn=warnings.append) as opened:
        wait_until(lambda: len(warnings) >= 2)
        assert sum(chunk.rows for chunk in opened.chunks) == 160

    assert "too many connections" in str(warnings[0])


def test_a_filter_is_read_in_the_given_zone_and_cannot_write(postgres_source):
    postgres_source.execute("""
        create sequence counter;
        create table t as select timestamptz '2026-02-28 16:00+00' at
    """)

    assert read(postgres_source, "t", filter="at = '2026-03-01'") == [("2026-03-01 00:00:00+08",)]
    with pytest.raises(Refused, match="read-only"):
        read(postgres_source, "t", filter="nextval('counter') > 0")
