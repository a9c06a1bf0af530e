"""The SQL node, on real workers."""

import re

import psycopg
import pytest
import yaml

from headrace.local.postgres import WAREHOUSE
from tests.support import wait_until

TABLES = [
    {"name": "stg.orders", "columns": {"id": "integer", "note": "text"}, "primary_key": ["id"]},
    {"name": "dws.totals", "columns": {"id": "integer", "note": "text"}, "primary_key": ["id"]},
    {"name": "ods.t_20260301", "columns": {"note": "text"}},
]


def document(script, **params):
    nodes = [{"name": "step", "type": "sql", "script": script}]
    jobs = [{"name": "job", "params": params, "nodes": nodes}]
    return yaml.safe_dump({"headrace": 1, "tables": TABLES, "jobs": jobs})


@pytest.fixture
def given(apply_yaml, warehouse_sql):
    def make(script, orders=3, **params):
        apply_yaml(document(script, **params))
        warehouse_sql(f"insert into {{stg}}.orders select generate_series(1, {orders}), 'old'")

    return make


def node_of(watched):
    [node] = watched["nodes"]
    return node


def log_of(watched):
    return "\n".join(entry["text"] for entry in watched["logs"])


def test_statements_run_in_order_and_the_log_shows_each_as_it_was_sent(
    given, run_job, warehouse_sql, actor
):
    given(
        """insert into ods.t_#{d} values ('day=#{d}'), (#{text}), ('100%s');
        delete from stg.orders where id = 1;
        truncate dws.totals;
        insert into dws.totals select stg.orders.id, note from stg.orders;
        select * from dws.totals""",
        d="20260301",
        text="'); truncate stg.orders; --",
    )
    watched = run_job("job")
    assert (node_of(watched)["state"], node_of(watched)["rows"]) == ("succeeded", 5)
    assert warehouse_sql("table {ods}.t_20260301") == [
        ("day=20260301",),
        ("'); truncate stg.orders; --",),
        ("100%s",),
    ]
    assert warehouse_sql("select id from {dws}.totals order by 1") == [(2,), (3,)]
    log = log_of(watched)
    assert f"insert into {actor.space.key}_ods.t_20260301 values ('day=20260301')" in log
    assert re.findall(r"Line (\d): (\w+) took [\d.]+ s\.(?: Rows: (\d))?", log) == [
        ("1", "INSERT", "3"),
        ("2", "DELETE", "1"),
        ("3", "TRUNCATE", ""),
        ("4", "INSERT", "2"),
        ("5", "SELECT", "2"),
    ]


def test_rows_counts_what_merge_and_with_queries_write(given, run_job):
    given("""
        with added as (insert into dws.totals values (1), (2) returning id) table added;
        merge into dws.totals t using stg.orders o on t.id = o.id
          when matched and o.id = 1 then delete
          when matched then update set note = o.note
          when not matched then insert values (o.id)
    """)
    assert node_of(run_job("job"))["rows"] == 4


@pytest.mark.parametrize(
    ("failing", "line", "complaint"),
    [
        ("select '中文#{v}',\n\nwrong from stg.orders", 4, 'column "wrong" does not exist'),
        ("\ninsert into stg.orders\nvalues (1), (1)", 3, "Key (id)=(1) already exists"),
        ("table other_stg.orders", 2, "No table other_stg.orders is shared"),
        ("table ods.t_#{d}", 2, "There is no table ods.t_20260302"),
    ],
)
def test_a_failure_names_its_line_and_undoes_the_whole_script(
    given, run_job, warehouse_sql, failing, line, complaint
):
    given(f"truncate stg.orders;\n{failing}", v="a\nb", d="20260302")
    node = node_of(run_job("job"))
    assert (node["state"], node["error_line"]) == ("failed", line)
    assert complaint in node["error"]
    assert warehouse_sql("select count(*) from {stg}.orders") == [(3,)]


def test_a_stop_ends_the_query_and_keeps_nothing(given, start_job, finish, api, warehouse_sql):
    given("delete from stg.orders; select count(*) from (select generate_series(1, 1e12)) endless")
    run = start_job("job")
    running = "select pid from pg_stat_activity where query like 'FETCH%' and state = 'active'"
    wait_until(lambda: warehouse_sql(running))
    api.post(f"runs/{run['id']}/stop/")
    assert node_of(finish(run))["state"] == "cancelled"
    assert warehouse_sql(running) == []
    assert warehouse_sql("select count(*) from {stg}.orders") == [(3,)]


def test_nodes_that_write_one_table_take_turns(
    apply_yaml, start_job, finish, warehouse_sql, stores, actor
):
    script = "insert into dws.totals select count(*) from dws.totals; table stg.orders"
    nodes = [{"name": name, "type": "sql", "script": script} for name in ("left", "right")]
    jobs = [{"name": "job", "nodes": nodes}]
    apply_yaml(yaml.safe_dump({"headrace": 1, "tables": TABLES, "jobs": jobs}))
    with psycopg.connect(stores.url_of(WAREHOUSE)) as holder:
        holder.execute(f"lock {actor.space.key}_stg.orders")
        run = start_job("job")
        wait_until(lambda: len(warehouse_sql("select pid from pg_locks where not granted")) == 2)
    assert finish(run)["run"]["state"] == "succeeded"
    assert warehouse_sql("select id from {dws}.totals order by 1") == [(0,), (1,)]


def test_a_large_write_leaves_fresh_statistics(given, run_job, warehouse_sql, actor):
    given("insert into dws.totals table stg.orders", orders=10_000)
    run_job("job")
    estimate = "select reltuples from pg_class where oid = %s::regclass"
    assert warehouse_sql(estimate, [f"{actor.space.key}_dws.totals"]) == [(10_000,)]


def test_a_trial_writes_to_copies_and_reads_the_real_tables(given, try_node, warehouse_sql):
    given(
        """insert into dws.totals select count(*), 'new' from stg.orders
          returning id, false, '{1}'::int[];
        select dws.totals.*, 1.10 as exact, null as nothing from dws.totals;
        truncate dws.totals;
        select * from stg.orders""",
        orders=10_001,
    )
    warehouse_sql("insert into {dws}.totals values (0, 'old')")
    inserted, selected, truncated, everything = node_of(try_node("job", "step"))["outputs"]
    assert (inserted["rows"], inserted["grid"]["rows"]) == (1, [["10001", "f", "{1}"]])
    assert selected["grid"]["rows"] == [["0", "old", "1.10", None], ["10001", "new", "1.10", None]]
    assert truncated == {"title": "truncate dws.totals", "rows": None, "grid": None}
    assert (everything["rows"], len(everything["grid"]["rows"])) == (10_001, 200)
    assert warehouse_sql("table {dws}.totals") == [(0, "old")]


def test_a_trial_copies_a_sample_or_all_rows_and_says_which(given, try_node, warehouse_sql):
    given("update stg.orders set note = 'new'", orders=10_001)
    sampled, full = try_node("job", "step"), try_node("job", "step", full=True)
    assert [node_of(one)["outputs"][0]["rows"] for one in (sampled, full)] == [10_000, 10_001]
    assert "copy of stg.orders with at most its first 10,000 rows" in log_of(sampled)
    assert "copy of stg.orders with all its rows" in log_of(full)
    assert warehouse_sql("select distinct note from {stg}.orders") == [("old",)]


def test_a_trials_copies_keep_their_keys(given, try_node):
    given("""insert into stg.orders values (1) on conflict (id) do nothing;
        insert into stg.orders values (1)""")
    node = node_of(try_node("job", "step"))
    assert (node["state"], node["error_line"]) == ("failed", 2)
    assert "Key (id)=(1) already exists" in node["error"]


@pytest.mark.parametrize(
    ("script", "complaint"),
    [
        ("select 1;\ndrop table stg.orders", "DROP is not allowed"),
        ("select 1;\nselect '#{missing}'", "no parameter missing"),
        ("select 1;\ntable stg.order", "Did you mean stg.orders?"),
        ("select '中文';\nselect * form stg.orders", 'syntax error at or near "form"'),
    ],
)
def test_a_faulty_script_is_refused_on_save_and_changes_nothing(api, script, complaint):
    reply = api.post("apply/", {"document": document(script)})
    assert reply.status_code == 400
    [problem] = reply.json()["problems"]
    assert problem["place"].endswith("script")
    assert complaint in problem["message"]
    assert api.get("jobs/").json()["count"] == api.get("tables/").json()["count"] == 0


def test_a_table_knows_the_job_that_uses_it(given, api):
    given("insert into dws.totals table stg.orders")
    used = {
        table["name"]: [link["name"] for link in api.get(f"tables/{table['id']}/usage/").json()]
        for table in api.get("tables/").json()["results"]
    }
    assert used == {"stg.orders": ["job"], "dws.totals": ["job"], "ods.t_20260301": []}
