"""Processes are killed and frozen under a running job. No run is lost and no row doubled."""

import re
import secrets

import psutil
import psycopg
import pytest
import redis

from tests.faults.support import each, frozen, kill_and_see_replaced
from tests.support import wait_until
from tests.support.pausing import ROWS
from tests.support.spaces import run_on_postgres

pytestmark = pytest.mark.slow


class Append:
    """A run that has written part of its rows, and waits for the rest."""

    def __init__(self, installation, source):
        self.installation = installation
        self.source = source
        self.name = f"events_{secrets.token_hex(4)}"
        wait_until(installation.healthy)
        client = installation.client()
        client.post("apply/", document=source.document(self.name))
        self.run_id = client.post(f"jobs/{client.job(self.name)['id']}/runs/")["id"]
        source.wait_for_a_reader()
        on_disk = f"select 1 where pg_relation_size('default_stg.{self.name}') > 0"
        wait_until(lambda: self._in_warehouse(on_disk) or self.watch()["run"]["finished"])
        assert self.watch()["run"]["state"] == "running", self.watch()

    def watch(self):
        return self.installation.client().get(f"runs/{self.run_id}/watch/")

    def attempts(self):
        return self.watch()["nodes"][0]["attempts"]

    def worker(self):
        return psutil.Process(int(self.attempts()[-1]["worker"].rpartition(":")[2]))

    def rows(self):
        """How many there are, and how many different ones."""
        table = f"default_stg.{self.name}"
        return self._in_warehouse(f"select count(*), count(distinct id) from {table}")[0]

    def finish(self):
        """Let the source go on. Return the attempts' states, once each row is there once."""
        self.source.release()
        wait_until(self.installation.healthy)
        wait_until(lambda: self.watch()["run"]["finished"])
        self.source.wait_until_unread()
        run = self.watch()["run"]
        assert run["state"] == "succeeded", run
        assert run["nodes"]["pull"]["rows"] == ROWS
        assert self.rows() == (ROWS, ROWS)
        return [attempt["state"] for attempt in self.attempts()]

    def _in_warehouse(self, query):
        return run_on_postgres(self.installation.home.running.read()["warehouse_url"], query)


@pytest.fixture
def append(installation, pausing_source):
    return Append(installation, pausing_source)


def test_killing_the_worker_in_the_middle_of_an_append_gives_each_row_once(append):
    append.worker().kill()
    wait_until(lambda: append.attempts()[0]["state"] == "lost")
    assert append.rows() == (0, 0)
    assert append.finish() == ["lost", "succeeded"]


INCREMENTS = """
    headrace: 1
    sources: [{name: mill, url: "%s", max_connections: 1}]
    tables: [{name: stg.ticks, columns: {id: integer, note: text}}]
    jobs:
      - name: ticks
        nodes:
          - {name: pull, type: table_import, source: mill, table: slow_ticks, target: stg.ticks,
             mode: append, watermark: at}
"""


def test_a_watermark_import_killed_midway_loses_and_doubles_nothing(installation, pausing_source):
    source = pausing_source.source
    source.execute("""
        create table ticks as select n as id, n / 1000 as at from generate_series(1, 1500) n;
        create function note(id integer) returns text stable language sql as $$
            select case when id = 50000 then pg_advisory_xact_lock_shared(1)::text
                        else repeat('x', 200) end $$;
        create view slow_ticks as select id, at, note(id) from ticks
    """)
    wait_until(installation.healthy)
    client = installation.client()
    client.post("apply/", document=INCREMENTS % source.url_with_password)
    installation.command("run", "ticks")
    source.execute("insert into ticks select n, n / 1000 from generate_series(1501, 60000) n")

    run = client.post(f"jobs/{client.job('ticks')['id']}/runs/")["id"]
    pausing_source.wait_for_a_reader()
    node = wait_until(
        lambda: [one for one in client.get(f"runs/{run}/watch/")["nodes"] if one["rows"]]
    )[0]
    psutil.Process(int(node["attempts"][0]["worker"].rpartition(":")[2])).kill()
    assert installation.command("watermark", "ticks").stdout == "pull: at = 1\n"
    pausing_source.release()

    # The second attempt needs the one connection that the first had.
    wait_until(lambda: client.get(f"runs/{run}/")["finished"])
    outcome = client.get(f"runs/{run}/")["nodes"]["pull"]
    assert (outcome["state"], outcome["attempts"], outcome["rows"]) == ("succeeded", 2, 58_500)
    counts = installation.command("sql", "select count(*), count(distinct id) from stg.ticks")
    assert counts.stdout.split()[-1] == "60000,60000"
    assert installation.command("watermark", "ticks").stdout == "pull: at = 60\n"
    reset = installation.command("watermark", "ticks", "--reset", "pull", "--to", "7")
    assert reset.stdout == "pull: at = 7\n"


EXPORT = """
    headrace: 1
    sources: [{name: till, url: "%s"}]
    tables: [{name: dws.takings, columns: {id: integer}}]
    jobs:
      - name: takings
        nodes:
          - {name: fill, type: sql, script: "insert into dws.takings values (1), (2)"}
          - {name: push, type: table_export, table: dws.takings, source: till, target: takings,
             after: [fill], retries: 1}
"""


def test_an_export_killed_during_its_commit_says_so_and_is_not_sent_twice(
    installation, pausing_source
):
    source = pausing_source.source
    source.execute("""
        create table takings (id integer);
        create function pause() returns trigger language plpgsql as $$
            begin perform pg_advisory_xact_lock_shared(1); return null; end $$;
        create constraint trigger at_commit after insert on takings initially deferred
            for each row execute function pause()
    """)
    wait_until(installation.healthy)
    client = installation.client()
    client.post("apply/", document=EXPORT % source.url_with_password)
    run = client.post(f"jobs/{client.job('takings')['id']}/runs/")["id"]

    def push():
        nodes = client.get(f"runs/{run}/watch/")["nodes"]
        return next(one for one in nodes if one["name"] == "push")

    pausing_source.wait_for_a_reader()
    psutil.Process(int(push()["attempts"][0]["worker"].rpartition(":")[2])).kill()
    pausing_source.release()

    wait_until(lambda: client.get(f"runs/{run}/")["finished"])
    log = " ".join(line["text"] for line in client.get(f"runs/{run}/watch/")["logs"])
    assert "Some or all of its rows may have reached the target." in log
    assert "sending them again would double them" in push()["error"]
    assert source.execute("select id from takings order by id") == [(1,), (2,)]


def test_killing_the_workers_supervisor_gives_each_row_once(installation, append):
    kill_and_see_replaced(installation, "worker")
    assert append.finish() == ["lost", "succeeded"]


def test_a_worker_frozen_past_its_lease_cannot_commit_when_it_wakes(append):
    sleeper = append.worker()
    with frozen([sleeper]):
        wait_until(lambda: [one["state"] for one in append.attempts()] == ["lost", "running"])
        assert append.worker() != sleeper
    assert append.finish() == ["lost", "succeeded"]


def test_a_message_delivered_again_starts_no_second_attempt(installation, append):
    again = "from jobs.engine.wakeups import wake; wake('runs', 3)"
    installation.command("manage", "shell", "--command", again)
    with redis.Redis.from_url(installation.home.running.read()["broker_url"]) as broker:
        wait_until(lambda: broker.llen("runs") == 0)
    assert append.finish() == ["succeeded"]


def test_five_queued_runs_finish_once_after_redis_restarts_empty(installation):
    client = installation.client()
    client.post(
        "apply/",
        document="""
            headrace: 1
            tables: [{name: stg.marks, columns: {mark: integer}}]
            jobs:
              - name: mark
                params: {mark: "0"}
                nodes: [{name: add, type: sql, script: "insert into stg.marks values (#{mark})"}]
        """,
    )
    path = f"jobs/{client.job('mark')['id']}/runs/"
    with frozen(installation.processes("worker")):
        runs = [client.post(path, params={"mark": str(mark)})["id"] for mark in range(5)]
        kill_and_see_replaced(installation, "broker")
    wait_until(lambda: all(client.get(f"runs/{run}/")["finished"] for run in runs))
    marks = installation.command("sql", "select mark from stg.marks order by 1").stdout
    assert marks.split() == ["mark", "0", "1", "2", "3", "4"]


def test_a_run_does_not_notice_the_web_server_and_scheduler_dying(installation, append):
    kill_and_see_replaced(installation, "web")
    kill_and_see_replaced(installation, "scheduler")
    assert append.finish() == ["succeeded"]


def test_killing_postgresql_in_the_middle_of_an_append_gives_each_row_once(installation, append):
    kill_and_see_replaced(installation, "postgres")
    assert append.finish()[-1] == "succeeded"


def test_after_everything_is_killed_up_finishes_the_run(installation, append):
    everything = [psutil.Process(installation.process.pid), *installation.processes()]
    each(everything, psutil.Process.suspend)  # so that none of them sees the others die
    each(everything, psutil.Process.kill)
    installation.process.wait()
    installation.start()
    assert append.finish() == ["lost", "succeeded"]


def test_celery_workers_that_take_no_work_are_flagged_and_replaced(installation):
    wait_until(installation.healthy)
    client = installation.client()
    job = "{name: one, nodes: [{name: a, type: sql, script: select 1}]}"
    client.post("apply/", document=f"headrace: 1\njobs: [{job}]")
    with frozen(installation.processes("worker")[0].children()):
        run = client.post(f"jobs/{client.job('one')['id']}/runs/")["id"]
        wait_until(lambda: client.get(f"runs/{run}/")["state"] == "succeeded")
        wait_until(installation.healthy)
    for pool in ("runs", "system"):
        assert re.search(rf"Worker {pool}@\S+ takes no work", installation.log.read_text())


FILES = """
    headrace: 1
    folders: [inbox]
    tables: [{name: stg.arrivals, columns: {id: integer}, primary_key: [id]}]
    jobs:
      - name: arrivals
        nodes:
          - {name: load, type: file_import, folder: inbox, pattern: "*.csv",
             target: stg.arrivals, files: new, mode: upsert}
"""


def test_a_file_import_killed_between_two_files_loads_each_once(installation, tmp_path):
    wait_until(installation.healthy)
    client = installation.client()
    client.post("apply/", document=FILES)
    for name, key in ("a", 1), ("b", 2):
        (tmp_path / f"{name}.csv").write_text(f"id\n{key}\n")
        installation.command("files", "put", str(tmp_path / f"{name}.csv"), "inbox")
    url = installation.home.running.read()["warehouse_url"]
    job = client.job("arrivals")["id"]

    with psycopg.connect(url) as holder:
        # The second file's row waits for this one, which is never committed.
        holder.execute("insert into default_stg.arrivals values (2)")
        run = client.post(f"jobs/{job}/runs/")["id"]
        waiting = "select from pg_locks where pg_backend_pid() = any (pg_blocking_pids(pid))"
        wait_until(lambda: holder.execute(waiting).rowcount)
        [attempt] = client.get(f"runs/{run}/watch/")["nodes"][0]["attempts"]
        psutil.Process(int(attempt["worker"].rpartition(":")[2])).kill()
        assert client.get(f"jobs/{job}/loaded-files/", node="load")["count"] == 0
        holder.rollback()

    wait_until(lambda: client.get(f"runs/{run}/")["finished"])
    outcome = client.get(f"runs/{run}/")["nodes"]["load"]
    assert (outcome["state"], outcome["attempts"], outcome["rows"]) == ("succeeded", 2, 2)
    assert client.get(f"jobs/{job}/loaded-files/", node="load")["count"] == 2
    assert run_on_postgres(url, "select id from default_stg.arrivals order by 1") == [(1,), (2,)]


def test_a_file_sync_whose_worker_is_killed_goes_on_and_stores_each_file_once(
    installation, ftp_server
):
    sent = {"a.csv": b"first", "b.csv": bytes(17 << 20), "c.csv": b"last"}
    for name, data in sent.items():
        ftp_server.put(name, data, mtime=1_700_000_000)
    release = ftp_server.hold("b.csv")
    wait_until(installation.healthy)
    client = installation.client()
    document = f"""
        headrace: 1
        sources: [{{name: drop, url: "{ftp_server.url}"}}]
        folders: [synced]
        jobs:
          - name: sync
            nodes: [{{name: sync, type: file_sync, source: drop, path: /, folder: synced}}]
    """
    client.post("apply/", document=document)
    folder = client.get("folders/find/", path="synced")["id"]
    started = client.post(f"jobs/{client.job('sync')['id']}/runs/")
    run = f"runs/{started['id']}"

    def stored():
        return {one["name"]: one["size"] for one in client.get("files/", folder=folder)["results"]}

    wait_until(lambda: "b.csv" in ftp_server.downloads and stored())
    [attempt] = client.get(f"{run}/watch/")["nodes"][0]["attempts"]
    psutil.Process(int(attempt["worker"].rpartition(":")[2])).kill()
    assert stored() == {"a.csv": 5}
    release.set()

    wait_until(lambda: client.get(f"{run}/")["finished"])
    assert client.get(f"{run}/")["state"] == "succeeded"
    assert client.get(f"{run}/files/")["totals"] == {"fetched": 3}
    assert stored() == {name: len(data) for name, data in sent.items()}
    assert ftp_server.downloads == ["a.csv", "b.csv", "b.csv", "c.csv"]
