"""Every change of a run's, node's or attempt's state.

Each holds the run's row lock: two nodes that finish together would otherwise both think that the
other is still running, and their join would never start. Locks are taken in the order queue, job,
run, attempt, node.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.db.models.functions import Now
from django.utils import timezone

from headrace.core.errors import Conflict
from headrace.core.messages import Message
from headrace.spaces.models import User
from jobs.configs import of_node
from jobs.context import Level, NodeResult
from jobs.engine import retention, rules
from jobs.engine.wakeups import wake
from jobs.graphs import Graph
from jobs.models import Attempt, LogLine, NodeRun, RejectedRow, Run, Snapshot, Worker
from jobs.node_types import node_type_named
from jobs.states import PASSED, State

_AFRESH = {"state": State.WAITING, "retries_used": 0, "losses": 0}


@dataclass(frozen=True)
class Ending:
    """How an attempt ended. `result` is a `NodeResult` as its receipt holds it."""

    state: State
    result: dict[str, Any] | None = None
    error: Message | None = None
    line: int | None = None

    @classmethod
    def success(cls, result: NodeResult) -> "Ending":
        return cls(State.SUCCEEDED, asdict(result))


@contextmanager
def locked(run_id: int) -> Iterator[Run]:
    with transaction.atomic():
        yield Run.objects.select_for_update(no_key=True).get(pk=run_id)


def is_running(attempt: Attempt) -> bool:
    return Attempt.objects.filter(pk=attempt.pk, state=State.RUNNING).exists()


@transaction.atomic
def create(run: Run, graph: Graph) -> Run:
    """Store a new run as queued."""
    run.snapshot = Snapshot.of(graph)
    run.save()
    NodeRun.objects.bulk_create(NodeRun(run=run, key=n.key, name=n.name) for n in graph.in_order)
    return run


def start(run_id: int) -> None:
    """Start a run that has been given its slot, unless it was stopped meanwhile."""
    with locked(run_id) as run:
        if run.state != State.QUEUED:
            return
        run.state, run.waiting_for = State.RUNNING, None
        run.started_at = run.started_at or timezone.now()
        run.save(update_fields=["state", "waiting_for", "started_at"])
        _advance(run)


@transaction.atomic
def claim(worker: Worker, pid: int) -> Attempt | None:
    """Take the pool's oldest due attempt. It decides no join, so it needs no lock on the run."""
    attempt = (
        Attempt.objects.select_for_update(of=["self"], no_key=True, skip_locked=True)
        .select_related("node__run__space")
        .filter(state=State.QUEUED, pool=worker.pool, due_at__lte=Now())
        .order_by("due_at")
        .first()
    )
    if attempt is None:
        return None
    now = timezone.now()
    Attempt.objects.filter(pk=attempt.pk).update(
        state=State.RUNNING,
        worker=worker,
        host=worker.host,
        pid=pid,
        lease_until=Now() + settings.LEASE,
        started_at=now,
    )
    NodeRun.objects.filter(pk=attempt.node_id).update(
        state=State.RUNNING,
        attempt_count=attempt.number,
        started_at=now,
        finished_at=None,
        rows=None,
        expected=None,
        rejected=0,
        error=None,
        error_line=None,
    )
    if attempt.number > 1:
        RejectedRow.objects.filter(node=attempt.node_id).delete()
    return attempt


def finish(run: Run, attempt: Attempt, ending: Ending) -> None:
    """End an attempt of the locked run, unless it has been ended already."""
    now = timezone.now()
    error = ending.error.to_json() if ending.error else None
    running = Attempt.objects.filter(pk=attempt.pk, state=State.RUNNING)
    if not running.update(state=ending.state, error=error, finished_at=now):
        return
    node = attempt.node
    changes = {"error": error, "error_line": ending.line, "finished_at": now, "expected": None}
    if ending.result is not None:
        changes |= ending.result | {"state": State.SUCCEEDED}
    else:
        # The rows it had moved were rolled back.
        changes |= {"rows": None} | _after_failure(run, attempt, ending)
    NodeRun.objects.filter(pk=node.pk).update(**changes)
    _advance(run)


def stop(run_id: int, user: User) -> None:
    """Cancel what has not started, and ask what is running to stop."""
    with locked(run_id) as run:
        if run.finished:
            raise Conflict(Message("Run %(run)s has already finished.", run=run.pk))
        if run.stopping:
            return
        run.stop_requested_at = timezone.now()
        run.save(update_fields=["stop_requested_at"])
        log(run, Message("%(user)s stopped the run.", user=user), "warning")
        # This waits for any claim under way, so that its node is seen as running below.
        Attempt.objects.filter(node__in=run.nodes.all(), state=State.QUEUED).delete()
        run.nodes.filter(state__in=(State.WAITING, State.QUEUED)).update(state=State.CANCELLED)
        _advance(run)


def resume(run: Run, graph: Graph, user: User) -> None:
    """Queue the locked run again, on `graph`, keeping the nodes that succeeded."""
    if run.state not in (State.FAILED, State.CANCELLED):
        raise Conflict(Message("Only a run that failed or was cancelled can be resumed."))
    removed = run.nodes.exclude(key__in=graph.by_key)
    retention.forget_gates_of(removed)
    removed.delete()
    run.nodes.exclude(state=State.SUCCEEDED).update(**_AFRESH, error=None, error_line=None)
    NodeRun.objects.bulk_create(
        [NodeRun(run=run, key=node.key, name=node.name) for node in graph.in_order],
        update_conflicts=True,
        unique_fields=["run", "key"],
        update_fields=["name"],
    )
    replaced, run.snapshot = run.snapshot_id, Snapshot.of(graph)
    run.state, run.retries_used = State.QUEUED, 0
    run.error = run.finished_at = run.stop_requested_at = None
    run.save()
    retention.forget_snapshots([replaced])
    log(run, Message("%(user)s resumed the run.", user=user))


def log(run: Run, message: Message, level: Level = "info", node: str = "") -> None:
    """Add a line to the locked run's log."""
    LogLine.objects.create(run=run, node=node, level=level, message=message.to_json())


def _after_failure(run: Run, attempt: Attempt, ending: Ending) -> dict[str, Any]:
    node = attempt.node
    if run.stop_requested_at:
        return {"state": State.CANCELLED, "error": None, "error_line": None}
    assert ending.error is not None
    log(run, ending.error, "error", node.name)
    definition = run.graph.by_key[node.key]
    if (
        ending.state == State.LOST
        and node.losses < rules.MAX_LOSSES
        and node_type_named(definition.type).transactional
    ):
        log(run, Message("Nothing was committed. Trying again."), "warning", node.name)
        _enqueue(run, [(node.pk, attempt.number)])
        return {"state": State.QUEUED, "losses": F("losses") + 1}
    if node.retries_used < definition.retries:
        retry = node.retries_used + 1
        message = Message("Retry %(retry)s of %(limit)s.", retry=retry, limit=definition.retries)
        log(run, message, "warning", node.name)
        _enqueue(run, [(node.pk, attempt.number)], rules.pause_before(retry))
        return {"state": State.QUEUED, "retries_used": retry}
    return {"state": State.FAILED}


def _advance(run: Run, pause: timedelta = timedelta()) -> None:
    """Release the nodes whose wait is over, and end the run when none is left."""
    nodes = {
        node.key: node
        for node in run.nodes.values_list("id", "key", "state", "attempt_count", named=True)
    }
    states = {key: node.state for key, node in nodes.items()}
    changes = rules.released(run.graph, states)
    for state in set(changes.values()):
        moved = [nodes[key] for key in changes if changes[key] == state]
        NodeRun.objects.filter(pk__in=[node.id for node in moved]).update(state=state)
        if state == State.QUEUED:
            _enqueue(run, [(node.id, node.attempt_count) for node in moved], pause)
    outcome = rules.outcome(states | changes, stop_requested=run.stop_requested_at is not None)
    if outcome == State.FAILED and run.retries_used < run.graph.retries:
        _retry_job(run)
    elif outcome is not None:
        _end(run, outcome)


def _enqueue(run: Run, nodes: Iterable[tuple[int, int]], pause: timedelta = timedelta()) -> None:
    """Queue an attempt for each node, given as its id and the attempts it has had."""
    attempts = Attempt.objects.bulk_create(
        Attempt(node_id=node, number=made + 1, pool=run.pool, due_at=Now() + pause)
        for node, made in nodes
    )
    if not pause:
        wake(run.pool, len(attempts))


def _retry_job(run: Run) -> None:
    run.retries_used += 1
    run.save(update_fields=["retries_used"])
    message = Message(
        "Retry %(retry)s of %(limit)s of the job, for the nodes that did not succeed.",
        retry=run.retries_used,
        limit=run.graph.retries,
    )
    log(run, message, "warning")
    run.nodes.exclude(state__in=PASSED).update(**_AFRESH)
    _advance(run, rules.pause_before(run.retries_used))


def _end(run: Run, state: State) -> None:
    run.state, run.finished_at, run.waiting_for = state, timezone.now(), None
    if state == State.FAILED:
        node = run.nodes.filter(state=State.FAILED).earliest("finished_at")
        run.error = of_node(node.name, Message.from_json(node.error or {})).to_json()
    run.save(update_fields=["state", "finished_at", "waiting_for", "error"])
