"""Every change of a run's, node's or attempt's state.

Each holds the run's row lock: two nodes that finish together would otherwise both think that the
other is still running, and their join would never start. Locks are taken in the order queue, job,
run, attempt, node.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.db.models.functions import Now
from django.utils import timezone

from headrace.core.errors import Conflict
from headrace.core.messages import Message
from headrace.spaces.models import User
from jobs import signals
from jobs.configs import of_node
from jobs.context import Level
from jobs.engine import losses, outages, reserves, retention, rules
from jobs.engine.wakeups import wake
from jobs.graphs import COMPARISON, Graph
from jobs.models import (
    Attempt,
    LogLine,
    NodeRun,
    Priority,
    RejectedRow,
    Run,
    Snapshot,
    Wait,
    Worker,
)
from jobs.states import PASSED, UNSUCCESSFUL, State

_AFRESH = {"state": State.WAITING, "retries_used": 0, "losses": 0}

# Higher apps add their own. Each gives the waits of runs that are about to be made or resumed.
holders: list[Callable[[Sequence[Run]], Iterable[Wait]]] = []


@dataclass(frozen=True)
class Ending:
    """How an attempt ended. `result` is a `NodeResult` as its receipt holds it."""

    state: State
    result: dict[str, Any] | None = None
    error: Message | None = None
    line: int | None = None


@contextmanager
def locked(run_id: int) -> Iterator[Run]:
    with transaction.atomic():
        outages.bound_this_transaction()
        yield Run.objects.select_for_update(no_key=True).get(pk=run_id)


def is_running(attempt: Attempt) -> bool:
    return Attempt.objects.filter(pk=attempt.pk, state=State.RUNNING).exists()


@transaction.atomic
def create(
    new: Sequence[tuple[Run, Graph]], waits: Iterable[Wait] = (), *, ask_holders: bool = True
) -> None:
    """Store runs whose snapshots exist. One with a finished state is a record, and has no nodes.

    One that is given a wait, here or by a holder, is `waiting` and not `queued`.
    """
    outages.bound_this_transaction()  # the caller has locked their jobs
    waits = [wait for wait in waits if not wait.run.finished]
    if ask_holders:
        waits += _waits_of([run for run, _ in new if not run.finished])
    held = _hold(waits)
    for run, _ in new:
        if run.finished:
            run.finished_at = run.created_at
        elif run.state == State.QUEUED:
            run.deadline = _after(run.queued_at, run.max_wait_minutes)
    runs = Run.objects.bulk_create(run for run, _ in new)
    NodeRun.objects.bulk_create(
        NodeRun(run=run, key=node.key, name=node.name)
        for run, graph in new
        if not run.finished
        for node in graph.in_order
    )
    if records := [run for run in runs if run.finished]:
        signals.runs_ended.send(Run, runs=records)
    _store(waits, held)


def queue(runs: Sequence[Run]) -> None:
    """Queue locked runs whose last wait has gone. Their longest wait counts from now."""
    now = timezone.now()
    for run in runs:
        run.state = State.QUEUED
    for minutes in {run.max_wait_minutes for run in runs}:
        alike = [run.pk for run in runs if run.max_wait_minutes == minutes]
        Run.objects.filter(pk__in=alike).update(
            state=State.QUEUED, waiting_for=None, released_at=now, deadline=_after(now, minutes)
        )


def why_held(waits: Sequence[Wait]) -> dict[str, Any]:
    """The reason that most needs attention, as it is stored."""
    first = Message.from_json(max(waits, key=lambda wait: wait.stuck).reason)
    if len(waits) > 1:
        first = Message("%(reason)s Other waits: %(count)s.", reason=first, count=len(waits) - 1)
    return first.to_json()


def start(run_id: int, pool: str | None = None) -> None:
    """Start a run that has been given its slot, unless it was stopped meanwhile.

    `pool` is its queue's, which may have changed while the run was being made.
    """
    with locked(run_id) as run:
        if run.state != State.QUEUED:
            return
        run.state, run.waiting_for, run.pool = State.RUNNING, None, pool or run.pool
        run.started_at = run.started_at or timezone.now()
        run.deadline = _after(timezone.now(), run.timeout_minutes)
        run.save(update_fields=["state", "waiting_for", "pool", "started_at", "deadline"])
        _advance(run)


@transaction.atomic
def claim(worker: Worker, pid: int) -> Attempt | None:
    """Take the pool's best due attempt. It decides no join, so it needs no lock on the run."""
    due = (
        Attempt.objects.select_for_update(of=["self"], no_key=True, skip_locked=True)
        .select_related("node__run__space", "node__run__run_as")
        .filter(state=State.QUEUED, pool=worker.pool, due_at__lte=Now())
        .order_by(
            reserves.backfills_last("node__run__kind"),
            Priority.order("node__run__priority"),
            "due_at",
        )
    )
    attempt = reserves.first_allowed(due, worker.pool)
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
    if ending.result is not None:
        signals.node_succeeded.send(Run, run=run, key=node.key, rows=ending.result["rows"])
    _advance(run)


def stop(run_id: int, user: User) -> None:
    """Cancel what has not started, and ask what is running to stop."""
    with locked(run_id) as run:
        if run.finished:
            raise Conflict(Message("Run %(run)s has already finished.", run=run.pk))
        if not run.stopping:
            _request_stop(run, Message("%(user)s stopped the run.", user=user))


def expire(run_id: int) -> None:
    """Stop a run that is past its deadline."""
    with locked(run_id) as run:
        if run.deadline is None or run.deadline > timezone.now():
            return  # it has started or ended meanwhile
        run.out_of_time = run.state == State.RUNNING
        if run.out_of_time:
            reason = Message(
                "It ran longer than its timeout of %(minutes)s min.", minutes=run.timeout_minutes
            )
        else:
            reason = Message(
                "It was still queued after its longest wait of %(minutes)s min. %(reason)s",
                minutes=run.max_wait_minutes,
                reason=Message.from_json(run.waiting_for) if run.waiting_for else "",
            )
        run.error = reason.to_json()
        _request_stop(run, reason)


def freeze(run_id: int, reason: Message) -> None:
    """Take a run out of its queue, or end its waits, unless it has started."""
    with locked(run_id) as run:
        if run.state in (State.WAITING, State.QUEUED):
            run.error = reason.to_json()
            run.nodes.exclude(state__in=PASSED).update(state=State.CANCELLED)
            _end(run, State.FROZEN)


def withdraw(run_id: int, reason: Message) -> bool:
    """Cancel a run that is still waiting, and say whether it has ended."""
    with locked(run_id) as run:
        if run.state == State.WAITING:
            run.error = reason.to_json()
            _request_stop(run, reason)
        return run.finished


def mark_succeeded(run: Run, user: User) -> None:
    """The nodes of the locked run keep their states, which show what really happened."""
    if run.state not in UNSUCCESSFUL:
        raise Conflict(Message("Only a run that ended without success can be marked as succeeded."))
    run.state, run.error = State.SUCCEEDED, None
    run.save(update_fields=["state", "error"])
    log(run, Message("%(user)s marked the run as succeeded.", user=user), "warning")
    signals.runs_ended.send(Run, runs=[run])


def resume(run: Run, graph: Graph, user: User) -> None:
    """Queue the locked run again, on `graph`, keeping the nodes that succeeded."""
    if run.state not in UNSUCCESSFUL:
        raise Conflict(Message("Only a run that ended without success can be resumed."))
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
    run.state, run.retries_used, run.out_of_time = State.QUEUED, 0, False
    run.queued_at, run.log_dropped = timezone.now(), False
    run.deadline = _after(run.queued_at, run.max_wait_minutes)
    run.error = run.finished_at = run.stop_requested_at = run.released_at = None
    waits = _waits_of([run])
    held = _hold(waits)
    run.save()
    _store(waits, held)
    retention.forget_snapshots([replaced])
    log(run, Message("%(user)s resumed the run.", user=user))


def log(run: Run, message: Message, level: Level = "info", node: str = "") -> None:
    """Add a line to the locked run's log."""
    LogLine.objects.create(run=run, node=node, level=level, message=message.to_json())


def _waits_of(runs: Sequence[Run]) -> list[Wait]:
    return [wait for holder in holders for wait in holder(runs)]


def _hold(waits: Sequence[Wait]) -> list[Run]:
    by_run = defaultdict(list)
    for wait in waits:
        by_run[id(wait.run)].append(wait)  # an unsaved run cannot be hashed
    for own in by_run.values():
        run = own[0].run
        run.state, run.deadline, run.waiting_for = State.WAITING, None, why_held(own)
    return [own[0].run for own in by_run.values()]


def _store(waits: Sequence[Wait], held: Sequence[Run]) -> None:
    if held:
        Wait.objects.bulk_create(waits)
        signals.runs_held.send(Run, runs=held)


def _after(moment: datetime, minutes: int | None) -> datetime | None:
    return moment + timedelta(minutes=minutes) if minutes else None


def _request_stop(run: Run, reason: Message) -> None:
    run.stop_requested_at, run.deadline = timezone.now(), None
    run.save(update_fields=["stop_requested_at", "deadline", "out_of_time", "error"])
    log(run, reason, "warning")
    # This waits for any claim under way, so that its node is seen as running below.
    Attempt.objects.filter(node__in=run.nodes.all(), state=State.QUEUED).delete()
    run.nodes.filter(state__in=(State.WAITING, State.QUEUED)).update(state=State.CANCELLED)
    _advance(run)


def _after_failure(run: Run, attempt: Attempt, ending: Ending) -> dict[str, Any]:
    node = attempt.node
    if run.stopped_as:
        return {"state": run.stopped_as, "error": None, "error_line": None}
    assert ending.error is not None
    log(run, ending.error, "error", node.name)
    definition = run.graph.by_key.get(node.key, COMPARISON)
    lost = ending.state == State.LOST and node.losses < rules.MAX_LOSSES
    if lost and (message := losses.why_repeatable(definition)):
        log(run, message, "warning", node.name)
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
    found = run.nodes.values_list("id", "key", "state", "attempt_count", "closed", named=True)
    nodes = {node.key: node for node in found}
    states = {key: node.state for key, node in nodes.items()}
    closed = {(key, following) for key, node in nodes.items() for following in node.closed}
    changes = rules.released(run.graph, states, closed)
    for state in set(changes.values()):
        moved = [nodes[key] for key in changes if changes[key] == state]
        NodeRun.objects.filter(pk__in=[node.id for node in moved]).update(state=state)
        if state == State.QUEUED:
            _enqueue(run, [(node.id, node.attempt_count) for node in moved], pause)
    outcome = rules.outcome(states | changes, run.stopped_as)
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
    if run.state == State.WAITING:
        run.waits.all().delete()
    run.state, run.finished_at = state, timezone.now()
    run.waiting_for = run.deadline = None
    if state == State.SUCCEEDED:
        run.error = None  # its last node committed just as its time ran out
    elif state == State.FAILED:
        node = run.nodes.filter(state=State.FAILED).earliest("finished_at")
        error = Message.from_json(node.error or {})
        run.error = (error if node.key == COMPARISON.key else of_node(node.name, error)).to_json()
    run.save(update_fields=["state", "finished_at", "waiting_for", "deadline", "error"])
    signals.runs_ended.send(Run, runs=[run])
