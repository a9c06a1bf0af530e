"""Deleting old runs and logs, with all that they keep alive."""

from collections.abc import Iterable
from datetime import timedelta
from itertools import accumulate
from typing import Any

from django.db import transaction
from django.db.models import Count, DurationField, F, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.expressions import Combinable, CombinedExpression, ExpressionWrapper
from django.db.models.functions import Least, Now

from headrace.spaces.models import Space
from headrace.warehouse import gates
from jobs import signals
from jobs.models import Kind, LogLine, NodeRun, RejectedRow, Run, Snapshot

TRIALS_KEPT = timedelta(hours=12)
# The most that one tick deletes: runs, their nodes, and log lines or rejected rows.
_BATCH, _NODES, _ROWS = 100, 500, 5000


def forget_old_trials() -> None:
    old = Run.objects.filter(kind=Kind.TRIAL, finished_at__lt=Now() - TRIALS_KEPT)
    if ids := list(old.order_by().values_list("id", flat=True)[:_BATCH]):
        forget_runs(Run.objects.filter(pk__in=ids))


def trim_history() -> None:
    """Take a step in one space that has something past its time.

    A run loses its log first, so that deleting it is small work however long the log was.
    """
    spaces = Space.objects.annotate(
        logs_before=_days_ago(Least("keep_logs_days", "keep_runs_days")),  # of those that are set
        runs_before=_days_ago(F("keep_runs_days")),
    )

    def first_end(log_dropped: bool) -> Subquery:
        return Subquery(_by_age(OuterRef("pk"), log_dropped).values("finished_at")[:1])

    due = spaces.filter(Q(logs_before__gt=first_end(False)) | Q(runs_before__gt=first_end(True)))
    # At random, so that no space's backlog holds up another's.
    if space := due.order_by("?").first():
        _drop_logs(_by_age(space, False).filter(finished_at__lt=space.logs_before))
        if space.runs_before:
            _drop_runs(_by_age(space, True).filter(finished_at__lt=space.runs_before))


@transaction.atomic
def forget_runs(finished: QuerySet[Run]) -> None:
    signals.runs_forgetting.send(Run, runs=finished)
    forget_gates_of(NodeRun.objects.filter(run__in=finished))
    digests = set(finished.values_list("snapshot_id", flat=True))
    finished.only("id").delete()
    forget_snapshots(digests)


def forget_gates_of(nodes: QuerySet[NodeRun]) -> None:
    """Call in the transaction that goes on to delete the nodes."""
    keys = list(nodes.values_list("receipt_key", flat=True))
    transaction.on_commit(lambda: gates.forget_gates(keys), robust=True)


def forget_snapshots(digests: Iterable[str]) -> None:
    """Those of them that no run or revision has. A locked one is about to be given to one."""
    unlocked = Snapshot.objects.select_for_update(skip_locked=True).filter(pk__in=digests)
    held = list(unlocked.values_list("pk", flat=True))
    Snapshot.objects.filter(pk__in=held, runs=None, revisions=None).delete()


def _days_ago(days: Combinable) -> CombinedExpression:
    return Now() - ExpressionWrapper(days * Value(timedelta(days=1)), DurationField())


def _by_age(space: Space | OuterRef, log_dropped: bool) -> QuerySet[Run]:
    runs = Run.objects.filter(space=space, log_dropped=log_dropped).exclude(kind=Kind.TRIAL)
    return runs.order_by("finished_at")


@transaction.atomic
def _drop_logs(old: QuerySet[Run]) -> None:
    ids = _lock_batch(old)
    if _emptied(LogLine.objects.filter(run__in=ids)):
        Run.objects.filter(pk__in=ids).update(log_dropped=True)


@transaction.atomic
def _drop_runs(old: QuerySet[Run]) -> None:
    ids = _lock_batch(old)
    nodes = NodeRun.objects.filter(run__in=ids).order_by().values_list("run")
    sizes = dict(nodes.annotate(Count("pk")))
    nodes_before = accumulate((sizes.get(pk, 0) for pk in ids), initial=0)
    ids = [pk for pk, before in zip(ids, nodes_before, strict=False) if before < _NODES]
    if ids and _emptied(RejectedRow.objects.filter(node__run__in=ids)):
        forget_runs(Run.objects.filter(pk__in=ids))


def _lock_batch(runs: QuerySet[Run]) -> list[int]:
    """A locked run is being resumed, or another tick has it."""
    return list(runs.select_for_update(skip_locked=True).values_list("pk", flat=True)[:_BATCH])


def _emptied(rows: QuerySet[Any]) -> bool:
    """Delete some of the rows, and say whether that was all."""
    ids = list(rows.order_by().values_list("pk", flat=True)[:_ROWS])
    rows.model.objects.filter(pk__in=ids).delete()
    return len(ids) < _ROWS
