"""Scheduled runs that wait for the runs of other jobs."""

import random
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection, transaction

from headrace.core.errors import Conflict
from jobs.engine import holding, retention
from jobs.models import Job, Run, Wait
from scheduling import schedules
from scheduling.models import Schedule
from scheduling.upstream import explaining, graph, periods
from tests.scheduling.chain import label
from tests.scheduling.planner import ZONE, at
from tests.support import wait_until

pytestmark = pytest.mark.slow

ONE, TWO, THREE = (f"0 {hour} * * *" for hour in (1, 2, 3))
TWICE = "0 0,12 * * *"


def test_a_daily_job_waits_for_all_of_the_days_runs_and_not_for_one_by_hand(chain, bench):
    up = chain.job("up", TWICE)
    down = chain.job("down", ONE, up, overlap="ignore").change(max_wait_minutes=5)
    chain.plan("01 01:00")
    assert chain.work() == ["up 01 00:00"]
    assert chain.reason(down, "01 01:00") == (
        "It waits for the run of up planned for 2090-03-01 12:00."
    )
    assert chain.run(down, "01 01:00").deadline is None
    bench.api.post(f"{up.path}runs/", {"plan_time": at("01 12:00").isoformat()})
    assert chain.work() == ["up 01 12:00"]

    chain.plan("02 01:00")
    assert down.history == ["01 01:00 waiting", "02 01:00 waiting"]
    assert bench.api.get("runs/", {"state": "waiting"}).json()["count"] == 2
    assert bench.api.get("overview/").json()["states"]["waiting"] == 2
    assert chain.work() == ["up 01 12:00", "down 01 01:00", "up 02 00:00"]


@pytest.mark.parametrize("action", ["rerun", "resume", "mark-succeeded"])
def test_a_failure_holds_the_chain_until_it_is_mended(chain, action):
    a = chain.job("a", ONE)
    c = chain.job("c", ONE, chain.job("b", ONE, a))
    chain.plan("01 01:00")
    assert chain.work(failing=["a 01 01:00"]) == ["a 01 01:00"]
    failed, found = chain.run(a, "01 01:00"), chain.waits(chain.run(c, "01 01:00"))
    assert [(one["on_job_name"], one["stuck"]) for one in found["waits"]] == [("b", False)]
    [root] = found["roots"]
    assert (root["on_run"], root["on_run_state"], root["stuck"]) == (failed.pk, "failed", True)
    assert "did not succeed. Rerun it" in root["reason"]

    chain.act(failed, action, 201 if action == "rerun" else 200)
    assert chain.work()[-2:] == ["b 01 01:00", "c 01 01:00"]


def test_a_rerun_of_what_had_succeeded_is_waited_for_and_reruns_wait_too(chain):
    a, b = chain.job("a", ONE), chain.job("b", THREE)
    down = chain.job("down", TWO, a, b)
    chain.plan("01 02:00")
    chain.work()
    chain.act(chain.run(a, "01 01:00"), "rerun", 201)
    chain.plan("01 03:00")
    assert "down 01 02:00" not in chain.work(failing=["a 01 01:00"])

    run = chain.run(down, "01 02:00")
    assert chain.act(run, "stop")["state"] == "cancelled"
    assert not run.waits.exists()
    assert chain.act(run, "resume")["state"] == "waiting"
    down.do("freeze")
    assert down.history == ["01 02:00 frozen"]
    assert chain.act(run, "rerun", 201)["state"] == "waiting"
    assert "already repeating" in chain.act(run, "rerun", 409)["detail"]


def test_what_can_never_come_says_so_and_can_be_backfilled_or_skipped(chain, member, api_as):
    up = chain.job("up", ONE)
    down = chain.job("down", TWO, up)
    Schedule.objects.filter(job=up.id).update(due_at=at("03 01:00"))  # it went online late
    chain.plan("02 02:00")
    assert "has no run for 2090-03-01 01:00, and will not" in chain.reason(down, "01 02:00")
    chain.store(chain.unsaved(up, "01 01:00"))
    assert chain.work() == ["up 01 01:00", "down 01 02:00"]

    down.do("offline")
    up.do("offline")
    assert chain.reason(down, "02 02:00").startswith("up is offline")
    up.set_schedule(ONE, valid_from="2090-04-01")
    assert "not valid in this period" in chain.reason(down, "02 02:00")
    chain.bench.api.delete(f"{up.path}schedule/")
    assert chain.reason(down, "02 02:00").startswith("up has no schedule")

    run = chain.run(down, "02 02:00")
    assert api_as(member("viewer")).post(f"runs/{run.pk}/skip-upstream/").status_code == 403
    chain.act(run, "skip-upstream")
    assert chain.work() == ["down 02 02:00"]
    assert "without its upstream jobs" in str(run.log.first().message)
    chain.act(run, "skip-upstream", 409)


def test_frozen_and_ignored_runs_hold_until_the_dependency_is_removed(chain):
    frozen, late = (
        chain.job("frozen", ONE).do("freeze"),
        chain.job("late", TWICE, catch_up="latest"),
    )
    down = chain.job("down", TWO, frozen, late)
    chain.plan("01 12:00")
    assert chain.work() == ["late 01 12:00"]
    assert "was frozen" in chain.reason(down, "01 02:00")
    chain.link(down, late)
    assert "was ignored" in chain.reason(down, "01 02:00")
    chain.link(down)
    assert chain.work() == ["down 01 02:00"]


def test_a_changed_schedule_is_matched_again(chain):
    up = chain.job("up", TWICE)
    down = chain.job("down", TWO, up)
    chain.plan("01 02:00")
    chain.work()
    up.set_schedule("0 1,18 * * *")
    # As if that had been done at three o'clock: 01:00 was never planned, and 00:00 stands in.
    Schedule.objects.filter(job=up.id).update(changed_at=at("01 03:00"), due_at=at("01 18:00"))
    holding.recheck([chain.run(down, "01 02:00").pk])
    assert chain.reason(down, "01 02:00").endswith("planned for 2090-03-01 18:00.")
    chain.plan("01 18:00")
    assert chain.work() == ["up 01 18:00", "down 01 02:00"]


def test_retention_undoes_no_success_and_hides_no_failure(chain):
    up = chain.job("up", ONE)
    down = chain.job("down", TWO, up)
    Schedule.objects.filter(job=down.id).update(due_at=at("03 02:00"))
    chain.plan("02 01:00")
    chain.work(failing=["up 02 01:00"])
    retention.forget_runs(Run.objects.filter(job=up.id))
    chain.store(chain.unsaved(down, "01 02:00"), chain.unsaved(down, "02 02:00"))
    assert chain.work() == ["down 01 02:00"]
    assert "has been deleted" in chain.reason(down, "02 02:00")


def test_a_job_may_wait_for_its_own_previous_run(chain):
    job = chain.job("job", ONE)
    chain.link(job, job)
    chain.plan("03 01:00")
    assert chain.work(failing=["job 02 01:00"]) == ["job 01 01:00", "job 02 01:00"]
    chain.act(chain.run(job, "02 01:00"), "rerun", 201)
    assert chain.work() == ["job 02 01:00", "job 03 01:00"]
    job.do("offline")


def test_a_job_that_an_online_job_needs_cannot_go_offline_or_be_deleted(chain, api):
    a = chain.job("a", ONE)
    b = chain.job("b", ONE, a)
    test = chain.job("test", ONE, b)
    reply = api.post(f"{a.path}offline/")
    assert (reply.status_code, reply.json()["detail"]) == (
        409,
        "Online jobs depend on a: b, test. Take them offline first.",
    )
    b.do("freeze")
    a.do("freeze")
    assert "depend on a: test." in api.delete(a.path).json()["detail"]
    assert (graph.upstream_of([test.id]), graph.downstream_of([b.id])) == ({a.id, b.id}, {test.id})
    test.do("offline")
    assert api.delete(a.path).status_code == 204


def test_jobs_go_offline_together_or_not_at_all(chain, actor):
    a = chain.job("a", ONE)
    chain.job("c", ONE, chain.job("b", ONE, a))
    jobs = list(actor.space.jobs.order_by("name"))
    with pytest.raises(Conflict, match="depend on a: c"):
        schedules.go_offline_together(actor, jobs[:2], schedules.GoingOffline())
    assert not actor.space.jobs.filter(status="offline").exists()
    schedules.go_offline_together(actor, jobs, schedules.GoingOffline())
    assert not actor.space.jobs.exclude(status="offline").exists()


def test_the_form_is_told_which_runs_a_rule_means(chain):
    up, down = (Job.objects.get(pk=chain.job(*one).id) for one in [("up", TWICE), ("down", TWO)])
    assert str(explaining.meaning(down, up, "previous_period", at("05 00:00")).summary) == (
        "The run at 2090-03-05 02:00 waits for 2 runs of up, "
        "from 2090-03-04 00:00 to 2090-03-04 12:00."
    )
    assert explaining.meaning(down, up, "latest", at("05 00:00")).times == (at("05 00:00"),)
    assert explaining.meaning(down, down, "latest", at("05 00:00")).times == (at("04 02:00"),)


def test_no_wake_up_is_lost_when_a_run_is_made_as_its_upstream_runs_end(chain, bench):
    a, b = chain.job("a", ONE), chain.job("b", ONE)
    down = chain.job("down", TWO, a, b)
    together = Barrier(3)

    def at_once(work, argument):
        together.wait()
        try:
            work(argument)
        finally:
            connection.close()

    with ThreadPoolExecutor(3) as threads:
        for day in ("01", "02", "03", "04"):
            chain.plan(f"{day} 01:00")
            steps = [(bench.succeed, bench.claim()), (bench.succeed, bench.claim())]
            list(threads.map(lambda step: at_once(*step), [*steps, (chain.plan, f"{day} 02:00")]))
            assert chain.run(down, f"{day} 02:00").state != "waiting"
            chain.work()


def test_the_sweep_makes_up_for_a_process_that_died_after_its_commit(chain):
    up = chain.job("up", ONE)
    down = chain.job("down", TWO, up)
    chain.plan("01 02:00")
    with transaction.atomic():
        chain.bench.succeed(chain.bench.claim())
        connection.run_on_commit.clear()
    wait_until(lambda: holding.sweep_waiting_runs() or down.history != ["01 02:00 waiting"])


@pytest.mark.parametrize("seed", [1, *(pytest.param(n, marks=pytest.mark.slow) for n in (2, 3))])
def test_no_run_starts_before_what_it_depends_on_and_every_run_ends(chain, seed):
    chance = random.Random(seed)
    crons = [ONE, "0 20 * * *", TWICE, "30 */8 * * *", "0 5 1-31/2 * *"]
    jobs, links = [], []
    for number in range(5):
        job = chain.job(f"j{number}", chance.choice(crons), valid_until="2090-03-02")
        rules = ["same_period", "same_period", "latest", "previous_period"]
        own = [(job.id, up.id, chance.choice(rules)) for up in jobs if chance.random() < 0.6]
        graph.replace([job.id], own)
        jobs.append(job)
        links += own
    for now in ("01 06:00", "01 21:00", "02 09:00", "02 23:59"):
        chain.plan(now)
        runs = Run.objects.filter(job__in=[job.id for job in jobs])
        chain.work(failing=[label(run) for run in runs.order_by("id") if chance.random() < 0.15])
        for failed in runs.filter(state="failed"):
            chain.act(failed, "resume")
    skipped = set()
    while True:
        chain.work()
        if not (stuck := Wait.objects.filter(run__in=runs, stuck=True).first()):
            break
        assert stuck.run.plan_time < at("02 00:00")  # only the first day has no past
        skipped.add(stuck.run_id)
        chain.act(stuck.run, "skip-upstream")

    runs = {(run.job_id, run.plan_time): run for run in runs.all()}
    assert {run.state for run in runs.values()} == {"succeeded"}
    specs = {job.id: Schedule.objects.get(job=job.id).parsed for job in jobs}
    pairs = [
        (runs[upstream, time], run)
        for job, upstream, rule in links
        for run in runs.values()
        if run.job_id == job and run.pk not in skipped
        for time in periods.match(rule, run.plan_time, specs[job], specs[upstream], ZONE).times
    ]
    assert pairs
    assert all(first.finished_at <= then.started_at for first, then in pairs)
