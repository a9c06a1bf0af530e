"""Choosing jobs, and taking each on its own, so that one refusal holds up no other."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Annotated

from django.db.models import Q
from django.http import Http404
from pydantic import Field

from headrace.core.errors import HeadraceError, Refused
from headrace.core.messages import Message
from headrace.core.specs import Spec
from headrace.spaces.access import Action, Actor
from jobs import catalogue, rights
from jobs.models import Job

MAX_JOBS = 1000

Ids = Annotated[list[Annotated[int, Field(ge=1, le=2**63 - 1)]], Field(max_length=MAX_JOBS)]


class Selection(Spec):
    jobs: Ids = []
    flows: Ids = Field([], description="Stands for all the jobs of these flows.")


class Result(StrEnum):
    CHANGED = "changed"
    UNCHANGED = "unchanged"
    REFUSED = "refused"


@dataclass(frozen=True)
class Change:
    """The setting in words, where it has any."""

    before: str = ""
    after: str = ""


@dataclass(frozen=True)
class Outcome:
    id: int
    name: str
    change: Change | None = None
    problems: list[Message] = field(default_factory=list)

    @property
    def result(self) -> Result:
        if self.problems:
            return Result.REFUSED
        return Result.CHANGED if self.change else Result.UNCHANGED


# Gives None if the job already was as it is wanted.
Step = Callable[[Job], Change | None]


def chosen(actor: Actor, action: Action, selection: Selection) -> dict[int, str]:
    """The names of the jobs by id, in their order. An id that is no job's here has an empty one."""
    actor.require(action)
    if not selection.jobs and not selection.flows:
        raise Refused(Message("Choose at least one job or flow."), at="jobs")
    flows = actor.space.flows.filter(pk__in=selection.flows).values_list("pk", flat=True)
    for missing in set(selection.flows) - set(flows):
        raise Refused(Message("There is no flow %(name)s.", name=missing), at="flows")
    wanted = Q(pk__in=selection.jobs) | Q(flow_member__flow__in=selection.flows)
    found = actor.space.jobs.filter(wanted).order_by("name").values_list("pk", "name")
    names = dict(found[: MAX_JOBS + 1])
    if len(names) > MAX_JOBS:
        raise Refused(Message("Choose at most %(limit)s jobs at a time.", limit=MAX_JOBS))
    return names | {pk: "" for pk in selection.jobs if pk not in names}


def take_each(
    actor: Actor,
    action: Action,
    names: dict[int, str],
    step: Step,
    order: Iterable[int] | None = None,
) -> list[Outcome]:
    """The outcomes are in the order of `names`, whatever order the jobs are taken in."""
    outcomes = {pk: take(actor, action, pk, names[pk], step) for pk in order or names}
    return [outcomes[pk] for pk in names]


def take(actor: Actor, action: Action, pk: int, name: str, step: Step) -> Outcome:
    """The job is read only now, or any edit since the first job was taken would be a conflict."""
    try:
        job = catalogue.jobs_of(actor).get(pk=pk)
        rights.require(actor, action, job)
        return Outcome(pk, name, step(job))
    except HeadraceError as error:
        return refusal(pk, name, error)
    except (Job.DoesNotExist, Http404):
        return missing(pk, name)


def refusal(pk: int, name: str, error: HeadraceError) -> Outcome:
    return Outcome(pk, name, problems=[problem.located() for problem in error.problems])


def missing(pk: int, name: str = "") -> Outcome:
    return Outcome(pk, name, problems=[Message("There is no job %(name)s.", name=name or pk)])
