"""A job's schedule in the YAML document."""

from typing import Any

from headrace.core.specs import parse
from headrace.spaces.access import Actor
from jobs.documents import Part
from jobs.models import Job
from scheduling import schedules
from scheduling.models import Schedule
from scheduling.specs import ScheduleSpec


def _apply(actor: Actor, job: Job, data: Any) -> None:
    if data is None:
        schedules.remove_schedule(actor, job)
    else:
        schedules.set_schedule(actor, job, parse(ScheduleSpec, data))


def _export(actor: Actor) -> dict[int, Any]:
    return {
        schedule.job_id: schedule.parsed.model_dump(mode="json", exclude_defaults=True)
        for schedule in Schedule.objects.filter(job__space=actor.space)
    }


PART = Part("schedule", _apply, _export)
