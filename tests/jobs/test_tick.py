"""What the tick makes up for, with the test as the worker."""

from datetime import timedelta

import redis
from django.conf import settings
from django.db import transaction
from django.db.models.functions import Now

from jobs.engine import execution, retention, tick
from jobs.models import Attempt, Heartbeat, NodeRun, Run, Snapshot, Worker
from tests.support.runs import unseen


def test_after_an_outage_workers_get_one_lease_before_they_are_given_up_on(bench):
    bench.start(bench.job(a={}))
    attempt = Attempt.objects.filter(pk=bench.claim().pk)
    an_hour_ago = Now() - timedelta(hours=1)
    with unseen():
        Heartbeat.objects.get_or_create(pk=1)
        Heartbeat.objects.update(at=an_hour_ago, steady_since=an_hour_ago)
        attempt.update(lease_until=an_hour_ago)
        tick.tick()
        assert attempt.get().state == "running"
        Heartbeat.objects.update(steady_since=Now() - settings.LEASE)
        tick.give_up_on_silent_workers()
        assert attempt.get().state == "lost"


def test_a_worker_that_was_flagged_while_the_broker_was_away_is_woken_again(bench):
    pool = bench.queue.pool
    flagged = Worker.objects.create(host="bench", pool=pool, processes=2, ready=False)
    bench.start(bench.job(a={}))
    with redis.Redis.from_url(settings.BROKER_URL) as broker:
        broker.delete(pool)
        tick.wake_idle_processes()
        flagged.delete()
        assert broker.llen(pool) > 0


def test_an_old_trial_is_deleted_with_its_gate_and_snapshot(bench, api, warehouse_sql):
    def finished(name, kind):
        run = bench.start(bench.job(name, a={}))
        execution.execute(bench.claim())
        Run.objects.filter(pk=run).update(kind=kind)
        return run

    run, old, recent = finished("a", "manual"), finished("b", "trial"), finished("c", "trial")
    node = NodeRun.objects.select_related("run").get(run=old)
    gate = ("select 1 from headrace.gate where key = %s", [node.receipt_key])
    assert warehouse_sql(*gate)
    with transaction.atomic():
        Run.objects.filter(pk__in=[run, old]).update(finished_at=Now() - retention.TRIALS_KEPT)
        retention.forget_old_trials()
    assert [api.get(f"runs/{pk}/").status_code for pk in (run, old, recent)] == [200, 404, 200]
    assert not warehouse_sql(*gate)
    assert not Snapshot.objects.filter(pk=node.run.snapshot_id).exists()
