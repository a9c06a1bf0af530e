"""Changing the draft dependencies of a job or a flow."""

from collections.abc import Mapping, Sequence

from django.db.models import Q
from pydantic import Field

from headrace.core.errors import Conflict, Refused, inside
from headrace.core.messages import Message
from headrace.core.specs import Spec
from headrace.spaces.access import Action, Actor
from jobs import revisions, rights
from jobs.groups import Id
from jobs.models import Job
from scheduling.upstream.periods import RuleName
from workflows import members
from workflows.dependencies import cycles, reading
from workflows.dependencies.models import Dependency, Subject, end_of, row_of
from workflows.dependencies.network import PREVIOUS, SAME, Link
from workflows.locking import locked
from workflows.models import Flow

MAX_DEPENDENCIES = 500


class Dependant(Spec):
    """Give one of the two."""

    job: Id | None = None
    flow: Id | None = None


class NewDependencies(Dependant):
    upstream_jobs: list[Id] = Field(
        [], max_length=MAX_DEPENDENCIES, description="The job itself means its previous run."
    )
    upstream_flow: Id | None = Field(None, description="As a whole, unless jobs are given.")
    rule: RuleName | None = Field(None, description="The same period, if left out.")


class RuleChange(Spec):
    rule: RuleName


class NewEdge(Spec):
    upstream: Id
    job: Id
    rule: RuleName = SAME


def find(actor: Actor, job: int | None, flow: int | None, *, prefix: str = "") -> Subject:
    if (job is None) == (flow is None):
        raise Refused(Message("Give either a job or a flow."), at=f"{prefix}job")
    if job is not None:
        with inside(f"{prefix}job"):
            return _jobs(actor, [job])[0]
    found = actor.space.flows.filter(pk=flow or 0).first()
    if found is None:
        raise Refused(Message("This flow no longer exists."), at=f"{prefix}flow")
    return found


def add(actor: Actor, new: NewDependencies) -> list[Dependency]:
    actor.require(Action.DEVELOP)
    with locked(actor.space):
        owner = find(actor, new.job, new.flow)
        require_right(actor, owner)
        whole = None
        if new.upstream_flow:
            whole = find(actor, None, new.upstream_flow, prefix="upstream_")
        with inside("upstream_flow" if whole and not new.upstream_jobs else "upstream_jobs"):
            upstreams: Sequence[Subject] = _jobs(actor, new.upstream_jobs)
            if isinstance(whole, Flow):
                _require_members(whole, upstreams)
                upstreams = upstreams or [whole]
            if not upstreams:
                raise Refused(Message("Choose a job or a flow to depend on."))
            _require_new(owner, upstreams)
            rules = {one: checked_rule(owner, one, new.rule) for one in upstreams}
            return store(actor, owner, rules)


def change(
    actor: Actor, dependency: Dependency, rule: RuleName, *, on_canvas: bool = False
) -> None:
    actor.require(Action.DEVELOP)
    with locked(actor.space, dependency):
        _require_editable(actor, dependency, on_canvas)
        with inside("rule"):
            dependency.rule = checked_rule(dependency.owner, dependency.upstream, rule)
        dependency.save(update_fields=["rule"])


def remove(actor: Actor, dependency: Dependency, *, on_canvas: bool = False) -> None:
    actor.require(Action.DEVELOP)
    with locked(actor.space, dependency):
        _require_editable(actor, dependency, on_canvas)
        dependency.delete()


def connect(actor: Actor, flow: Flow, edge: NewEdge) -> Dependency:
    actor.require(Action.DEVELOP)
    with locked(actor.space, flow):
        if edge.job == edge.upstream:
            raise Refused(Message("An edge joins two different jobs."), at="upstream")
        job, upstream = _jobs(actor, [edge.job, edge.upstream])
        _require_members(flow, [job, upstream])
        require_right(actor, job)
        _require_new(job, [upstream])
        return store(actor, job, {upstream: edge.rule})[0]


def require_right(actor: Actor, owner: Subject) -> None:
    """A flow's dependencies hold all its jobs, so they take the right to each."""
    actor.require(Action.DEVELOP)
    if isinstance(owner, Job):
        rights.require(actor, Action.DEVELOP, owner)
        return
    operable = rights.operable(actor)
    for job in owner.jobs.defer("draft"):
        if not operable(job.pk):
            with revisions.naming(job):
                rights.require(actor, Action.DEVELOP, job)


def checked_rule(owner: Subject, upstream: Subject, rule: RuleName | None) -> RuleName:
    """Also refuses an upstream that the owner is part of, or that is part of the owner."""
    if owner == upstream:
        if isinstance(owner, Flow):
            raise Refused(Message("A flow cannot depend on itself."))
        if rule not in (None, PREVIOUS):
            raise Refused(Message("A job can depend only on its own previous run."))
        return PREVIOUS
    match owner, upstream:
        case Job() as job, Flow() as flow if members.flow_of(job) == flow:
            raise Refused(cycles.on_own_flow(job, flow))
        case Flow() as flow, Job() as job if members.flow_of(job) == flow:
            raise Refused(cycles.on_own_job(flow, job))
    return rule or SAME


def store(actor: Actor, owner: Subject, rules: Mapping[Subject, RuleName]) -> list[Dependency]:
    """Add drafts that have been checked one by one. The space is locked."""
    if reading.drafts_of(owner).count() + len(rules) > MAX_DEPENDENCIES:
        message = Message(
            "A job or a flow has at most %(limit)s dependencies.", limit=MAX_DEPENDENCIES
        )
        raise Refused(message)
    rows = Dependency.objects.bulk_create(
        row_of(actor.space, Link(end_of(owner), end_of(upstream), rule))
        for upstream, rule in rules.items()
    )
    if (
        isinstance(owner, Job)
        and _may_close_cycle(owner, rows)
        and (flow := members.flow_of(owner))
    ):
        cycles.require_none_on_canvas(flow.pk, [owner.pk])
    return rows


def _may_close_cycle(job: Job, new: Sequence[Dependency]) -> bool:
    """Spares a document with hundreds of jobs the reading of a whole canvas for each."""
    drafts = Dependency.objects.filter(submitted=False)
    upstreams = [row.upstream_job_id for row in new]
    return drafts.filter(job__in=upstreams).exists() and drafts.filter(upstream_job=job).exists()


def _jobs(actor: Actor, ids: Sequence[int]) -> list[Job]:
    jobs = actor.space.jobs.defer("draft").in_bulk(ids)
    if jobs.keys() != set(ids):
        raise Refused(Message("This job no longer exists."))
    return [jobs[pk] for pk in dict.fromkeys(ids)]


def _require_members(flow: Flow, jobs: Sequence[Subject]) -> None:
    held = set(flow.members.values_list("job", flat=True))
    for job in jobs:
        if job.pk not in held:
            raise Refused(Message("%(job)s is not in this flow.", job=job))


def _require_new(owner: Subject, upstreams: Sequence[Subject]) -> None:
    """A flow is depended on either as a whole or through some of its jobs."""
    drafts, ends = reading.drafts_of(owner), list(map(end_of, upstreams))
    jobs, flows = reading.ids_of(ends, "job"), reading.ids_of(ends, "flow")
    if same := drafts.filter(Q(upstream_job__in=jobs) | Q(upstream_flow__in=flows)).first():
        message = Message(
            "%(name)s already depends on %(upstream)s.", name=owner, upstream=same.upstream
        )
        raise Refused(message)
    if whole := drafts.filter(upstream_flow__members__job__in=jobs).first():
        message = Message(
            "%(name)s already depends on the whole of flow %(flow)s.",
            name=owner,
            flow=whole.upstream,
        )
        raise Refused(message)
    if part := drafts.filter(upstream_job__flow_member__flow__in=flows).first():
        message = Message(
            "%(name)s already depends on %(job)s in this flow. Choose further jobs of it.",
            name=owner,
            job=part.upstream,
        )
        raise Refused(message)


def _require_editable(actor: Actor, dependency: Dependency, on_canvas: bool) -> None:
    require_right(actor, dependency.owner)
    flow = members.flow_of(dependency.job) if dependency.job else None
    if not on_canvas and flow and reading.on_canvas(flow.pk).filter(pk=dependency.pk).exists():
        raise Conflict(Message("Change this on the canvas of flow %(flow)s.", flow=flow))
