"""Which jobs a flow holds, and where they lie on its canvas."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from django.http import Http404
from pydantic import Field

from headrace.core.errors import Conflict, HeadraceError, Refused, inside
from headrace.core.messages import Message
from headrace.core.specs import Description, Name, Spec
from headrace.spaces.access import Action, Actor
from jobs import catalogue, drafts, revisions, rights
from jobs.drafts import Coordinate, Tags
from jobs.groups import Id
from jobs.models import Job, Priority
from workflows import parameters, signals
from workflows.grid import Grid
from workflows.locking import locked
from workflows.models import Flow, Member

MAX_JOBS = 500


Point = tuple[int, int]


class Move(NamedTuple):
    jobs: list[Job]
    source: Flow | None
    target: Flow | None


class Spot(Spec):
    """Without both, a free spot is chosen."""

    x: Coordinate | None = None
    y: Coordinate | None = None

    @property
    def point(self) -> Point | None:
        return None if self.x is None or self.y is None else (self.x, self.y)


class NewFlowJob(Spot):
    name: Name
    type: str = Field(description="Of its one node.")
    config: dict[str, Any] | None = Field(None, description="Of its one node.")
    description: Description | None = None
    tags: Tags | None = None
    owner: str | None = None
    queue: str | None = None
    priority: Priority | None = None


class Leaving(Spec):
    jobs: list[Id] = Field(min_length=1, max_length=MAX_JOBS)


class Joining(Leaving, Spot):
    pass


class Position(Spec):
    job: Id
    x: Coordinate
    y: Coordinate
    was: tuple[Coordinate, Coordinate] | None = Field(
        None, description="Where you saw it. If someone has moved it since: 409."
    )


class Layout(Spec):
    positions: list[Position] = Field(max_length=MAX_JOBS)


def flow_of(job: Job) -> Flow | None:
    return Flow.objects.filter(members__job=job).first()


def create_job(actor: Actor, flow: Flow, new: NewFlowJob) -> Job:
    """A job of one node, which has the job's name."""
    actor.require(Action.DEVELOP)
    given = new.model_dump(exclude={"x", "y", "type", "config"}, exclude_none=True)
    node = drafts.NodeSpec(name=new.name, type=new.type, config=new.config)
    with locked(actor.space, flow):
        job = drafts.create_job(actor, drafts.NewJob(name=new.name))
        [job] = move(actor, [job], flow, new.point)
        try:
            whole = drafts.Properties(**given, nodes=[node])
            return drafts.change_job(actor, job, whole, job.version)
        except HeadraceError as error:
            error.problems = [
                replace(one, place=one.place[2:]) if one.place[:1] == ("nodes",) else one
                for one in error.problems
            ]
            raise


def add_jobs(actor: Actor, flow: Flow, joining: Joining) -> list[Job]:
    """From no flow, or from another."""
    actor.require(Action.DEVELOP)
    with locked(actor.space, flow):
        return move(actor, _find(actor, joining.jobs), flow, joining.point)


def remove_jobs(actor: Actor, flow: Flow, leaving: Leaving) -> list[Job]:
    """They stay in the space, as single jobs."""
    actor.require(Action.DEVELOP)
    with locked(actor.space, flow):
        jobs = _find(actor, leaving.jobs)
        held = set(flow.members.values_list("job", flat=True))
        for job in jobs:
            if job.pk not in held:
                raise Conflict(Message("%(job)s is not in this flow.", job=job), at="jobs")
        return move(actor, jobs, None)


def move(
    actor: Actor, jobs: Sequence[Job], target: Flow | None, at: Point | None = None
) -> list[Job]:
    """The space is locked. Gives those that were elsewhere, as they are now."""
    moves = place(actor, jobs, target, at)
    announce(actor, moves)
    return [job for one in moves for job in one.jobs]


def announce(actor: Actor, moves: Iterable[Move]) -> None:
    for one in moves:
        signals.jobs_moved.send(Flow, actor=actor, **one._asdict())


def place(
    actor: Actor, jobs: Sequence[Job], target: Flow | None, at: Point | None = None
) -> list[Move]:
    """Half of a move. The caller announces it before the transaction ends."""
    ids = [job.pk for job in jobs]
    found = Member.objects.filter(job__in=ids).select_related("flow")
    sources = {member.job_id: member.flow for member in found}
    ids = [pk for pk in ids if sources.get(pk) != target]
    rows = catalogue.jobs_of(actor).filter(pk__in=ids).order_by("pk")
    moved = list(rows.select_for_update(no_key=True, of=["self"]))
    if len(moved) < len(set(ids)):
        raise Http404
    if target and target.members.count() + len(moved) > MAX_JOBS:
        raise Refused(Message("A flow holds at most %(limit)s jobs.", limit=MAX_JOBS))
    by_source = defaultdict(list)
    for job in moved:
        with revisions.naming(job):
            rights.require(actor, Action.DEVELOP, job)
        parameters.hand_down(actor, job, target.params if target else {})
        by_source[sources.get(job.pk)].append(job)
    Member.objects.filter(job__in=ids).delete()
    if target and moved:
        spots = zip(moved, _spots(target, at), strict=False)
        Member.objects.bulk_create(Member(job=job, flow=target, x=x, y=y) for job, (x, y) in spots)
    return [Move(together, source, target) for source, together in by_source.items()]


def save_layout(actor: Actor, flow: Flow, layout: Layout) -> None:
    """People may move different jobs at once, but none undoes another's move unawares."""
    actor.require(Action.DEVELOP)
    with locked(actor.space, flow):
        wanted = {position.job: position for position in layout.positions}
        members = list(flow.members.filter(job__in=wanted))
        if len(members) < len(wanted):
            raise Conflict(Message("A job has left this flow since you opened it."))
        for member in members:
            position, now = wanted[member.job_id], (member.x, member.y)
            if position.was and now not in (position.was, (position.x, position.y)):
                message = Message(
                    "Someone has moved %(job)s since you opened this flow. Nothing was saved.",
                    job=member.job,
                )
                raise Conflict(message)
            member.x, member.y = position.x, position.y
        Member.objects.bulk_create(
            members, update_conflicts=True, unique_fields=["job"], update_fields=["x", "y"]
        )


def _find(actor: Actor, ids: list[int]) -> list[Job]:
    jobs = actor.space.jobs.defer("draft").in_bulk(ids)
    for index, pk in enumerate(ids):
        if pk not in jobs:
            with inside("jobs", index):
                raise Refused(Message("This job no longer exists."))
    return list(jobs.values())


def _spots(flow: Flow, first: Point | None) -> Iterator[Point]:
    """After the one given, free cells of the grid."""
    grid = Grid([*flow.members.values_list("x", "y"), *([first] if first else [])])
    if first:
        yield first
    while True:
        yield grid.take_below([])
