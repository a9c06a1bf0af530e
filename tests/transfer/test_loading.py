import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from headrace.core.errors import HeadraceError
from headrace.transfer import loading
from headrace.transfer.destinations import Destination, upserting
from headrace.transfer.rows import Chunk, encode
from headrace.transfer.shapes import Field

ID_AND_NAME = [Field("id", "text", "text"), Field("name", "text", "text")]
TIMESTAMP, INSTANT = "timestamp without time zone", "timestamp with time zone"

# From a type into a type: values that arrive, with how they then read, and values that are bad.
FITS = [
    ("numeric", "numeric(5,2)", {"1.2300": "1.23", "NaN": "NaN"}, ["1.239", "1000", "1e-9"]),
    ("bigint", "numeric(3,-2)", {"1200": "1200"}, ["1250"]),
    ("double precision", "numeric(5,2)", {"1e+02": "100.00"}, ["0.30000000000000004", "Infinity"]),
    ("numeric(9,2)", "integer", {"-5.00": "-5"}, ["5.01", "NaN"]),
    ("bigint", "smallint", {"-32768": "-32768"}, ["32768"]),
    ("text", "bigint", {" 7 ": "7", "1e3": "1000"}, ["", "soon", "1e999999999", "9" * 5000]),
    ("bigint", "double precision", {str(2**53): "9.007199254740992e+15"}, [str(2**53 + 1)]),
    ("integer", "real", {"16777216": "1.6777216e+07"}, ["16777217"]),
    ("double precision", "real", {"0.1": "0.1", "NaN": "NaN"}, ["0.123456789", "1e+300", "1e-300"]),
    ("numeric", "double precision", {"0.10": "0.1"}, ["0.12345678901234567891", "1e400"]),
    ("boolean", "smallint", {"t": "1", "f": "0"}, []),
    ("boolean", "text", {"t": "true", "0": "false"}, []),
    ("smallint", "boolean", {"1": "t", "0": "f"}, ["2"]),
    ("text", "character varying(3)", {"张\t ": "张\t ", "": ""}, ["abcd", "abc ", "    "]),
    ("character(5)", "character varying(3)", {"ab   ": "ab"}, ["abcde"]),
    ("text", "character(3)", {"ab    ": "ab "}, ["abcd"]),
    (
        TIMESTAMP,
        "timestamp(3)",
        {"2026-01-05 10:00:00.123000": "2026-01-05 10:00:00.123", "infinity": "infinity"},
        ["2026-01-05 10:00:00.1234"],
    ),
    (TIMESTAMP, "date", {"2026-01-05 00:00:00.000": "2026-01-05"}, ["2026-01-05 00:00:00.5"]),
    (TIMESTAMP, "timestamptz", {"2026-01-05 10:00:00": "2026-01-05 10:00:00+08"}, []),
    (INSTANT, "timestamp", {"2026-01-05 20:00:00.5+00": "2026-01-06 04:00:00.5"}, []),
    (INSTANT, "date", {"2026-01-05 16:00:00+00": "2026-01-06"}, ["2026-01-05 00:00:00+00"]),
    (
        "text",
        "timestamp",
        {"2026-01-05T10:00:00Z": "2026-01-05 18:00:00", "2026/1/5": "2026-01-05 00:00:00"},
        ["now", "01/02/03", "2026-02-30", "2026-01-05 10:00:00.1234567", "2026-01-05 10:00 PST"],
    ),
    ("text", "date", {"20260105": "2026-01-05"}, ["2026-01-05 10:00", "0000-00-00"]),
    ("interval", "time(0)", {"10:00:00": "10:00:00"}, ["25:00:00", "1 day 01:00:00", "1:00:00.5"]),
    ("interval", "interval(1)", {"-01:00:00.5": "-01:00:00.5"}, ["01:00:00.55"]),
    ("text", "jsonb", {'{"a":1}': '{"a": 1}'}, ["{", '"\\u0000"']),
    ("bigint[]", "integer[]", {"{1}": "{1}"}, ["{3000000000}"]),
]


def chunks_of(rows, size=1000):
    raw = [[None if value is None else str(value).encode() for value in row] for row in rows]
    parts = [raw[start : start + size] for start in range(0, len(raw), size)]
    return [Chunk(encode(part, {}), len(part)) for part in parts]


def blamed(target):
    return [(bad.row["id"], bad.column) for bad in target.bad]


@pytest.mark.parametrize(("source", "column", "fit", "bad"), FITS)
def test_a_value_arrives_whole_or_is_rejected(target, source, column, fit, bad):
    pairs = target.create(f"v {column}").pairs([Field("v", source, source)])

    target.load(pairs, chunks_of([[value] for value in [*bad, *fit, None]]), max_bad_rows=9)

    assert target.texts() == [(value,) for value in [*fit.values(), None]]
    assert sorted(one.row["v"][:50] for one in target.bad) == sorted(one[:50] for one in bad)
    assert all(one.column == "v" for one in target.bad)


def test_the_limit_is_tolerated_and_the_next_bad_row_fails(target):
    rows = [(1, "a"), (2, None), (1, "b"), (3, "too long"), (4, "c"), (5, "no")]
    columns = "id integer primary key, name varchar(3) not null check (name <> 'no')"

    load = target.load(target.create(columns).pairs(ID_AND_NAME), chunks_of(rows), max_bad_rows=4)
    assert (load.read, load.written, load.rejected) == (6, 2, 4)
    assert target.rows() == [(1, "a"), (4, "c")]
    assert blamed(target) == [("2", "name"), ("1", "id"), ("3", "name"), ("5", None)]
    for bad, words in zip(target.bad, ["NULL", "Duplicate key", "too long", "check"], strict=True):
        assert words in str(bad.reason)

    pairs = target.create(columns).pairs(ID_AND_NAME)
    with pytest.raises(HeadraceError, match=r"limit of 2. Row \(id=3\), column name: value too"):
        target.load(pairs, chunks_of(rows), max_bad_rows=2, key=["id"])
    assert len(target.bad) == 3


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    rows=st.lists(st.tuples(st.integers(0, 30), st.sampled_from(["a", "long", None])), max_size=60),
    size=st.integers(1, 20),
    batch_bytes=st.sampled_from([1, 30, 100, loading.BATCH_BYTES]),
)
def test_every_row_is_written_or_rejected_wherever_chunks_and_batches_end(
    target, monkeypatch, rows, size, batch_bytes
):
    monkeypatch.setattr(loading, "BATCH_BYTES", batch_bytes)
    pairs = target.create("id integer primary key, name varchar(1) not null").pairs(ID_AND_NAME)

    load = target.load(pairs, chunks_of(rows, size), max_bad_rows=len(rows))

    assert target.rows() == sorted({row for row in rows if row[1] == "a"})
    assert load.written == len(target.rows())
    assert load.rejected == len(target.bad) == len(rows) - load.written


def test_one_bad_row_among_many_costs_few_statements(target):
    pairs = target.create("id integer, name text not null").pairs(ID_AND_NAME)
    target.connection.execute("""
        create temp sequence copies;
        create function pg_temp.count_copy() returns trigger language plpgsql as
            $$ begin perform nextval('copies'); return null; end $$;
        create trigger counted before insert on target execute function pg_temp.count_copy()
    """)
    rows = [(n, None if n == 12_345 else "a") for n in range(20_000)]

    load = target.load(pairs, chunks_of(rows), max_bad_rows=1)

    assert (load.written, blamed(target)) == (19_999, [("12345", "name")])
    assert target.connection.execute("select last_value from copies").fetchone()[0] < 30


def test_a_row_that_silently_vanishes_fails_the_load(target):
    pairs = target.create("id integer, name text").pairs(ID_AND_NAME)
    target.connection.execute("""
        create function pg_temp.swallow() returns trigger language plpgsql as
            'begin return null; end';
        create trigger gone before insert on target for each row execute function pg_temp.swallow()
    """)

    with pytest.raises(HeadraceError, match="Read: 1, written: 0, rejected: 0"):
        target.load(pairs, chunks_of([(1, "a")]))


@pytest.mark.parametrize("size", [1, 10])
def test_an_upsert_replaces_mapped_columns_and_rejects_a_key_that_comes_twice(target, size):
    target.create("id integer primary key, name text not null unique, kept text")
    target.connection.execute("insert into target values (1, 'old', 'x'), (2, 'taken', 'y')")
    destination = upserting(target.connection, target.identifier, ["id", "name"], ["id"])
    rows = [(1, "new"), (3, "added"), (1, "again"), (4, "taken"), (5, None), (None, "z")]

    pairs = target.pairs(ID_AND_NAME)
    load = target.load(pairs, chunks_of(rows, size), destination=destination, max_bad_rows=4)

    assert target.rows() == [(1, "new", "x"), (2, "taken", "y"), (3, "added", None)]
    assert blamed(target) == [("1", "id"), ("4", "name"), ("5", "name"), (None, "id")]
    assert load.written == 2


def test_duplicates_are_removed_from_a_table_that_has_no_indexes_yet(target):
    rows = [(1, "a"), (1, "b"), (2, "a"), (3, None), (4, None), (5, "b")]
    destination = Destination(target.identifier, {"key": ["id"], "other": ["name"]})

    def load(limit):
        pairs = target.create("id integer, name text").pairs(ID_AND_NAME)
        load = target.load(pairs, chunks_of(rows), destination=destination, max_bad_rows=limit)
        load.reject_duplicates()
        return load

    assert load(limit=2).written == 4
    assert target.rows() == [(1, "a"), (3, None), (4, None), (5, "b")]
    assert blamed(target) == [("1", "id"), ("2", "name")]
    with pytest.raises(HeadraceError, match=r"limit of 1. .*column name: Duplicate key"):
        load(limit=1)
