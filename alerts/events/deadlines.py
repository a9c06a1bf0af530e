"""Rules that want a job done by a time of day.

Each deadline judges the last planned time since the deadline before it. A job's runs go one after
another, so when that one is done, all are.
"""

from collections import deque
from datetime import UTC, date, datetime, time, timedelta
from itertools import takewhile
from typing import Any
from zoneinfo import ZoneInfo

from django.db import transaction
from django.db.models import OuterRef, Subquery
from django.utils import timezone

from alerts.events import records
from alerts.models import Event, Rule
from headrace.core.messages import Message
from headrace.spaces.models import Space
from jobs.engine.tick import alone
from jobs.models import Run
from jobs.states import State, Status
from scheduling.models import PlannedTime, Schedule
from scheduling.specs import INSTANT

_BATCH = 250
_DAY = timedelta(days=1)


def deadline_after(instant: datetime, by: str, zone: ZoneInfo) -> datetime:
    return min(one for one in _deadlines_around(instant, by, zone) if one > instant)


def notice_missed_deadlines() -> None:
    """One deadline of each rule, so that several days of an outage are told one after another."""
    due = Rule.objects.filter(next_deadline__lte=timezone.now()).order_by("next_deadline")
    if not due.exists():
        return
    planned = PlannedTime.objects.filter(
        job=OuterRef("job"), plan_time__lt=OuterRef("next_deadline")
    ).order_by("-plan_time")
    with transaction.atomic():
        # One statement reads the schedule and the planned times, which another tick moves together.
        rules = list(
            due.select_for_update(of=["self"], no_key=True, skip_locked=True)
            .select_related("job__space", "job__schedule")
            .defer("job__draft")
            .annotate(last_run=Subquery(planned.values("run")[:1]))[:_BATCH]
        )
        runs = Run.objects.in_bulk({rule.last_run for rule in rules})
        events = []
        for rule in rules:
            deadline, rule.next_deadline = rule.next_deadline, timezone.now() + _DAY
            with alone(f"alert rule {rule.pk}"):
                assert deadline is not None
                rule.next_deadline = deadline_after(deadline, rule.by, rule.job.space.zone)
                if event := _missed(rule, deadline, runs.get(rule.last_run)):
                    events.append(event)
        records.store(events)
        Rule.objects.bulk_update(rules, ["next_deadline"])


def follow_zone(space: Space, **_: Any) -> None:
    now = timezone.now()
    coming = Rule.objects.filter(job__space=space, next_deadline__gt=now)
    for by in set(coming.values_list("by", flat=True)):
        coming.filter(by=by).update(next_deadline=deadline_after(now, by, space.zone))


def _missed(rule: Rule, deadline: datetime, run: Run | None) -> Event | None:
    job = rule.job
    since = max(
        one for one in _deadlines_around(deadline, rule.by, job.space.zone) if one < deadline
    )
    if job.status == Status.ONLINE and (owed := _last_owed(job.schedule, since, deadline)):
        reason = Message("The scheduler had not made its run.")
        return records.about(rule, Run(plan_time=owed, state=""), reason, deadline)
    if run is None or run.plan_time < since or run.state == State.FROZEN:
        return None
    if run.state == State.SUCCEEDED and run.finished_at and run.finished_at <= deadline:
        return None
    if run.state == State.CANCELLED and job.status != Status.ONLINE:
        return None  # it was stopped along with its job
    return records.about(rule, run, records.standing(rule, run), deadline)


def _last_owed(schedule: Schedule, since: datetime, deadline: datetime) -> datetime | None:
    """The last planned time between the two for which the scheduler has yet to make a run."""
    if schedule.due_at is None or schedule.due_at >= deadline:
        return None
    start = max(since, schedule.due_at) - INSTANT
    times = schedule.parsed.planned_after(start, schedule.job.space.zone)
    return next(iter(deque(takewhile(lambda one: one < deadline, times), maxlen=1)), None)


def _deadlines_around(instant: datetime, by: str, zone: ZoneInfo) -> list[datetime]:
    today = instant.astimezone(zone).date()
    return [_on(today + days * _DAY, by, zone) for days in range(-2, 3)]


def _on(day: date, by: str, zone: ZoneInfo) -> datetime:
    # A time that daylight saving repeats counts the first time; one it skips moves with the clock.
    return datetime.combine(day, time.fromisoformat(by), zone).astimezone(UTC)
