from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from headrace.core.errors import Refused
from headrace.warehouse.column_types import TYPES, parse_type
from headrace.warehouse.results import MAX_CELL_CHARACTERS, grid_of
from headrace.warehouse.sessions import reading
from tests.warehouse.support import problems

SURVIVING = [
    ("integer", "7", "bigint", "7"),
    ("integer", "1", "boolean", "t"),
    ("integer", "7", "text", "7"),
    ("numeric", "1.50", "numeric(5,1)", "1.5"),
    ("numeric(10,2)", "3", "integer", "3"),
    ("real", "0.1", "double precision", "0.1"),
    ("double precision", "0.30000000000000004", "numeric", "0.30000000000000004"),
    ("text", "张三😀", "varchar(3)", "张三😀"),
    ("text", "1.5", "numeric(10,2)", "1.50"),
    ("text", "2026/3/1", "date", "2026-03-01"),
    ("text", "2026-03-01T10:00", "timestamp", "2026-03-01 10:00:00"),
    ("text", "yes", "boolean", "t"),
    ("json", '{"a":1}', "jsonb", '{"a": 1}'),
    ("timestamp", "2026-03-01 00:00", "date", "2026-03-01"),
    ("timestamp", "2026-03-01 10:00", "timestamptz", "2026-03-01 10:00:00+08"),
    ("integer", "20260301", "date", "2026-03-01"),
    ("integer[]", "{1,2}", "bigint[]", "{1,2}"),
]
LOSSY = [
    ("bigint", "3000000000", "integer"),
    ("bigint", "9007199254740993", "double precision"),
    ("integer", "2", "boolean"),
    ("numeric", "1.55", "numeric(5,1)"),
    ("numeric", "1.5", "integer"),
    ("numeric", "NaN", "integer"),
    ("double precision", "0.123456789", "real"),
    ("text", "abcd", "varchar(3)"),
    ("text", "007", "integer"),
    ("text", "1.55", "numeric(5,1)"),
    ("text", "soon", "date"),
    ("text", "2026-03-01 10:00", "date"),
    ("text", "2026-03-01 10:00+02", "timestamp"),
    ("text", "2026-03-01 10:00", "time"),
    ("timestamp", "2026-03-01 10:00", "date"),
    ("timestamp", "2026-03-01 10:00:00.123456", "timestamp(3)"),
    ("timestamp", "2026-03-01 10:00", "time"),
    ("numeric[]", "{1.55}", "numeric(5,1)[]"),
    ("jsonb", "1.5", "integer"),
    ("jsonb", "null", "integer"),
    ("uuid", "00000000-0000-0000-0000-000000000000", "integer"),
]


@pytest.fixture
def retype(api, warehouse_sql):
    """Gives the reply to the change, and the value before and after it."""
    names = iter(range(1000))

    def run(old, value, new):
        name = f"t{next(names)}"
        body = {"name": f"stg.{name}", "columns": [{"name": "v", "type": old}]}
        path = f"tables/{api.post('tables/', body).json()['id']}/"
        warehouse_sql(f"insert into {{stg}}.{name} values (%s), (null)", [value])
        [[before], _] = api.get(f"{path}preview/").json()["rows"]
        reply = api.patch(path, {"columns": [{"name": "v", "type": new}]})
        [[after], [null]] = api.get(f"{path}preview/").json()["rows"]
        assert null is None
        return reply, before, after

    return run


@pytest.mark.parametrize(("old", "value", "new", "expected"), SURVIVING)
def test_a_retype_that_keeps_every_value_is_made(retype, old, value, new, expected):
    reply, _, after = retype(old, value, new)
    assert reply.status_code == 200, reply.json()
    assert after == expected


@pytest.mark.parametrize(("old", "value", "new"), LOSSY)
def test_a_retype_that_would_lose_data_is_refused_by_column(retype, old, value, new):
    reply, before, after = retype(old, value, new)
    assert problems(reply)["columns.0.type"].startswith("Column v cannot become")
    assert after == before


def test_every_type_is_spelled_as_postgresql_spells_it(api, warehouse_sql):
    spellings = [
        f"{name}{brackets}{array}"
        for one in TYPES
        for name in (one.name, *one.aliases)
        for brackets in ["", "(3)", "( 3, 1 )"][: len(one.limits) + 1]
        for array in ("", "[]")
    ]
    spellings.append("TIMESTAMP (3) WITH  TIME ZONE[][]")
    columns = [{"name": f"c{n}", "type": one} for n, one in enumerate(spellings)]
    table = api.post("tables/", {"name": "stg.all_types", "columns": columns}).json()
    assert [(column["type"],) for column in table["columns"]] == warehouse_sql(
        "select format_type(atttypid, atttypmod) from pg_attribute "
        "where attrelid = '{stg}.all_types'::regclass and attnum > 0 order by attnum"
    )


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("varchr(10)", "Did you mean varchar"),
        ("serial", "not a column type"),
        ("int; drop table t", "not a column type"),
        ("int default 1", "not a column type"),
        ("numeric(18", "put the type in quotes"),
        ("integer(11)", "does not take"),
        ("varchar(0)", "from 1 to"),
        ("timestamp(9)", "from 0 to 6"),
    ],
)
def test_a_wrong_type_is_explained(text, reason):
    with pytest.raises(Refused, match=reason):
        parse_type(text)


@given(
    st.lists(
        st.sampled_from(["numeric", "time", "with time zone", "char", *"() ,-[]';019\n"]),
        max_size=7,
    ).map("".join)
)
def test_an_accepted_type_reads_back_as_itself(text):
    with suppress(Refused):
        spelled = str(parse_type(text))
        assert "'" not in spelled
        assert ";" not in spelled
        try:
            assert str(parse_type(spelled)) == spelled
        except Refused as refusal:
            pytest.fail(str(refusal))


@pytest.mark.parametrize("cursor_name", ["", "named"])
def test_a_grid_holds_values_as_postgresql_prints_them(actor, cursor_name):
    with reading(actor) as connection, connection.cursor(cursor_name) as cursor:
        cursor.execute(
            "select 1.50::numeric(5,2) as n, 'infinity'::date, true, null::int, "
            f"repeat('长', {MAX_CELL_CHARACTERS + 1}) from generate_series(1, 3)"
        )
        grid = grid_of(cursor, 2)
    assert grid["rows"] == [["1.50", "infinity", "t", None, "长" * MAX_CELL_CHARACTERS + "…"]] * 2
    assert [one["type"] for one in grid["columns"]] == [
        "numeric(5,2)",
        "date",
        "boolean",
        "integer",
        "text",
    ]
    assert grid["truncated"]
