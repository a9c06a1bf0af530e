"""Telling a form which runs a dependency's rule means."""

from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from headrace.core.messages import Message
from jobs.models import Job
from scheduling.models import Schedule
from scheduling.upstream import periods

SHOWN_TIMES = 31


@dataclass(frozen=True)
class Meaning:
    """For the job's run at `plan_time`. `times` are the first of the `count` that it waits for."""

    summary: Message
    plan_time: datetime
    times: tuple[datetime, ...] = ()
    count: int = 0
    last: datetime | None = None


def meaning(job: Job, upstream: Job, rule: str, now: datetime | None = None) -> Meaning:
    """What the job's next run would wait for."""
    now, zone = now or timezone.now(), job.space.zone
    specs = {one.job_id: one.parsed for one in Schedule.objects.filter(job__in=[job, upstream])}
    own, theirs = specs.get(job.pk), specs.get(upstream.pk)
    planned = next(own.planned_after(now, zone), now) if own else now
    if theirs is None:
        summary = Message("%(job)s has no schedule, so only a backfill of it counts.", job=upstream)
        return Meaning(summary, planned)

    def shown(instant: datetime) -> str:
        return f"{instant.astimezone(zone):%Y-%m-%d %H:%M}"

    if job.pk == upstream.pk:
        previous = periods.latest_before(theirs, planned, zone)
        summary = Message("Each run waits for the job's previous run, if there is one.")
        earlier = (previous,) if previous else ()
        return Meaning(summary, planned, earlier, len(earlier), previous)
    times = periods.match(rule, planned, own, theirs, zone).times
    if not times:
        summary = Message("The schedule of %(job)s is not valid in this period.", job=upstream)
    elif len(times) == 1:
        summary = Message(
            "The run at %(planned)s waits for the run of %(job)s at %(time)s.",
            planned=shown(planned),
            job=upstream,
            time=shown(times[0]),
        )
    else:
        summary = Message(
            "The run at %(planned)s waits for %(count)s runs of %(job)s, "
            "from %(first)s to %(last)s.",
            planned=shown(planned),
            count=len(times),
            job=upstream,
            first=shown(times[0]),
            last=shown(times[-1]),
        )
    return Meaning(summary, planned, times[:SHOWN_TIMES], len(times), max(times, default=None))
