import random
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection, connections
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from jobs.models import Run
from scheduling import planning
from scheduling.models import PlannedTime, Schedule
from scheduling.planning import plan_due_runs
from tests.scheduling.planner import Planned, at
from tests.support import wait_until

HOURLY = "0 * * * *"


def test_a_time_missed_during_an_outage_is_run_late_and_once(bench):
    job = Planned(bench, "0 2 * * *").change(params={"day": "{yyyyMMdd}"}).do("online")
    assert job.tick("01 01:50").history == []
    assert job.tick("01 02:20").tick("01 02:21").history == ["01 02:00 running"]
    run = bench.run(job.runs[0].pk)
    assert (run["kind"], run["params"]) == ("scheduled", {"day": "20900228"})
    assert job.due_at == at("02 02:00")


def test_going_online_makes_up_for_no_earlier_time(bench, api):
    job = Planned(bench, "0 2 * * *", valid_from=None).do("online")
    first = api.get(f"{job.path}schedule/").json()["next_times"][0]
    plan_due_runs(job.due_at - timedelta(seconds=1))
    assert job.runs == []
    assert job.due_at == job.due_at.fromisoformat(first)


def test_times_that_pass_while_offline_are_not_caught_up(bench):
    job = Planned(bench, HOURLY).do("online").do("offline")
    assert job.tick("01 05:00").history == []
    job.set_schedule("0 0 1 1 *", valid_from="2020-01-01")
    before = timezone.now()
    assert job.do("online").due_at > before


def test_missed_times_run_oldest_first(bench):
    job = Planned(bench, HOURLY).do("online").tick("01 02:30")
    assert job.history == ["01 00:00 running", "01 01:00 queued", "01 02:00 queued"]
    bench.drain()
    started = [run.started_at for run in job.runs]
    assert started == sorted(started)
    assert {run.state for run in job.runs} == {"succeeded"}


def test_a_job_that_wants_only_the_latest_has_the_others_recorded(bench):
    job = Planned(bench, HOURLY, catch_up="latest").do("online").tick("01 02:30")
    assert job.history == ["01 00:00 ignored", "01 01:00 ignored", "01 02:00 running"]
    assert "only the latest" in bench.run(job.runs[0].pk)["error"]


def test_a_time_that_comes_during_a_run_is_ignored_if_the_job_says_so(bench):
    job = Planned(bench, HOURLY, overlap="ignore").do("online").tick("01 00:00").tick("01 01:00")
    bench.drain()
    assert job.tick("01 02:00").history == [
        "01 00:00 succeeded",
        "01 01:00 ignored",
        "01 02:00 running",
    ]


def test_a_long_outage_is_caught_up_in_turns_that_hold_up_no_other_job(bench):
    behind = Planned(bench, "* * * * *", name="behind", catch_up="latest").do("online")
    punctual = Planned(bench, "0 8 * * *", name="punctual").do("online").tick("01 08:00")
    assert punctual.history == ["01 08:00 running"]
    assert 0 < len(behind.runs) < 481
    behind.tick("01 08:00").tick("01 08:00")
    assert [run.state for run in behind.runs] == ["ignored"] * 480 + ["running"]


def test_jobs_that_catch_up_together_share_what_a_tick_may_make(bench, monkeypatch):
    monkeypatch.setattr(planning, "_NODES_A_BATCH", 6)
    jobs = [Planned(bench, HOURLY, name=f"job {number}").do("online") for number in range(3)]
    for made in (2, 4, 5):
        jobs[0].tick("01 04:00")
        assert [len(job.runs) for job in jobs] == [made] * 3


def test_a_job_goes_offline_after_its_last_day(bench):
    job = Planned(bench, "0 9 * * *", valid_until="2090-03-02").do("online").tick("02 23:59")
    assert job.read()["status"] == "online"
    assert job.tick("05 00:00").history == ["01 09:00 running", "02 09:00 queued"]
    assert (job.read()["status"], job.due_at) == ("offline", None)


def test_a_frozen_job_has_its_times_recorded_and_one_can_be_resumed(bench, api):
    job = Planned(bench, HOURLY).do("online").tick("01 01:00").do("freeze").tick("01 02:00")
    assert job.history == ["01 00:00 running", "01 01:00 frozen", "01 02:00 frozen"]
    job.do("unfreeze").tick("01 03:00")
    assert api.post(f"runs/{job.runs[2].pk}/resume/", {}).status_code == 200
    bench.drain()
    assert [run.state for run in job.runs] == ["succeeded", "frozen", "succeeded", "succeeded"]


def test_scheduled_runs_use_the_latest_revision_whatever_the_draft_is(bench):
    job = Planned(bench, HOURLY).do("online")
    bench.job(b={})
    job.tick("01 00:00")
    assert bench.drain() == ["a"]
    job.do("online").tick("01 01:00")
    assert bench.drain() == ["b"]
    assert [run.revision for run in job.runs] == [1, 2]


def test_a_changed_schedule_applies_at_once_and_repeats_no_time(bench):
    job = Planned(bench, HOURLY).do("online").tick("01 01:00")
    job.set_schedule("0,30 1 * * *")
    assert job.tick("01 05:00").history[1:] == ["01 01:00 queued", "01 01:30 queued"]


def test_a_schedule_keeps_its_wall_clock_time_when_the_space_changes_zone(bench, api):
    job = Planned(bench, "0 9 * * *").do("online")
    assert api.patch(api.root, {"time_zone": "Asia/Tokyo"}).status_code == 200
    assert job.due_at == at("01 08:00")


def test_a_rerun_takes_over_the_planned_time_and_a_second_one_is_refused(bench, api):
    job = Planned(bench, HOURLY).do("online").tick("01 00:00")
    bench.drain(failing="a")
    failed = job.runs[0].pk
    again = api.post(f"runs/{failed}/rerun/", {}).json()["id"]
    assert PlannedTime.objects.get(job=job.id).run_id == again
    for action in ("rerun", "resume"):
        reply = api.post(f"runs/{failed}/{action}/", {})
        assert (reply.status_code, str(again) in reply.json()["detail"]) == (409, True)
    assert job.history == ["01 00:00 failed", "01 00:00 running"]


@pytest.mark.parametrize("damage", [{"spec": {"cron": ["nonsense"]}}, {"spec": []}])
def test_one_broken_schedule_delays_no_other(bench, damage, caplog):
    jobs = [Planned(bench, HOURLY, name=f"job {number}").do("online") for number in range(3)]
    Schedule.objects.filter(job=jobs[1].id).update(**damage)
    jobs[0].tick("01 00:00")
    assert [len(job.runs) for job in jobs] == [1, 0, 1]
    assert "The tick failed at schedule" in caplog.text


def test_planning_many_jobs_takes_no_more_queries_than_planning_one(bench):
    def queries_until(now):
        with CaptureQueriesContext(connection) as queries:
            plan_due_runs(at(now))
        return len(queries)

    Planned(bench, "0 0 * * *").do("online")
    for number in range(6):
        Planned(bench, "0 1 * * *", name=f"job {number}").do("online")
    assert queries_until("01 00:00") == queries_until("01 01:00")
    assert Run.objects.filter(queue=bench.queue).count() == 7


def test_schedulers_with_clocks_of_their_own_give_each_time_one_run(bench):
    jobs = [Planned(bench, HOURLY, "0 12 * * *", name=f"job {n}").do("online") for n in range(4)]

    def scheduler(seed):
        jitter = random.Random(seed)
        try:
            for hour in range(24):
                plan_due_runs(at("01 00:00") + timedelta(hours=hour - jitter.random()))
        finally:
            connections.close_all()

    with ThreadPoolExecutor() as threads:
        list(threads.map(scheduler, range(4)))
    plan_due_runs(at("01 23:00"))
    for job in jobs:
        assert [run.plan_time for run in job.runs] == [at(f"01 {h:02}:00") for h in range(24)]


@pytest.mark.slow
def test_a_scheduler_cut_off_at_any_statement_of_its_tick_loses_and_doubles_nothing(bench):
    class Died(BaseException):
        pass

    def dying_after(statements):
        def execute(run, sql, *rest):
            result = run(sql, *rest)
            statements.pop()
            if not statements:
                connection.connection.pgconn.finish()  # as a killed process does: no goodbye
                raise Died
            return result

        return connection.execute_wrapper(execute)

    job = Planned(bench, HOURLY).do("online")
    for hour in range(100):
        now = at("01 00:00") + timedelta(hours=hour)
        try:
            with dying_after([None] * (hour + 1)):
                job.tick(f"{now:%d %H:%M}")
        except Died:
            connections.close_all()
        else:
            break
        wait_until(lambda: job.tick(f"{now:%d %H:%M}").due_at > now)  # noqa: B023
        assert bench.drain() == ["a"]
    bench.drain()
    assert 15 < hour < 99
    assert [run.plan_time for run in job.runs] == [
        at("01 00:00") + timedelta(hours=one) for one in range(hour + 1)
    ]
    assert {run.state for run in job.runs} == {"succeeded"}
