"""The export node: splitting, refusals, trials, retries and rights. Its target is PostgreSQL."""

from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headrace.core.cancellation import Cancellation
from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from headrace.spaces.models import Resource, Role
from headrace.transfer.connectors.mysql_values import as_values, for_mysql
from headrace.transfer.parallel import fan_out
from headrace.transfer.rows import Chunk, encode, text_rows
from headrace.warehouse.sql.tokens import MYSQL, tokenize
from headrace.warehouse.tables import find_table
from jobs.engine import execution, tick
from jobs.models import Attempt
from jobs.references import jobs_using
from nodes.table_export.config import TableExportConfig
from nodes.table_export.plan import exporter_class_of, find_ends, make_plan, shape_of
from nodes.table_export.reading import read_rows
from tests.support import grants

KEYS = {
    "id": ("integer", "n"),
    "sparse": ("bigint", "nullif(n % 3, 0) * 1000000000000"),
    "code": ("varchar(9)", "(array['0a', 'B1', 'b2', 'f9', 'it''s', null, ''])[1 + n % 7]"),
    "score": (
        "double precision",
        "(array[0.1, 'NaN', '-Infinity', null, 1e-300]::float8[])[n % 6]",
    ),
    "at": ("timestamptz", "timestamptz '2026-11-01 05:00+00' + nullif(n, 7) * interval '7.5 min'"),
    "doc": ("json", "json_build_object('n', n % 4)"),
    "flag": ("boolean", "nullif(n % 3, 2) = 1"),
    "nothing": ("uuid", "null"),
}


@pytest.fixture
def shop(postgres_source, exports):
    postgres_source.execute("""
        create table sales ("ID" integer not null, day date, n serial);
        create view recent as select * from sales
    """)
    rows = "select n, date '2026-03-01' + n % 2 from generate_series(1, 2400) n"
    exports.prepare(postgres_source.url_with_password, {"id": "integer", "day": "date"}, rows)
    return postgres_source


def count(source):
    return source.execute("select count(*) from sales")[0][0]


def problems(reply):
    assert reply.status_code == 400, reply.content.decode()
    return " ".join(f"{one['place']}: {one['message']}" for one in reply.json()["problems"])


@pytest.fixture
def split(postgres_source, exports, actor):
    """Reads twenty rows by a split column, and gives their ids and the number of streams."""
    postgres_source.execute("create table sales (id bigint)")
    rows = f"select {', '.join(value for _, value in KEYS.values())} from generate_series(1, 20) n"
    columns = {name: kind for name, (kind, _) in KEYS.items()}
    exports.prepare(postgres_source.url_with_password, columns, rows, key=["id"])
    _, source = find_ends(actor, "dws.sales", "shop")
    config = TableExportConfig(table="dws.sales", source="shop", target="sales")
    exporter = exporter_class_of(source)(source.connector())
    plan = make_plan(config, actor, {}, exporter, Cancellation())

    def read(column, streams, meanwhile=lambda: None):
        chosen = replace(plan, shape=shape_of(find_table(actor, "dws.sales"), column))
        with read_rows(actor, chosen, streams, None, Cancellation(), pytest.fail) as reading:
            meanwhile()
            ids = sorted(int(row) for chunk in reading.chunks for row in text_rows(chunk.data))
            return ids, reading.streams

    return read


def test_a_split_column_of_any_type_gives_each_row_once(split, exports):
    read = {column: split(column, 3) for column in KEYS}

    assert {column: ids for column, (ids, _) in read.items()} == {
        column: [*range(1, 21)] for column in KEYS
    }
    assert [column for column, (_, streams) in read.items() if streams == 1] == ["nothing"]

    def empty():
        exports.sql("delete from {dws}.sales")

    assert split("code", 5, meanwhile=empty)[0] == [*range(1, 21)]
    assert split("code", 5) == split("", 5) == ([], 1)


@pytest.mark.slow
def test_no_concurrency_loses_a_row_at_a_boundary(split):
    for streams in range(1, 16):
        assert split("", streams) == ([*range(1, 21)], streams)
        assert split("at", streams)[0] == [*range(1, 21)]


def test_a_filter_takes_parameters_and_reads_other_tables_and_a_trial_writes_a_sample(
    shop, exports, job_named
):
    exports.prepare(shop.url_with_password, {"id": "integer"}, "values (2), (3), (4)", name="picks")
    condition = "day = '#{day}' and id in (select id from dws.picks) -- even ones"

    assert exports.run(filter=condition, split_column="day").counts == (2, 0)

    exports.save(pre_sql="delete from sales", post_sql="delete from sales")
    job = job_named("push")
    trial = exports.api.post(f"jobs/{job['id']}/trials/", {"node": job["nodes"][0]["key"]}).json()
    finished = exports.work_on_trial(trial["id"])
    assert (finished.counts, count(shop)) == ((1000, 0), 1002)
    assert "go into the real target" in finished.log
    used = Resource.objects.filter(references__job=job["id"]).distinct()
    details = {one.kind: link.detail for one in used for link in jobs_using(one)}
    assert details == {"table": "Reads it", "source": "Uses it"}


def test_what_cannot_work_is_refused_at_its_key(shop, exports):
    refusals = [
        ({"table": "dws.sale"}, "table: There is no table dws.sale. Did you mean dws.sales?"),
        ({"target": "sale"}, "target: The source has no table sale that its user may write. Did"),
        ({"target": "recent"}, "target: recent is not a table."),
        ({"split_column": "x"}, "split_column: dws.sales has no column x."),
        ({"filter": "nope = 1"}, 'filter: column "nope" does not exist'),
        ({"filter": "true); select (1"}, "filter: "),
        ({"filter": "id in (select id from other_dws.t)"}, "filter: A filter can only read"),
        ({"pre_sql": "delete from sales; Commit"}, "pre_sql: Leave out COMMIT"),
        ({"post_sql": "select #{nope}"}, "post_sql: The job has no parameter nope."),
        ({"options": {"shards": 1}}, "options.shards: Unknown key shards."),
        ({"mapping": {"ID": "day"}}, "mapping.ID: The field day (date) is not compatible"),
        ({"mapping": {"day": "day"}}, "mapping.ID: The column ID does not allow NULL"),
    ]
    for config, expected in refusals:
        assert expected in problems(exports.save(**config))


def test_rows_that_a_lost_attempt_may_have_left_are_not_sent_again_unasked(shop, exports):
    def after_a_loss(**config):
        run = exports.start(retries=1, filter="id < 4", **config)
        attempt = exports.bench.claim()
        Attempt.objects.filter(pk=attempt.pk).update(left_rows=True)
        tick.give_up_on(attempt)
        return exports.work(run)

    held = after_a_loss()
    assert ("would double them" in held.error, count(shop)) == (True, 0)
    assert "Some or all of its rows may have reached the target." in held.log

    assert exports.api.post(f"runs/{held.id}/resume/", {}).status_code == 200
    assert "doubled unless they were removed" in exports.work(held.id).log
    assert Attempt.objects.filter(node__run=held.id).last().left_rows

    cleared = after_a_loss(pre_sql="truncate sales")
    assert (cleared.counts, count(shop)) == ((3, 0), 3)


def test_a_commit_that_is_refused_leaves_nothing_and_may_be_retried(shop, exports):
    shop.execute("alter table sales add unique (day) deferrable initially deferred")

    finished = exports.run(retries=1)

    assert finished.log.count("Rows that reached the target: 0.") == 2
    assert ("duplicate key" in finished.error, count(shop)) == (True, 0)


def test_a_lost_commit_is_in_doubt_and_no_other_failure_lets_a_resume_send_it_again(shop, exports):
    shop.execute("""
        create function hang_up() returns trigger language plpgsql as $$
            begin perform pg_terminate_backend(pg_backend_pid()), pg_sleep(60); return null; end $$;
        create constraint trigger at_commit after insert on sales initially deferred
            for each row execute function hang_up()
    """)
    run = exports.start(retries=1, filter="id < 4")
    execution.execute(exports.bench.claim())
    shop.execute("drop function hang_up cascade; alter table sales rename to away")

    failed = exports.work(run)
    shop.execute("alter table away rename to sales")
    assert exports.api.post(f"runs/{run}/resume/", {}).status_code == 200
    resumed = exports.work(run)

    assert "target: 0, and perhaps 3 more for which no answer came." in failed.log
    assert "no table sales" in failed.error
    assert ("would double them" in resumed.error, count(shop)) == (True, 0)


def test_the_editor_pairs_only_what_its_user_may_use(shop, api, api_as, member):
    query = {"table": "dws.sales", "source": "shop", "target": "sales"}
    developer = member(Role.DEVELOPER)
    grants.switch(api)
    grants.give(api, developer, "source", "shop")

    pairing = api.get("table-export/pairing/", query).json()

    assert pairing["by_name"] == {"ID": "id", "day": "day"}
    assert pairing["compatible"] == {"id": ["ID", "n"], "day": ["day"]}
    assert [one["name"] for one in pairing["columns"] if one["required"]] == ["ID"]
    assert api_as(developer).get("table-export/pairing/", query).status_code == 403


def test_a_filter_cannot_read_a_table_that_is_closed_to_the_nodes_user(
    shop, exports, api, api_as, member
):
    exports.prepare(shop.url_with_password, {"id": "integer"}, "values (2)", name="closed")
    developer = member(Role.DEVELOPER)
    grants.switch(api)
    grants.give(api, developer, "source", "shop")
    grants.give(api, developer, "table", "dws.sales", right="read")
    grants.give(api, developer, "queue", exports.bench.queue.name)
    exports.api = api_as(developer)
    condition = "id in (select id from dws.closed)"

    refused = exports.save(filter=condition)
    grants.give(api, developer, "table", "dws.closed", right="read")
    run = exports.start(filter=condition)
    grants.revoke(api, developer, "dws.closed")
    revoked = exports.work(run)

    assert "no permission to read table dws.closed" in problems(refused)
    assert (revoked.state, "dws.closed" in revoked.error, count(shop)) == ("failed", True, 0)


def test_parallel_writers_share_the_chunks_and_stop_at_a_failure():
    taken = Counter()
    fan_out(iter([Chunk(b"", n) for n in range(50)]), 4, lambda c: taken.update(c), Cancellation())
    assert sorted(chunk.rows for chunk in taken.elements()) == [*range(50)]

    def fail_at_seven(chunks):
        if any(chunk.rows == 7 for chunk in chunks):
            raise HeadraceError(Message.verbatim("seven"))

    with pytest.raises(HeadraceError, match="seven"):
        fan_out((Chunk(b"", n) for n in range(10**9)), 4, fail_at_seven, Cancellation())


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.tuples(*[st.none() | st.text("'\"\\\t\nNf%s),;", max_size=5)] * 2), min_size=1))
def test_a_value_stays_one_value_in_an_insert(rows):
    data = encode(
        [[None if value is None else value.encode() for value in row] for row in rows], {}
    )
    tokens = tokenize(as_values(for_mysql(data), b"(%s,%s)").decode(), MYSQL)

    read = [
        None if one.text == "NULL" else unquoted(one.text)
        for one in tokens
        if one.text not in "(,)"
    ]

    assert read == [value for row in rows for value in row]


def unquoted(text):
    return text[1:-1].encode().decode("unicode_escape")


def test_an_export_with_a_filter_is_applied_together_with_its_table(shop, exports):
    node = {"type": "table_export", "table": "dws.fresh", "source": "shop", "target": "sales"}
    reply = exports.apply(
        tables=[{"name": "dws.fresh", "columns": {"id": "integer"}}],
        jobs=[{"name": "fresh", "nodes": [{"name": "push", "filter": "id > 0", **node}]}],
    )
    assert reply.status_code == 200, reply.content.decode()
