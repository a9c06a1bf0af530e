import hashlib

import pytest

from headrace.core.errors import HeadraceError, Refused
from tests.support import mysql
from tests.transfer.support import connector_of, read

# The source's type, a literal, the warehouse's type, and the value there.
VALUES = [
    ("int unsigned", "4294967295", "bigint", "4294967295"),
    ("bigint unsigned zerofill", "18446744073709551615", "numeric(20,0)", "18446744073709551615"),
    ("int(5) zerofill", "42", "bigint", "42"),
    ("boolean", "2", "smallint", "2"),
    ("decimal(65,30)", f"{'9' * 35}.{'1' * 30}", "numeric(65,30)", f"{'9' * 35}.{'1' * 30}"),
    ("float", "1.2345678", "real", "1.2345678"),
    ("float(9,2)", "1.1", "real", "1.1"),
    ("double", "0.1e0 + 0.2e0", "double precision", "0.30000000000000004"),
    ("bit(1)", "1", "boolean", "t"),
    ("bit(12)", "b'100100001010'", "bigint", "2314"),
    ("bit(64)", "0xffffffffffffffff", "numeric(20,0)", "18446744073709551615"),
    ("date", "'1000-01-01'", "date", "1000-01-01"),
    (
        "datetime(6)",
        "'9999-01-05 10:00:00.123456'",
        "timestamp(6) without time zone",
        "9999-01-05 10:00:00.123456",
    ),
    (
        "timestamp(6) null",
        "'2026-01-05 10:00:00.123456'",
        "timestamp(6) with time zone",
        "2026-01-05 23:00:00.123456+08",
    ),
    (
        "timestamp null",
        "'2026-01-05 10:00'",
        "timestamp(0) with time zone",
        "2026-01-05 23:00:00+08",
    ),
    ("time(1)", "'-838:59:58.5'", "interval", "-838:59:58.5"),
    ("year", "2026", "smallint", "2026"),
    ("char(4)", "'ab'", "character varying(4)", "ab"),
    ("varchar(4) character set gbk", "'张三 '", "character varying(4)", "张三 "),
    ("varchar(4) character set latin1", "'é€'", "character varying(4)", "é€"),
    ("varchar(4) collate utf8mb4_bin", "'😀'", "character varying(4)", "😀"),
    ("enum('a(1)', 'unsigned')", "'a(1)'", "text", "a(1)"),
    ("set('x', 'y')", "'x,y'", "text", "x,y"),
    ("blob", "0x00ff5c0a09", "bytea", "\\x00ff5c0a09"),
    ("varbinary(4)", "''", "bytea", "\\x"),
    ("point", "point(0, 0)", "bytea", "\\x000000000101" + "0" * 38),
]


def test_every_type_arrives_exactly(mysql_like, target):
    mysql_like.execute(f"""
        set time_zone = '-05:00';
        create table t ({", ".join(f"c{n} {one[0]}" for n, one in enumerate(VALUES))});
        insert into t values ({", ".join(one[1] for one in VALUES)});
        insert into t values ()
    """)
    shape = connector_of(mysql_like).describe("t")

    target.create_like(shape).load_from(mysql_like, "t")

    assert [field.warehouse_type for field in shape.fields] == [one[2] for one in VALUES]
    assert target.texts() == [tuple(one[3] for one in VALUES), (None,) * len(VALUES)]


def test_json_and_comments_arrive(mysql_like, target):
    mysql_like.execute("create table t (v json comment '内容') comment '订单'")
    mysql_like.execute("insert into t values (%s)", ['{"a": ["😀\\n\\"", 18446744073709551615]}'])
    shape = connector_of(mysql_like).describe("t")

    target.create("v jsonb").load_from(mysql_like, "t")

    assert (shape.comment, shape.fields[0].comment) == ("订单", "内容")
    assert target.rows() == [({"a": ['😀\n"', 18446744073709551615]},)]


def test_zero_dates_become_null_and_are_counted_or_else_rejected(mysql_like, target):
    mysql_like.execute("""
        set sql_mode = '';
        create table t (id int, at datetime, day date, stamp timestamp null);
        insert into t values (1, '0000-00-00 00:00:00', '0000-00-00', '0000-00-00 00:00:00'),
            (2, '0000-00-00 08:15:00', null, null), (3, '2026-00-15', null, null)
    """)

    target.create("id integer, at timestamp, day date, stamp timestamptz")
    load = target.load_from(mysql_like, "t", max_bad_rows=1)
    assert target.rows() == [(1, None, None, None), (2, None, None, None)]
    assert load.screen.repairs == {
        ("zero date", "at"): 2,
        ("zero date", "day"): 1,
        ("zero date", "stamp"): 1,
    }
    assert [(bad.row["id"], bad.column) for bad in target.bad] == [("3", "at")]

    target.create("id integer, at timestamp not null").load_from(mysql_like, "t", max_bad_rows=3)
    assert [bad.column for bad in target.bad] == ["at"] * 3
    assert target.bad[1].row == {"id": "2", "at": "0000-00-00 08:15:00"}
    assert "zero date" in str(target.bad[1].reason)


def test_a_nul_character_fails_the_load_unless_stripping_was_asked_for(mysql_like, target):
    mysql_like.execute("""
        create table t (id int primary key, name text, raw blob);
        insert into t values (1, 'x', 'a\\0b'), (2, 'a\\0b', null), (3, '\\\\0', null)
    """)
    columns = "id integer, name text, raw bytea"

    with pytest.raises(HeadraceError, match=r"Row \(id=2\), column name: .*NUL"):
        target.create(columns).load_from(mysql_like, "t")
    load = target.create(columns).load_from(mysql_like, "t", strip_nul=True)

    assert target.rows() == [(1, "x", b"a\0b"), (2, "ab", None), (3, "\\0", None)]
    assert load.screen.repairs == {("nul", "name"): 1}


def test_a_value_larger_than_one_packet_arrives_whole(mysql_source, target):
    mysql_source.execute("create view t as select cast(repeat(0x5c00, 9000000) as binary) v")

    target.create("v bytea").load_from(mysql_source, "t")

    assert target.rows("md5(v)") == [(hashlib.md5(b"\\\0" * 9_000_000).hexdigest(),)]


def test_unsigned_keys_beyond_a_bigint_are_split_exactly(mysql_like):
    keys = [2**64 - n for n in range(9, 0, -1)]
    mysql_like.execute(f"""
        create table t (id bigint unsigned primary key);
        insert into t values {", ".join(f"({key})" for key in keys)}
    """)

    assert sorted(int(key) for (key,) in read(mysql_like, "t", streams=3)) == keys


def test_a_filter_on_a_timestamp_is_read_in_the_given_zone(mysql_like):
    mysql_like.execute("""
        set time_zone = '+00:00';
        create table t (at timestamp null); insert into t values ('2026-02-28 16:00')
    """)
    warnings = []

    found = read(mysql_like, "t", filter="at = '2026-03-01'", warn=warnings.append)
    assert (found, warnings) == ([("2026-02-28 16:00:00+00",)], [])

    read(mysql_like, "t", filter="at is null", time_zone="Europe/Berlin", warn=warnings.append)
    assert "does not know the time zone Europe/Berlin" in str(warnings[0])


def test_a_server_that_limits_results_by_default_still_gives_every_row(mysql_like):
    mysql_like.execute("create table t (id int); insert into t values (1), (2), (3)")
    mysql.run_on_mysql(mysql.connect(mysql_like.port), "set global sql_select_limit = 2")
    try:
        assert len(read(mysql_like, "t")) == 3
    finally:
        mysql.run_on_mysql(mysql.connect(mysql_like.port), "set global sql_select_limit = default")


def test_tls_can_be_required_and_an_unknown_certificate_refused(mysql_source):
    mysql_source.execute("create table t (id int); insert into t values (1)")
    only_tls = f"alter user {mysql_source.user} require ssl"
    mysql.run_on_mysql(mysql.connect(mysql_source.port), only_tls)

    encrypted = connector_of(mysql_source, options={"sslmode": "require"})
    assert encrypted.preview("t", 5)["rows"] == [["1"]]
    with pytest.raises(Refused, match="certificate"):
        connector_of(mysql_source, options={"sslmode": "verify-ca"}).test()
