"""Submitting many jobs, and switching them online and offline, as their dependencies allow."""

from collections.abc import Callable
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from headrace.core.errors import HeadraceError
from headrace.spaces.access import Action, Actor
from jobs import revisions, rights
from jobs.models import Job, Status
from scheduling import schedules
from scheduling.upstream import graph
from workflows.bulk import outcomes
from workflows.bulk.outcomes import Change, Outcome, Result, Selection
from workflows.dependencies.models import Dependency


class Submitting(Selection, revisions.Submission):
    pass


class TakingOffline(Selection, schedules.GoingOffline):
    pass


def submit(actor: Actor, wanted: Submitting) -> list[Outcome]:
    def step(job: Job) -> Change | None:
        revision, new = revisions.submit(actor, job, wanted)
        return Change(after=str(revision.number)) if new else None

    names = outcomes.chosen(actor, Action.DEVELOP, wanted)
    return outcomes.take_each(actor, Action.DEVELOP, names, step, _upstream_first(names))


def go_online(actor: Actor, wanted: Submitting) -> list[Outcome]:
    step = _switching(Status.OFFLINE, lambda job: schedules.go_online(actor, job, wanted))
    names = outcomes.chosen(actor, Action.OPERATE, wanted)
    return outcomes.take_each(actor, Action.OPERATE, names, step, _upstream_first(names))


def freeze(actor: Actor, selection: Selection) -> list[Outcome]:
    step = _switching(Status.ONLINE, lambda job: schedules.freeze(actor, job))
    names = outcomes.chosen(actor, Action.OPERATE, selection)
    return outcomes.take_each(actor, Action.OPERATE, names, step)


def unfreeze(actor: Actor, selection: Selection) -> list[Outcome]:
    step = _switching(Status.FROZEN, lambda job: schedules.unfreeze(actor, job))
    names = outcomes.chosen(actor, Action.OPERATE, selection)
    return outcomes.take_each(actor, Action.OPERATE, names, step)


def go_offline(actor: Actor, wanted: TakingOffline) -> list[Outcome]:
    """Those that no remaining online job needs go together, as they may depend on each other."""
    names = outcomes.chosen(actor, Action.OPERATE, wanted)
    switched_on = actor.space.jobs.exclude(status=Status.OFFLINE)
    statuses = dict(switched_on.values_list("pk", "status"))
    leaving = set(filter(rights.operable(actor), statuses.keys() & names.keys()))
    staying = [pk for pk in statuses.keys() - leaving if statuses[pk] == Status.ONLINE]
    needed = graph.upstream_of(staying)

    def step(job: Job) -> Change | None:
        if job.pk not in leaving:
            return None
        if job.pk in needed:
            graph.require_unneeded(job, together=leaving)
        return Change(job.status, Status.OFFLINE)

    planned = outcomes.take_each(actor, Action.OPERATE, names, step)
    going = {one.id for one in planned if one.result == Result.CHANGED}
    try:
        schedules.go_offline_together(actor, list(switched_on.filter(pk__in=going)), wanted)
    except HeadraceError as error:  # a dependant has gone online meanwhile
        return [
            outcomes.refusal(one.id, one.name, error) if one.id in going else one for one in planned
        ]
    return planned


def _switching(applies_to: Status, switch: Callable[[Job], None]) -> outcomes.Step:
    def step(job: Job) -> Change | None:
        if job.status != applies_to:
            return None
        switch(job)
        return Change(applies_to, job.status)

    return step


def _upstream_first(names: dict[int, str]) -> list[int]:
    """Jobs on a cycle, or after one, come last. Submitting them then says what is wrong."""
    sorter: TopologicalSorter[int] = TopologicalSorter(dict.fromkeys(names, ()))
    drafted = Dependency.objects.filter(submitted=False, job__in=names, upstream_job__in=names)
    for job, upstream in drafted.values_list("job", "upstream_job"):
        if job != upstream:
            sorter.add(job, upstream)
    with suppress(CycleError):
        sorter.prepare()
    order: list[int] = []
    while ready := sorter.get_ready():
        order += ready
        sorter.done(*ready)
    return list(dict.fromkeys([*order, *names]))
