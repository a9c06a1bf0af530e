"""Priority, slots, timeout and longest wait."""

import random
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connections
from django.db.models import F

from jobs.engine import admission, tick
from jobs.models import Queue, Run
from tests.support import wait_until


def job_with(bench, name, **policy):
    job = bench.job(name, **{name: {}})
    reply = bench.api.patch(f"jobs/{job['id']}/", {"version": job["version"], **policy})
    assert reply.status_code == 200, reply.content.decode()
    return reply.json()


def with_slots(bench, slots):
    Queue.objects.filter(pk=bench.queue.pk).update(slots=slots)


def let_pass(run, minutes):
    Run.objects.filter(pk=run).update(deadline=F("deadline") - timedelta(minutes=minutes))
    tick.stop_overdue_runs()


def test_a_queue_serves_by_priority_and_then_by_planned_time(bench, api):
    with_slots(bench, 1)
    bench.start(job_with(bench, "first"))
    for name, priority, day in [
        ("low", "low", 1),
        ("late", "high", 3),
        ("medium", "medium", 1),
        ("early", "high", 2),
    ]:
        job = job_with(bench, name, priority=priority)
        api.post(f"jobs/{job['id']}/runs/", {"plan_time": f"2026-03-0{day}T00:00"})
    api.patch(f"jobs/{job['id']}/", {"version": job["version"], "priority": "low"})
    assert bench.drain() == ["first", "early", "late", "medium", "low"]


def test_a_run_is_cancelled_after_its_longest_wait_and_says_what_it_waited_for(bench):
    with_slots(bench, 1)
    bench.start(job_with(bench, "first"))
    by_default = bench.start(job_with(bench, "patient"))
    limited = bench.start(job_with(bench, "hasty", max_wait_minutes=5))
    for run in (by_default, limited):
        let_pass(run, 6)
    assert bench.run(by_default)["state"] == "queued"
    assert bench.run(limited)["state"] == "cancelled"
    assert "5 min. Every slot of queue" in bench.run(limited)["error"]
    let_pass(by_default, 55)
    assert bench.run(by_default)["state"] == "cancelled"


def test_a_timeout_ends_a_running_query(api, apply_yaml, start_job, finish):
    apply_yaml("""
        headrace: 1
        jobs:
          - name: endless
            timeout_minutes: 1
            retries: 2
            nodes:
              - name: count
                type: sql
                retries: 2
                script: select count(*) from generate_series(1, 9999) a,
                  generate_series(1, 9999) b, generate_series(1, 9999) c
    """)
    run = start_job("endless")
    wait_until(lambda: api.get(f"runs/{run['id']}/").json()["nodes"]["count"]["attempts"])
    let_pass(run["id"], 2)
    ended = finish(run)["run"]
    assert (ended["state"], ended["nodes"]["count"]["attempts"]) == ("timed_out", 1)
    assert ended["error"] == "It ran longer than its timeout of 1 min."


@pytest.mark.slow
def test_a_queue_is_never_over_its_slots_however_many_start_and_end_runs(bench):
    with_slots(bench, 3)
    jobs = [bench.job(f"job {number}", a={}) for number in range(8)]
    running = Run.objects.filter(queue=bench.queue, state="running")

    def crowd(seed):
        choice, seen = random.Random(seed).choice, []
        try:
            for _ in range(12):
                bench.start(choice(jobs))
                seen.append(running.count())
                admission.admit(bench.queue.pk)
                if choice([True, True, False]) and (attempt := bench.claim()):
                    bench.succeed(attempt)
                seen.append(running.count())
        finally:
            connections.close_all()
        return max(seen)

    with ThreadPoolExecutor(6) as threads:
        assert max(threads.map(crowd, range(6))) == 3
    bench.drain()
    assert Run.objects.filter(queue=bench.queue, state="succeeded").count() == 72


def test_stopping_a_job_starts_none_of_its_queued_runs(bench, api):
    job = bench.job(a={})
    older = bench.start(job)
    bench.drain(failing="a")
    bench.start(job)
    api.post(f"runs/{older}/resume/", {})
    stopped = api.post(f"jobs/{job['id']}/stop/").json()["runs"]
    assert stopped == [older, stopped[1]]
    assert {bench.run(run)["state"] for run in stopped} == {"cancelled"}
