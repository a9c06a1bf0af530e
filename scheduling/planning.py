"""Giving each planned time its run. A duty of the tick.

The runs, their planned times and the schedule's new position commit together, under the job's
lock. A scheduler that dies leaves the times due, and a second one skips what the first holds.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain, islice, pairwise
from typing import Any

from django.db import transaction
from django.db.models import Min
from django.db.models.functions import Coalesce
from django.utils import timezone

from headrace.core.errors import Conflict, HeadraceError
from headrace.core.messages import Message
from jobs import parameters, runs
from jobs.engine import holding, tick, transitions
from jobs.graphs import Graph
from jobs.models import Job, Kind, Revision, Run, State, Status
from jobs.models.runs import PLANNED_KINDS
from jobs.states import ACTIVE, UNFINISHED
from scheduling.models import PlannedTime, Schedule
from scheduling.specs import INSTANT

FROZEN = Message("The job was frozen.")
_OVERTAKEN = Message("The scheduler missed this time, and the job catches up only the latest.")
_PILED_UP = Message("An earlier run was unfinished, and the job ignores runs that pile up.")

_BATCH = 250
# A job that has much to catch up gets this many nodes' worth of runs in a tick.
_NODES_A_TURN = 200
# After an outage they all have, and a tick that outlasts a lease would pass for a dead one.
_NODES_A_BATCH = 1000
# After this long the tick's other duties get their turn, and the next tick goes on.
_BUDGET_SECONDS = 1


@dataclass(frozen=True)
class _Turn:
    """What one job's schedule has to do now."""

    schedule: Schedule
    graph: Graph
    runs: list[Run]
    due_at: datetime | None


def plan_due_runs(now: datetime | None = None) -> None:
    now, started = now or timezone.now(), time.monotonic()
    # The latest first, so that jobs that are catching up hold up none that is on time.
    due = Schedule.objects.filter(due_at__lte=now).order_by("-due_at")
    ids = list(due.values_list("pk", flat=True))
    for first in range(0, len(ids), _BATCH):
        _plan_sound_ones(ids[first : first + _BATCH], now)
        if time.monotonic() - started > _BUDGET_SECONDS:
            return


def take_over(run: Run, **_: Any) -> None:
    """Let a run that a user has taken up stand for its planned time. The job is locked."""
    if run.kind not in PLANNED_KINDS:
        return
    key: dict[str, Any] = {"job_id": run.job_id, "plan_time": run.plan_time}
    others = PlannedTime.objects.filter(**key).exclude(run=run)
    if busy := others.filter(run__state__in=UNFINISHED).first():
        message = Message("Run %(run)s is already repeating this planned time.", run=busy.run_id)
        raise Conflict(message)
    stand_for_their_times([run])


def stand_for_their_times(made: Sequence[Run]) -> None:
    """Call in the transaction that makes the runs, with their jobs locked."""
    PlannedTime.objects.bulk_create(
        [PlannedTime(job_id=run.job_id, plan_time=run.plan_time, run=run) for run in made],
        update_conflicts=True,
        unique_fields=["job", "plan_time"],
        update_fields=["run"],
    )
    holding.notice_changed(made)


def _plan_sound_ones(ids: list[int], now: datetime) -> None:
    """A batch that fails is halved, until only the schedule at fault is left out."""
    if len(ids) == 1:
        with tick.alone(f"schedule {ids[0]}"):
            _plan(ids, now)
        return
    try:
        _plan(ids, now)
    except Exception:
        _plan_sound_ones(ids[: len(ids) // 2], now)
        _plan_sound_ones(ids[len(ids) // 2 :], now)


@transaction.atomic
def _plan(ids: list[int], now: datetime) -> None:
    schedules = list(
        Schedule.objects.select_for_update(of=["self", "job"], no_key=True, skip_locked=True)
        .filter(pk__in=ids, due_at__lte=now)
        .select_related("job__space", "job__queue")
        .defer("job__draft")
    )
    turns = list(_turns(schedules, now))
    made = [(run, turn.graph) for turn in turns for run in turn.runs]
    transitions.create(made)
    PlannedTime.objects.bulk_create(
        PlannedTime(job_id=run.job_id, plan_time=run.plan_time, run=run) for run, _ in made
    )
    holding.notice_changed([run for run, _ in made])
    for due_at in {turn.due_at for turn in turns}:
        moved = [turn.schedule.pk for turn in turns if turn.due_at == due_at]
        Schedule.objects.filter(pk__in=moved).update(due_at=due_at)
    if expired := [turn.schedule.job_id for turn in turns if turn.due_at is None]:
        Job.objects.filter(pk__in=expired).update(status=Status.OFFLINE)


def _turns(schedules: list[Schedule], now: datetime) -> Iterator[_Turn]:
    if not schedules:
        return
    jobs = [schedule.job_id for schedule in schedules]
    latest = Revision.objects.filter(job__in=jobs).order_by("job_id", "-number").distinct("job_id")
    revisions = {revision.job_id: revision for revision in latest.select_related("snapshot")}
    unfinished = Run.objects.filter(job__in=jobs, state__in=ACTIVE, queue__isnull=False)
    unfinished = unfinished.exclude(kind=Kind.BACKFILL)  # or it would cost the job its own runs
    since = Min(Coalesce("released_at", "queued_at"))
    busy_since = dict(unfinished.order_by().values_list("job").annotate(since=since))
    # A time can come round again when the clock or the space's zone is changed.
    earliest = min(schedule.due_at or now for schedule in schedules)
    again = PlannedTime.objects.filter(job__in=jobs, plan_time__gte=earliest)
    taken = set(again.values_list("job", "plan_time"))
    nodes = min(_NODES_A_TURN, _NODES_A_BATCH // len(schedules))
    for schedule in schedules:
        job = schedule.job_id
        turn = _turn(schedule, revisions[job], busy_since.get(job), now, nodes)
        yield replace(turn, runs=[run for run in turn.runs if (job, run.plan_time) not in taken])


def _turn(
    schedule: Schedule, revision: Revision, busy_since: datetime | None, now: datetime, nodes: int
) -> _Turn:
    assert schedule.due_at is not None
    job, spec = schedule.job, schedule.parsed
    graph = Graph.from_json(revision.snapshot.content)
    times = spec.planned_after(schedule.due_at - INSTANT, job.space.zone)
    limit = max(1, nodes // len(graph.nodes))
    made: list[Run] = []
    for planned, following in islice(pairwise(chain(times, [None])), limit + 1):
        assert planned is not None
        if planned > now or len(made) == limit:
            return _Turn(schedule, graph, made, planned)
        run = _run_of(job, revision, graph, planned)
        if job.status == Status.FROZEN:
            _record(run, State.FROZEN, FROZEN)
        elif spec.catch_up == "latest" and following and following <= now:
            _record(run, State.IGNORED, _OVERTAKEN)
        # Judged as of the planned time, so that times caught up together do not ignore each other.
        elif spec.overlap == "ignore" and busy_since and busy_since <= planned:
            _record(run, State.IGNORED, _PILED_UP)
        made.append(run)
    end = spec.end(job.space.zone)
    return _Turn(schedule, graph, made, end if end and end > now else None)


def _run_of(job: Job, revision: Revision, graph: Graph, planned: datetime) -> Run:
    run = Run(
        space=job.space,
        job=job,
        kind=Kind.SCHEDULED,
        snapshot_id=revision.snapshot_id,
        revision=revision.number,
        plan_time=planned,
    )
    runs.follow_policy(run, job)
    try:
        run.params = parameters.texts(graph.params, planned.astimezone(job.space.zone))
    except HeadraceError as error:
        _record(run, State.FAILED, error.message)
    return run


def _record(run: Run, state: State, reason: Message) -> None:
    run.state, run.error = state, reason.to_json()
