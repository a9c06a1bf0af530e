"""Exports to ClickHouse."""

from dataclasses import replace

import pytest

from headrace.transfer.connectors.clickhouse import exporting, inserting
from tests.transfer.export_contract import EXTREMES, ExportContract, Store, literal

pytestmark = pytest.mark.slow

SPELLED = {
    "smallint": "Int16",
    "integer": "Int32",
    "bigint": "Int64",
    "numeric(30,10)": "Decimal(30, 10)",
    "real": "Float32",
    "double precision": "Float64",
    "uuid": "UUID",
}
ON_OLD = {"boolean": "UInt8", "date": "Date", "timestamptz(6)": "DateTime"}
ON_NEW = {
    "boolean": "Bool",
    "date": "Date32",
    "timestamp(6)": "DateTime64(6)",
    "timestamptz(6)": "DateTime64(6, 'Asia/Tokyo')",
    "time(6)": "Time64(6)",
    "interval": "Time64(6)",
}
OLD_EXTREMES = {kind: values for kind, values in EXTREMES.items() if kind != "interval"} | {
    "date": ["1970-01-01", "2105-12-31"],
    "timestamptz(6)": ["1970-01-01 00:00+00", "2105-12-31 23:59:59+00", "2026-11-01 01:30-05"],
}
UUID = "00112233-4455-6677-8899-aabbccddeeff"
# A warehouse type, a column's type, values that fit with how they then read, and values that don't.
OLD_FITS = [
    ("integer", "UInt8", {"255": "255"}, ["256", "-1", None]),
    ("numeric", "UInt64", {f"{2**64 - 1}.00": f"{2**64 - 1}"}, [f"{2**64}", "1.5", "NaN", "1e999"]),
    ("numeric", "Decimal(5, 2)", {"-999.990": "-999.99"}, ["1000", "0.001", "Infinity"]),
    ("double precision", "Float32", {"0.5": "0.5", "NaN": "nan"}, ["16777217", "1e39", "1e-60"]),
    ("double precision", "Float64", {"0.30000000000000004": "0.30000000000000004"}, []),
    ("text", "Int32", {"12": "12"}, ["", "12a"]),
    ("text", "FixedString(3)", {"张": "张"}, ["张a"]),
    ("text", "Enum8('a' = -1, 'b\\'),(' = 2)", {"b'),(": "b'),(", "a": "a"}, ["c", "2"]),
    ("uuid", "UUID", {UUID: UUID}, []),
    ("date", "Date", {"2105-12-31": "2105-12-31"}, ["1969-12-31", "2149-06-07", "infinity"]),
    ("timestamp", "Date", {"2026-03-01": "2026-03-01"}, ["2026-03-01 08:00"]),
    (
        "timestamptz",
        "DateTime('UTC')",
        {"2026-03-01 08:00+08": "2026-03-01 00:00:00"},
        ["2026-03-01 00:00:00.5+00", "1969-12-31 23:59:59+00", "2106-02-07 06:28:16+00"],
    ),
    (
        "text[]",
        "Array(Nullable(String))",
        {'{"a\\"\\\\",NULL,长}': "['a\"\\\\',NULL,'长']", "{}": "[]"},
        ["{{a},{b}}", None],
    ),
    ("bigint[]", "Array(Array(Int8))", {"{{1,2},{3,4}}": "[[1,2],[3,4]]"}, ["{{128}}", "{{NULL}}"]),
]
NEW_FITS = [
    ("numeric", "Int256", {f"{-(2**255)}": f"{-(2**255)}"}, [f"{2**255}"]),
    ("integer", "Bool", {"1": "true"}, ["2"]),
    ("text", "LowCardinality(String)", {"低": "低"}, [None]),
    ("inet", "IPv4", {"10.1.2.3": "10.1.2.3"}, ["10.0.0.0/8", "fd00::1"]),
    ("inet", "IPv6", {"fd00::1": "fd00::1", "10.1.2.3": "::ffff:10.1.2.3"}, []),
    (
        "text",
        "DateTime64(9, 'UTC')",
        {"1960-01-01 00:00:00.123456789+00": "1960-01-01 00:00:00.123456789"},
        ["2263-01-01 00:00:00+00", "now", "2026-03-01 00:00:00,5"],
    ),
    ("interval", "Time", {"-1 day +01:00": "-23:00:00"}, ["1 month", "1000 hours", "0.5 s"]),
    (
        "json",
        "Map(String, Array(Int8))",
        {'{"名": [1]}': "{'名':[1]}"},
        ['{"a": [1], "a": [2]}', '{"a": [1.5]}', '{"a": [true]}', "[]"],
    ),
    (
        "jsonb",
        "Tuple(a Int8, `b c` String)",
        {'{"b c": "x", "a": 1}': "(1,'x')", '[2, "y"]': "(2,'y')"},
        ['{"a": 1}', '{"a": 1, "b c": 2}'],
    ),
    (
        "jsonb",
        "JSON",
        {
            '{"a": [1, true]}': '{"a":[1,true]}',
            '{"b": "2026-03-01T08:00:00+08:00"}': '{"b":"2026-03-01T08:00:00+08:00"}',
        },
        ['{"a": null}', '{"a.b": 1}', '{"a": [9007199254740993, 0.5]}', "[]"],
    ),
]
NAMES = {"id": "integer", "name": "text"}


class ClickHouseStore(Store):
    def __init__(self, source):
        self.source, self.url, old = source, source.url_with_password, source.is_old
        self.spelled = SPELLED | (ON_OLD if old else ON_NEW)
        self.extremes = OLD_EXTREMES if old else EXTREMES

    def create(self, name, columns):
        spelled = {one: self.spelled.get(kind, "String") for one, kind in columns.items()}
        fields = "".join(
            f", {one} Nullable({kind})" for one, kind in spelled.items() if one != "id"
        )
        self.source.execute(f"create table {name} (id Int32{fields}) engine MergeTree order by id")


def tables(source):
    found = source.execute("select name from system.tables where database = currentDatabase()")
    return sorted(name for (name,) in found)


class TestContract(ExportContract):
    @pytest.fixture
    def store(self, clickhouse):
        return ClickHouseStore(clickhouse)


def test_what_the_server_would_alter_is_rejected_by_column(clickhouse, exports):
    fits = OLD_FITS if clickhouse.is_old else OLD_FITS + NEW_FITS
    usual = [next(iter(good)) for _, _, good, _ in fits]
    cases = [(n, value) for n, (_, _, good, bad) in enumerate(fits) for value in [*good, *bad]]
    rows = [
        ", ".join(
            f"{literal(value if n == changed else usual[n])}::{fit[0]}"
            for n, fit in enumerate(fits)
        )
        for changed, value in cases
    ]
    fields = ", ".join(f"c{n} {fit[1]}" for n, fit in enumerate(fits))
    clickhouse.execute(f"create table sales (id Int32, {fields}) engine MergeTree order by id")
    columns = {"id": "integer"} | {f"c{n}": fit[0] for n, fit in enumerate(fits)}
    values = ", ".join(f"({key}, {row})" for key, row in enumerate(rows))
    exports.prepare(clickhouse.url_with_password, columns, f"values {values}")

    run = exports.run(max_bad_rows=1000)

    assert sum(run.counts) == len(cases)
    texts = ", ".join(f"toString(c{n})" for n in range(len(fits)))
    arrived = {int(key): row for key, *row in clickhouse.execute(f"select id, {texts} from sales")}
    rejected = {int(row["id"]): column for row, column, _ in run.rejections}
    found = [
        arrived[key][n] if key in arrived else rejected[key] for key, (n, _) in enumerate(cases)
    ]
    assert found == [fits[n][2].get(value, f"c{n}") for n, value in cases]


def test_a_year_of_days_goes_into_daily_partitions_and_again_after_pre_sql(clickhouse, exports):
    remembers = "" if clickhouse.is_old else "settings non_replicated_deduplication_window = 1000"
    clickhouse.execute(
        f"create table sales (day Date) engine MergeTree partition by day order by day {remembers}",
        "create table notes (day String, total UInt64) engine Log",
    )
    days = "select date '2026-01-01' + n from generate_series(0, 364) n"
    exports.prepare(clickhouse.url_with_password, {"day": "date"}, days)

    assert exports.run().counts == (365, 0)
    again = exports.run(
        filter="day = '#{day}'",
        pre_sql="alter table sales drop partition '#{day}'; select ';' // it's done",
        post_sql="insert into notes select #{day}, count() from sales",
    )
    repeated = exports.run(filter="day = '#{day}'", post_sql="select 1; select nothing")

    assert again.counts == (1, 0)
    assert clickhouse.execute("select * from notes") == [("2026-03-01", "365")]
    assert "Post-SQL, statement 2, failed" in repeated.error
    assert "Rows that reached the target: 1." in repeated.error
    assert clickhouse.execute("select count() from sales") == [("366",)]


def test_batches_are_grouped_by_partition_where_the_servers_limit_stays(
    new_clickhouse, exports, monkeypatch
):
    monkeypatch.setitem(exporting._WRITING, "max_partitions_per_insert_block", "10")
    new_clickhouse.execute(
        "create table sales (id Int32, day Date) engine MergeTree partition by day order by id",
        "system stop merges sales",
    )
    rows = "select n, date '2026-01-01' + n % 32 from generate_series(1, 320) n"
    exports.prepare(new_clickhouse.url_with_password, {"id": "integer", "day": "date"}, rows)

    assert exports.run().counts == (320, 0)
    assert new_clickhouse.execute("select count(), uniqExact(_part) from sales") == [("320", "32")]


def test_a_constraint_rejects_its_rows_but_a_failing_view_doubles_none(new_clickhouse, exports):
    new_clickhouse.execute(
        "create table sales (id Int32, name String, constraint odd check id not in (3, 7)) "
        "engine MergeTree order by id"
    )
    exports.prepare(
        new_clickhouse.url_with_password, NAMES, "select n, 'x' from generate_series(1, 9) n"
    )

    for mode in ("insert", "overwrite"):
        run = exports.run(max_bad_rows=2, mode=mode)
        assert run.counts == (7, 2)
        assert [(row["id"], "`odd`" in why) for row, _, why in run.rejections] == [
            ("3", True),
            ("7", True),
        ]
    new_clickhouse.execute(
        "create table copy (id Int32, constraint small check id < 9) engine MergeTree order by id",
        "create materialized view copier to copy as select id from sales",
    )
    failed = exports.run(max_bad_rows=9, filter="id > 7")

    assert "reached the target: 0, and perhaps 2 more" in failed.error
    assert new_clickhouse.execute("select count() <= 9 from sales") == [("1",)]


@pytest.mark.parametrize("engine", ["MergeTree", "ReplacingMergeTree"])
def test_overwrite_replaces_by_key_and_keeps_unmapped_values(
    clickhouse, exports, engine, monkeypatch
):
    monkeypatch.setattr(inserting, "BATCH_ROWS", 1)
    clickhouse.execute(
        "create table sales (id Int32, name String, note String default 'none', "
        f"twice materialized id * 2) engine {engine} partition by name order by id",
        "insert into sales values (1, 'old', 'kept'), (2, 'old', 'alone')",
    )
    exports.prepare(clickhouse.url_with_password, NAMES, "values (1, '新'), (3, '新')")

    assert exports.run(mode="overwrite").counts == (2, 0)

    assert clickhouse.execute("select id, name, note, twice from sales order by id") == [
        ("1", "新", "kept", "2"),
        ("2", "old", "alone", "4"),
        ("3", "新", "none", "6"),
    ]
    assert tables(clickhouse) == ["sales"]


def test_overwrite_changes_nothing_unless_the_key_names_one_row(clickhouse, exports):
    clickhouse.execute(
        "create table sales (id Int32, name String) engine MergeTree order by id",
        "create table sums (id Int32, name String) engine SummingMergeTree order by id",
        "create table keyless (id Int32, name String) engine MergeTree order by tuple()",
        "create view seen as select * from sales",
        "insert into sales values (1, 'a'), (1, 'b'), (2, 'c')",
    )
    exports.prepare(
        clickhouse.url_with_password, NAMES, "values (1, 'x'), (2, 'y'), (2, 'z'), (3, null)"
    )

    def error(**config):
        return exports.run(mode="overwrite", **config).error

    def refusal(**config):
        return exports.save(mode="overwrite", **config).json()["detail"]

    assert "Several target rows have the key id = 1" in error(filter="id = 1")
    assert "Several exported rows have the key id = 2" in error(filter="id = 2")
    assert "Rows that reached the target: 0." in error(filter="name = 'y' or id = 3")
    assert "id is not so" in refusal(mapping={"name": "name"})
    assert "SummingMergeTree table cannot be replaced" in refusal(target="sums")
    assert "takes no rows" in refusal(target="seen")
    assert exports.run(mode="overwrite", target="keyless", filter="id < 3").counts == (3, 0)
    assert clickhouse.execute("select name from sales order by name") == [("a",), ("b",), ("c",)]
    assert tables(clickhouse) == ["keyless", "sales", "seen", "sums"]


def test_an_overwrite_that_fails_after_deleting_keeps_the_rows(new_clickhouse, exports):
    new_clickhouse.execute(
        "create table sales (id Int32, name String) engine MergeTree order by id",
        "insert into sales values (1, 'old')",
        "create materialized view broken engine Log as select throwIf(id = 1) v from sales",
    )
    exports.prepare(new_clickhouse.url_with_password, NAMES, "values (1, 'new')")

    error = exports.run(mode="overwrite").error

    [stage] = [name for name in tables(new_clickhouse) if name.startswith("_headrace")]
    assert f"replacements are kept in the table {stage}" in error
    assert new_clickhouse.execute(f"select * from {stage}") == [("1", "new")]


def test_a_reader_or_an_altered_column_stops_the_export_before_any_row(old_clickhouse, exports):
    old_clickhouse.execute("create table sales (id Int32, name String) engine Memory")
    exports.prepare(old_clickhouse.url_with_password, NAMES, "values (1, 'x')")

    altered = exports.run(
        pre_sql="drop table sales; create table sales (id Float32, name String) engine Memory"
    )
    exports.prepare(replace(old_clickhouse, user="viewer").url_with_password, NAMES)
    read_only = exports.run()

    assert "The field id has just changed" in altered.error
    assert "statements that were run are not undone" in altered.error
    assert "may only read" in read_only.error
    assert old_clickhouse.execute("select count() from sales") == [("0",)]
