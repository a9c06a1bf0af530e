"""Starting, stopping and repeating runs."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from pydantic import Field

from headrace.core.errors import Conflict, Refused, inside
from headrace.core.messages import Message
from headrace.core.specs import Spec
from headrace.spaces.access import Action, Actor
from jobs import configs, drafts, parameters
from jobs.engine import admission, transitions
from jobs.graphs import Graph, Node, no_such_node
from jobs.models import Job, Kind, Run
from jobs.models.machinery import TRIALS_POOL
from jobs.states import UNFINISHED


class RunRequest(parameters.When):
    params: parameters.Parameters = Field({}, description="Values to use instead of the job's.")


class TrialRequest(RunRequest):
    node: UUID
    config: dict[str, Any] | None = Field(None, description="To try instead of the saved one.")
    full: bool = Field(False, description="All rows instead of a sample, where the type offers it.")


class Repetition(Spec):
    as_it_was: bool = Field(False, description="Leave out what has been mended since.")


def visible_runs(actor: Actor) -> QuerySet[Run]:
    return actor.space.runs.exclude(kind=Kind.TRIAL)


def runs_and_own_trials(actor: Actor) -> QuerySet[Run]:
    """A trial shows data as its user may see it, so it is theirs alone."""
    return actor.space.runs.filter(~Q(kind=Kind.TRIAL) | Q(started_by=actor.user))


def run_now(actor: Actor, job: Job, request: RunRequest) -> Run:
    actor.require(Action.OPERATE)
    _require_known(request.params, job.graph)
    return _queue(actor, job, job.graph, _planned(actor, request), request.params)


def try_node(actor: Actor, job: Job, request: TrialRequest) -> Run:
    """A trial runs as whoever asks for it, so that trying a job gains nobody its user's rights."""
    actor.require(Action.DEVELOP)
    saved = job.graph.by_key.get(str(request.node))
    if saved is None:
        raise Refused(no_such_node(str(request.node)), at="node")
    _require_known(request.params, job.graph)
    node = Node(saved.key, saved.name, saved.type, saved.config, saved.config_version)
    with inside("config"):
        scope = configs.scope_of(actor, {**job.graph.params, **request.params})
        node = configs.configured(node, request.config, saved, scope)
    graph = replace(job.graph, nodes=(node,), retries=0)
    run = Run(kind=Kind.TRIAL, pool=TRIALS_POOL, run_as=actor.user, full_trial=request.full)
    with transaction.atomic():
        _create(run, actor, job, graph, _planned(actor, request), request.params)
        transitions.start(run.pk)
    return run


def rerun(actor: Actor, run: Run, how: Repetition) -> Run:
    """A new run of every node, for the same planned time."""
    graph = _graph_to_repeat(actor, run, how)
    return _queue(actor, run.job, graph, run.plan_time, run.overrides)


def resume(actor: Actor, run: Run, how: Repetition) -> None:
    graph = _graph_to_repeat(actor, run, how)
    configs.require_runnable(graph)
    with drafts.locked(run.job) as job, transitions.locked(run.pk) as current:
        current.params = _values(actor, graph, run.plan_time, run.overrides)
        current.run_as, current.queue, current.pool = job.run_as, job.queue, job.queue.pool
        transitions.resume(current, graph, actor.user)
    admission.admit(job.queue_id)


def stop(actor: Actor, run: Run) -> None:
    actor.require(Action.OPERATE)
    transitions.stop(run.pk, actor.user)
    if run.queue_id:
        admission.admit(run.queue_id)


def stop_all(actor: Actor, job: Job) -> list[int]:
    """Newest first, or the end of one run would start the next."""
    actor.require(Action.OPERATE)
    stopped = []
    for run in visible_runs(actor).filter(job=job, state__in=UNFINISHED).order_by("-id"):
        with suppress(Conflict):  # it has finished by itself meanwhile
            stop(actor, run)
            stopped.append(run.pk)
    return stopped


def _graph_to_repeat(actor: Actor, run: Run, how: Repetition) -> Graph:
    actor.require(Action.OPERATE)
    if run.kind == Kind.TRIAL:
        raise Conflict(Message("A trial cannot be repeated. Start a new one."))
    if not run.finished:
        raise Conflict(Message("Run %(run)s has not finished yet.", run=run.pk))
    return run.graph if how.as_it_was else run.job.graph


def _queue(
    actor: Actor, job: Job, graph: Graph, plan_time: datetime, overrides: Mapping[str, str]
) -> Run:
    run = Run(kind=Kind.MANUAL, queue=job.queue, pool=job.queue.pool, run_as=job.run_as)
    _create(run, actor, job, graph, plan_time, overrides)
    admission.admit(job.queue_id)
    return run


def _create(
    run: Run,
    actor: Actor,
    job: Job,
    graph: Graph,
    plan_time: datetime,
    overrides: Mapping[str, str],
) -> None:
    configs.require_runnable(graph)
    run.space, run.job, run.started_by = actor.space, job, actor.user
    run.plan_time, run.overrides = plan_time, dict(overrides)
    run.params = _values(actor, graph, plan_time, overrides)
    with drafts.locked(job):  # against its deletion
        transitions.create(run, graph)


def _planned(actor: Actor, when: parameters.When) -> datetime:
    return when.planned(timezone.now(), actor.space.zone)


def _values(
    actor: Actor, graph: Graph, plan_time: datetime, overrides: Mapping[str, str]
) -> dict[str, str]:
    sources = {name: overrides.get(name, source) for name, source in graph.params.items()}
    return parameters.texts(sources, plan_time.astimezone(actor.space.zone))


def _require_known(overrides: Mapping[str, str], graph: Graph) -> None:
    for name in overrides:
        if name not in graph.params:
            message = Message("This job has no parameter %(name)s.", name=name)
            raise Refused(message, at=("params", name))
