"""What a user asks a backfill for, and the jobs and the run that this names."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import Annotated

from django.utils import timezone
from pydantic import Field

from headrace.core.errors import Conflict, Refused
from headrace.core.messages import Message
from headrace.core.specs import Spec
from headrace.spaces.access import Actor
from jobs.models import Kind, Run
from jobs.parameters import Date
from jobs.runs import visible_runs

MAX_DAYS = 3660
MAX_JOBS = 2000
MAX_AT_ONCE = 32
_FIRST_DAY = date(1970, 1, 1)

Id = Annotated[int, Field(ge=1, le=10**18)]
Ids = Annotated[list[Id], Field(max_length=MAX_JOBS)]

# Set by the app of flows. For the ids of flows, each one's name with the ids of its jobs.
flow_finders: list[Callable[[Actor, Sequence[int]], dict[str, list[int]]]] = []


class BackfillSpec(Spec):
    """Either jobs and flows with a range of dates, or a run."""

    jobs: Ids = []
    flows: Ids = []
    first_day: Date | None = Field(None, description="A planned date, in the space's zone.")
    last_day: Date | None = Field(None, description="It is included.")
    downstream: bool = Field(False, description="Also every job that depends on them.")
    at_once: int = Field(1, ge=1, le=MAX_AT_ONCE, description="How many dates go at a time.")
    run: Id | None = Field(None, description="To run again with everything downstream of it.")
    leave_out: Ids = Field([], description="Jobs not to run, nor what only they lead to.")


def days_of(actor: Actor, spec: BackfillSpec) -> tuple[date, date]:
    first, last = spec.first_day, spec.last_day
    if first is None or last is None:
        raise Refused(Message("This is required."), at="last_day" if first else "first_day")
    today = timezone.localdate(timezone=actor.space.zone)
    if last < first:
        message = Message(
            "The last date, %(last)s, is before the first, %(first)s.", first=first, last=last
        )
        raise Refused(message, at="last_day")
    if last > today:
        message = Message(
            "%(last)s is in the future. A backfill ends today, %(today)s, at the latest.",
            last=last,
            today=today,
        )
        raise Refused(message, at="last_day")
    if (days := (last - first).days + 1) > MAX_DAYS:
        message = Message(
            "The range has %(days)s days. A backfill covers at most %(limit)s.",
            days=days,
            limit=MAX_DAYS,
        )
        raise Refused(message, at="first_day")
    if first < _FIRST_DAY:
        raise Refused(Message("This must be at least %(limit)s.", limit=_FIRST_DAY), at="first_day")
    return first, last


def chosen_jobs(actor: Actor, spec: BackfillSpec) -> tuple[str, set[int]]:
    """What to call the backfill, and the ids of the jobs that it starts from."""
    names = dict(actor.space.jobs.filter(pk__in=spec.jobs).values_list("pk", "name"))
    if missing := set(spec.jobs) - names.keys():
        raise Refused(Message("This space has no job %(id)s.", id=min(missing)), at="jobs")
    flows = {name: ids for find in flow_finders for name, ids in find(actor, spec.flows).items()}
    if not (ids := set(names).union(*flows.values())):
        raise Refused(Message("Choose a job, or a flow that has jobs."))
    return ", ".join([*sorted(flows), *sorted(names.values())])[:255], ids


def chosen_run(actor: Actor, spec: BackfillSpec) -> Run:
    if spec.jobs or spec.flows or spec.first_day or spec.last_day:
        raise Refused(Message("Give either a run, or jobs with their dates."), at="run")
    run = visible_runs(actor).filter(pk=spec.run or 0).select_related("job").first()
    if run is None:
        raise Refused(Message("This space has no run %(id)s.", id=spec.run), at="run")
    if run.kind == Kind.DEBUG:
        raise Conflict(Message("A debug run has nothing downstream. Debug the flow again."))
    if not run.finished:
        raise Conflict(Message("Run %(run)s has not finished yet.", run=run.pk))
    return run
