"""Renaming many jobs by one rule."""

from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated

from pydantic import Field, StringConstraints

from headrace.core.errors import Conflict, HeadraceError, Refused
from headrace.core.messages import Message
from headrace.core.specs import parse
from headrace.spaces.access import Action, Actor
from jobs import drafts, rights
from jobs.models import Job
from workflows.bulk import outcomes
from workflows.bulk.outcomes import Change, Outcome, Result, Selection

Part = Annotated[str, StringConstraints(max_length=100)]


class Renaming(Selection):
    prefix: Part = ""
    suffix: Part = ""
    find: Part = Field("", description="Plain text. It is replaced wherever it occurs in a name.")
    replace: Part = ""

    def applied_to(self, name: str) -> str:
        replaced = name.replace(self.find, self.replace) if self.find else name
        return f"{self.prefix}{replaced}{self.suffix}".strip()


def preview(actor: Actor, renaming: Renaming) -> list[Outcome]:
    """What `rename` would do."""
    return _by_name(_planned(actor, renaming))


def rename(actor: Actor, renaming: Renaming) -> list[Outcome]:
    planned = _planned(actor, renaming)
    return _by_name([_carried_out(actor, one) for one in planned])


def in_turn(wanted: Mapping[str, str], taken: set[str]) -> list[str]:
    """Those of the names that can have the one they want, each after the job that gives it up."""
    waiting = defaultdict(list)
    for name, new in wanted.items():
        waiting[new].append(name)
    free = deque(new for new in waiting if new not in taken)
    order = []
    while free:
        order.append(waiting[free.popleft()][0])
        if order[-1] in waiting:
            free.append(order[-1])
    return order


def _planned(actor: Actor, renaming: Renaming) -> list[Outcome]:
    """In the order in which the jobs can be renamed."""
    names = outcomes.chosen(actor, Action.DEVELOP, renaming)
    if renaming.replace and not renaming.find:
        raise Refused(Message("Say which text is to be replaced."), at="find")
    jobs = {job.pk: job for job in actor.space.jobs.only("space", "name", "owner")}
    planned = [
        _wish(actor, jobs[pk], renaming) if pk in jobs else outcomes.missing(pk) for pk in names
    ]
    wishes = {one.name: one for one in planned if one.result == Result.CHANGED}
    wanted = {name: renaming.applied_to(name) for name in wishes}
    possible = [wishes.pop(name) for name in in_turn(wanted, {job.name for job in jobs.values()})]
    clashing = [
        replace(one, problems=[Message("Another job is named %(name)s.", name=wanted[name])])
        for name, one in wishes.items()
    ]
    return [*possible, *clashing, *(one for one in planned if one.result != Result.CHANGED)]


def _wish(actor: Actor, job: Job, renaming: Renaming) -> Outcome:
    new = renaming.applied_to(job.name)
    if new == job.name:
        return Outcome(job.pk, job.name)
    try:
        rights.require(actor, Action.DEVELOP, job)
        parse(drafts.Properties, {"name": new})
    except HeadraceError as error:
        return outcomes.refusal(job.pk, job.name, error)
    return Outcome(job.pk, job.name, Change(job.name, new))


def _carried_out(actor: Actor, planned: Outcome) -> Outcome:
    change = planned.change
    if change is None or planned.problems:
        return planned

    def step(job: Job) -> Change:
        if job.name != change.before:
            raise Conflict(Message("It has just been renamed to %(name)s.", name=job.name))
        drafts.change_job(actor, job, drafts.Properties(name=change.after), job.version)
        return change

    return outcomes.take(actor, Action.DEVELOP, planned.id, planned.name, step)


def _by_name(found: list[Outcome]) -> list[Outcome]:
    return sorted(found, key=lambda one: one.name)
