import psycopg
import pytest

from headrace.core.errors import HeadraceError
from headrace.local.postgres import WAREHOUSE
from tests.support import wait_until


def csv(api, text):
    reply = api.post("query/", {"sql": text})
    assert reply.status_code == 200, reply.content.decode()
    return reply.getvalue().decode()


def problems(api, script, **params):
    reply = api.post("sql/check/", {"script": script, "params": params})
    return [(problem["line"], problem["message"]) for problem in reply.json()["problems"]]


def test_a_placeholder_for_an_upstream_value_is_not_blamed_on_the_script(tables, api):
    script = """select '#{day}'::date;
        select 1 from stg.orders where placed > #{day};
        select 1 from stg.orders_#{day};
        select amout from stg.orders where placed > '#{day}';
        select 'never'::date"""
    reply = api.post("sql/check/", {"script": script, "params": {"day": "0"}, "unknown": ["day"]})
    assert [problem["line"] for problem in reply.json()["problems"]] == [4, 5]
    assert [line for line, _ in problems(api, "select '#{day}'::date", day="0")] == [1]


def test_a_query_gives_exact_values_and_tells_null_from_the_empty_string(tables, api_as, member):
    viewer = api_as(member("viewer"))
    assert csv(viewer, "select customer, amount, placed from stg.orders order by id; -- all") == (
        "customer,amount,placed\n"
        "ab,10.50,2026-03-01 08:00:00+08\n"
        '"",20.25,2026-03-01 09:00:00+08\n'
        ",5.00,2026-03-02 09:00:00+08\n"
    )
    assert csv(viewer, "select E'100%s,\"\\n' 名, 12345678901234567890.123456789 n") == (
        '名,n\n"100%s,""\n",12345678901234567890.123456789\n'
    )
    assert csv(viewer, "select id from stg.orders where false") == "id\n"


def test_a_query_that_is_wrong_or_would_write_gets_an_error_reply(tables, api, warehouse_sql):
    for text, complaint in {
        "delete from stg.orders": "A query is one SELECT",
        "with gone as (delete from stg.orders returning 1) table gone": "A query is one SELECT",
        "select 1; select 2": "A query is one SELECT",
        "select pg_sleep(1)": "pg_sleep is not allowed",
        "table stg.order": "Did you mean stg.orders?",
        "select id,\nwrong from stg.orders": 'Line 2: column "wrong" does not exist',
        "select 1 / (n - 100) from generate_series(1, 100) n": "division by zero",
        "select 1) to program 'true' --": "closes nothing",
        "": "no SQL statement",
    }.items():
        reply = api.post("query/", {"sql": text})
        assert reply.status_code == 400
        assert complaint in reply.json()["detail"]
    assert warehouse_sql("select count(*) from {stg}.orders") == [(3,)]


def test_another_spaces_table_looks_the_same_whether_or_not_it_exists(
    tables, actor, outsider, api_as
):
    stranger = api_as(outsider)
    for name in [f"{actor.space.key}_stg.orders", f"{actor.space.key}_stg.none", "none_stg.none"]:
        expected = f"No table {name} is shared with this space."
        assert stranger.post("query/", {"sql": f"table {name}"}).json()["detail"].endswith(expected)
        assert problems(stranger, f"table {name}") == [(1, expected)]
    for route in ["query/", "sql/check/"]:
        assert stranger.post(f"/api/v1/spaces/{actor.space.key}/{route}", {}).status_code == 404


def test_an_endless_result_is_streamed_and_ends_when_the_client_leaves(api, warehouse_sql):
    reply = api.post("query/", {"sql": "select repeat('x', 999), generate_series(1, 1e12) endless"})
    assert next(reply.streaming_content).startswith(b"repeat,endless\nxxx")
    running = "select pid from pg_stat_activity where query like 'COPY%endless%'"
    assert warehouse_sql(running)
    reply.close()
    wait_until(lambda: not warehouse_sql(running))


def test_a_late_error_breaks_the_reply_instead_of_ending_it(api):
    text = "select repeat('x', 999), 1 / (n - 3000) from generate_series(1, 3000) n"
    reply = api.post("query/", {"sql": text})
    with pytest.raises(HeadraceError, match="division by zero"):
        reply.getvalue()


def test_a_check_finds_postgresqls_objections_and_runs_nothing(tables, api, warehouse_sql):
    script = """truncate stg.orders;
        select '中文#{v}',
          amont from stg.orders;
        insert into dws.sales select id from stg.orders;
        select 1 +
    """
    first, second, third = problems(api, script, v="a\nb")
    assert first[0] == 3
    assert 'Perhaps you meant to reference the column "orders.amount"' in first[1]
    assert second[0] == 4
    assert "is of type date but expression is of type integer" in second[1]
    assert third == (5, "syntax error at end of input.")
    assert problems(api, "table stg.a;\ntable stg.b") == [
        (1, "There is no table stg.a."),
        (2, "There is no table stg.b."),
    ]
    assert problems(api, "delete from stg.orders") == []
    assert warehouse_sql("select count(*) from {stg}.orders") == [(3,)]


def test_a_check_does_not_wait_for_a_locked_table(tables, api, actor, stores):
    with psycopg.connect(stores.url_of(WAREHOUSE)) as holder:
        holder.execute(f"lock {actor.space.key}_stg.orders")
        assert problems(api, "table stg.orders") == []
