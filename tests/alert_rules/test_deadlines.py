"""Rules that want a job done by a time of day. Its run is planned 3 hours ago, and due 1 ago."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from alerts.events.deadlines import deadline_after, notice_missed_deadlines
from scheduling.models import Schedule

pytestmark = pytest.mark.slow

BERLIN = ZoneInfo("Europe/Berlin")


@pytest.fixture
def rule(watched):
    return watched.rule(when="not_finished", by=watched.clock(1))


def reasons(watched):
    watched.reach_deadline()
    return [one.body.splitlines()[0] for one in watched.deliveries()]


def test_an_unfinished_run_is_told_once_and_the_rule_waits_for_the_next_day(watched, rule):
    watched.scheduled_run()
    assert watched.told() == []
    for _ in range(2):  # as if the clock had been put back
        watched.reach_deadline()
        assert watched.told() == [f"Job sales had not succeeded by {watched.clock(1)}"]
    assert watched.rules.get().next_deadline == watched.ago(1 - 24)


@pytest.mark.parametrize(("minutes_ago", "alerts"), [(90, 0), (30, 1)])
def test_a_success_counts_only_before_the_deadline(watched, rule, bench, minutes_ago, alerts):
    watched.scheduled_run()
    bench.drain()
    watched.let_pass(minutes_ago)
    assert len(reasons(watched)) == alerts


def test_a_failed_run_is_told_with_its_error(watched, rule, bench):
    watched.scheduled_run()
    bench.drain(failing=["load"])
    (reason,) = reasons(watched)
    assert "It broke." in reason


def test_a_rerun_that_succeeds_in_time_makes_up_for_a_failure(watched, rule, bench, api):
    run = watched.scheduled_run()
    bench.drain(failing=["load"])
    api.post(f"runs/{run}/rerun/", {})
    bench.drain()
    watched.let_pass(90)
    assert reasons(watched) == []


def test_a_day_without_a_planned_time_is_silent(watched, rule):
    watched.go_online(3)
    assert reasons(watched) == []


def test_a_frozen_job_is_silent(watched, rule, api):
    watched.go_online(3)
    api.post(f"{watched.path}freeze/", {})
    watched.catch_up()
    assert reasons(watched) == []


def test_a_run_stopped_along_with_its_job_is_silent(watched, rule, api):
    watched.scheduled_run()
    api.post(f"{watched.path}offline/", {"stop_runs": True})
    assert reasons(watched) == []


def test_each_deadline_of_an_outage_is_told_though_no_run_was_made(watched, rule):
    watched.go_online(3)
    schedule = Schedule.objects.filter(job=watched.job["id"])
    with transaction.atomic():
        due_at = schedule.get().due_at
        schedule.update(due_at=due_at - timedelta(days=3))
        watched.reach_deadline(days=3)
        for _ in range(4):
            notice_missed_deadlines()
        schedule.update(due_at=due_at)
    deliveries = watched.deliveries()
    assert len({one.body for one in deliveries}) == len(deliveries) == 3
    assert all(one.body.startswith("The scheduler had not made its run.") for one in deliveries)


def test_no_run_is_owed_after_the_schedule_s_last_day(watched, rule):
    watched.go_online(3)
    schedule = Schedule.objects.filter(job=watched.job["id"])
    with transaction.atomic():
        ended = schedule.get().spec | {"valid_until": f"{watched.ago(5 * 24):%F}"}
        schedule.update(spec=ended, due_at=watched.ago(3 * 24))
        watched.reach_deadline()
        notice_missed_deadlines()
    assert watched.told() == []


def test_the_deadline_follows_the_space_s_zone_and_the_rule_s_switch(watched, api, actor):
    rule = watched.rule(when="not_finished", by="9:30")
    api.patch(f"/api/v1/spaces/{actor.space.key}/", {"time_zone": "Europe/Berlin"})
    deadline = watched.rules.get().next_deadline
    assert f"{deadline.astimezone(BERLIN):%H:%M}" == "09:30"
    assert deadline > timezone.now()
    api.patch(rule, {"enabled": False})
    assert watched.rules.get().next_deadline is None


@given(
    day=st.sampled_from([datetime(2026, 3, 25, tzinfo=UTC), datetime(2026, 10, 21, tzinfo=UTC)]),
    minutes=st.integers(0, 3 * 24 * 60),
    by=st.sampled_from(["00:00", "01:59", "02:00", "02:30", "03:00", "23:59"]),
)
def test_every_day_has_one_deadline_across_daylight_saving(day, minutes, by):
    deadlines = [deadline_after(day + timedelta(minutes=minutes), by, BERLIN)]
    for _ in range(6):
        deadlines.append(deadline_after(deadlines[-1], by, BERLIN))
    days = [one.astimezone(BERLIN).toordinal() for one in deadlines]
    assert days == list(range(days[0], days[0] + 7))
