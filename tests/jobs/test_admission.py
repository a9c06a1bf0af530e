from concurrent.futures import ThreadPoolExecutor

from django.db import connection, connections, transaction
from django.test.utils import CaptureQueriesContext

from jobs.engine import admission
from jobs.models import Run
from tests.support import wait_until


def pile_up(run_id, count):
    """Queue copies of a run, without their nodes."""
    fields = Run.objects.values().get(pk=run_id) | {"id": None, "state": "queued"}
    return Run.objects.bulk_create(Run(**fields) for _ in range(count))


def test_the_backlog_of_one_job_holds_up_no_other_job(bench):
    pile_up(bench.start(bench.job("busy", a={})), 600)
    assert bench.run(bench.start(bench.job("other", a={})))["state"] == "running"


def test_a_backlog_is_told_what_it_waits_for_in_a_few_queries(bench):
    running = bench.start(bench.job(a={}))
    last = pile_up(running, 600)[-1]
    with CaptureQueriesContext(connection) as queries:
        admission.admit(bench.queue.pk)
    assert len(queries) < 12
    assert bench.run(last.pk)["waiting_for"] == f"Run {running} of the same job is still running."


def test_two_queues_that_admit_runs_of_one_job_at_once_start_only_one(bench, warehouse_sql):
    job = bench.job(a={})
    finished = bench.start(job)
    bench.drain()

    def start_another():
        try:
            return bench.start(job)
        finally:
            connections.close_all()

    # The job was moved to its present queue while this run waited in another.
    (earlier,) = pile_up(finished, 1)
    Run.objects.filter(pk=earlier.pk).update(queue=None)
    with ThreadPoolExecutor() as threads, transaction.atomic():
        Run.objects.filter(pk=earlier.pk).update(state="running")
        later = threads.submit(start_another)
        blocked = "select 1 from pg_locks where locktype = 'transactionid' and not granted"
        wait_until(lambda: warehouse_sql(blocked))
    Run.objects.filter(pk=earlier.pk).update(queue=bench.queue)
    assert bench.run(later.result())["state"] == "queued"
