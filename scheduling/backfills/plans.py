"""Turning a request into the jobs and planned times to run. It stores nothing."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from graphlib import TopologicalSorter
from itertools import islice

from django.utils import timezone

from headrace.core.errors import Conflict, HeadraceError, Refused
from headrace.core.messages import Message
from headrace.spaces.access import Action, Actor
from jobs import configs, parameters, rights
from jobs.graphs import Graph
from jobs.models import Job, Kind, Revision, Run, Status
from jobs.node_types import node_type_named
from scheduling.backfills import rounds, selection
from scheduling.backfills.models import Backfill
from scheduling.backfills.rounds import Network
from scheduling.backfills.selection import MAX_JOBS, BackfillSpec
from scheduling.models import Dependency, Schedule
from scheduling.specs import INSTANT
from scheduling.upstream import periods

MAX_RUNS = 100_000


@dataclass(frozen=True)
class Plan:
    """`backfill` is unsaved. `problems` says by job why it cannot take part."""

    backfill: Backfill
    network: Network
    jobs: dict[int, Job]
    left_out: list[Job]
    times: dict[int, list[datetime]]
    problems: dict[int, HeadraceError]
    origin: Run | None


def plan(actor: Actor, spec: BackfillSpec) -> Plan:
    actor.require(Action.OPERATE)
    zone, now = actor.space.zone, timezone.now()
    origin = selection.chosen_run(actor, spec) if spec.run else None
    if origin:
        name, chosen = origin.job.name, {origin.job_id}
        first = last = origin.plan_time.astimezone(zone).date()
    else:
        first, last = selection.days_of(actor, spec)
        name, chosen = selection.chosen_jobs(actor, spec)
    downstream = spec.downstream or origin is not None
    network = _network(actor, chosen, set(spec.leave_out), downstream=downstream)
    if origin:
        planned = _time_of(origin, network, now)
        times = _limited(rounds.following(network, origin.job_id, planned, now))
        days = [one.astimezone(zone).date() for own in times.values() for one in own]
        first, last = min(days, default=first), max(days, default=last)
    else:
        start, end = _midnight(actor, first), min(now, _midnight(actor, last + timedelta(days=1)))
        times = _limited((job, network.times(job, start, end)) for job in network.order)
    jobs = actor.space.jobs.defer("draft").in_bulk([*network.order, *spec.leave_out])
    problems, overwritten = _examined(actor, jobs, times)
    backfill = Backfill(
        space=actor.space,
        name=name,
        first_day=first,
        last_day=last,
        downstream=downstream,
        rerun_of=spec.run,
        at_once=1 if overwritten else spec.at_once,
        overwritten=sorted(overwritten),
        started_by=actor.user,
    )
    taking_part = {job: jobs.pop(job) for job in network.order}
    return Plan(backfill, network, taking_part, list(jobs.values()), times, problems, origin)


def latest_revisions(job_ids: Collection[int]) -> dict[int, tuple[Revision, Graph]]:
    latest = Revision.objects.filter(job__in=job_ids).order_by("job_id", "-number")
    return {
        revision.job_id: (revision, Graph.from_json(revision.snapshot.content))
        for revision in latest.distinct("job_id").select_related("snapshot")
    }


def values_for(actor: Actor, job: Job, graph: Graph, planned: datetime) -> dict[str, str]:
    """The parameters of a run, if the actor may have it. A date can name other tables."""
    rights.require(actor, Action.OPERATE, job)
    values = parameters.texts(graph.params, planned.astimezone(actor.space.zone))
    if rights.is_restricted(actor):
        usual = parameters.texts(graph.params, timezone.localtime(timezone=actor.space.zone))
        rights.require_overrides(actor, graph, usual, values)
    return values


def overwritten_by(actor: Actor, graph: Graph) -> set[str]:
    scopes = configs.scopes_of(actor, graph)
    return {
        table
        for node in configs.require_runnable(graph)
        for table in node_type_named(node.type).overwrites(configs.load(node), scopes[node.key])
    }


def _network(actor: Actor, chosen: set[int], left_out: set[int], *, downstream: bool) -> Network:
    links, dependants = defaultdict(list), defaultdict(set)
    rows = Dependency.objects.filter(job__space=actor.space).order_by("id")
    for job, upstream, rule in rows.values_list("job", "upstream", "rule"):
        if job != upstream:
            links[job].append((upstream, rule))
            dependants[upstream].add(job)
    jobs = edge = chosen - left_out
    while downstream and (edge := {j for one in edge for j in dependants[one]} - jobs - left_out):
        jobs = jobs | edge
    if len(jobs) > MAX_JOBS:
        message = Message(
            "That makes %(count)s jobs. A backfill has at most %(limit)s.",
            count=len(jobs),
            limit=MAX_JOBS,
        )
        raise Refused(message)
    inside = {job: [one for one, _ in links[job] if one in jobs] for job in sorted(jobs)}
    concerned = jobs.union(one for job in jobs for one, _ in links[job])
    specs = {one.job_id: one.parsed.timeless for one in Schedule.objects.filter(job__in=concerned)}
    return Network(list(TopologicalSorter(inside).static_order()), links, specs, actor.space.zone)


def _limited(found: Iterable[tuple[int, Iterable[datetime]]]) -> dict[int, list[datetime]]:
    times, room = {}, MAX_RUNS
    for job, own in found:
        times[job] = list(islice(own, room + 1))
        if (room := room - len(times[job])) < 0:
            message = Message(
                "That makes more than %(limit)s runs. Choose fewer dates or fewer jobs.",
                limit=f"{MAX_RUNS:,}",
            )
            raise Refused(message, at="first_day")
    return times


def _time_of(run: Run, network: Network, now: datetime) -> datetime:
    """A run by hand is for no planned time, so it stands for the nearest one of its date."""
    if run.kind != Kind.MANUAL:
        return run.plan_time
    start, end = periods.bounds("day", run.plan_time, network.zone)
    of_the_day = list(network.times(run.job_id, start, min(end, now)))
    passed = [one for one in of_the_day if one <= run.plan_time]
    if found := passed[-1:] or of_the_day[:1]:
        return found[0]
    before = min(run.plan_time + INSTANT, now)
    return periods.latest_before(network.spec(run.job_id), before, network.zone) or run.plan_time


def _examined(
    actor: Actor, jobs: dict[int, Job], times: dict[int, list[datetime]]
) -> tuple[dict[int, HeadraceError], set[str]]:
    problems, overwritten = {}, set()
    running = [job for job, own in times.items() if own]
    revisions = latest_revisions(running)
    for job in map(jobs.__getitem__, running):
        try:
            if job.pk not in revisions:
                raise Conflict(Message("%(job)s has never been submitted. Submit it.", job=job))
            if job.status == Status.FROZEN:
                raise Conflict(Message("%(job)s is frozen. Unfreeze it, or leave it out.", job=job))
            graph = revisions[job.pk][1]
            values_for(actor, job, graph, times[job.pk][0])
            overwritten |= overwritten_by(actor, graph)
        except HeadraceError as error:
            problems[job.pk] = error
    return problems, overwritten


def _midnight(actor: Actor, day: date) -> datetime:
    return datetime.combine(day, time(), actor.space.zone).astimezone(UTC)
