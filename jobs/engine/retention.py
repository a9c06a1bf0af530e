"""Deleting runs, with all that they keep alive."""

from collections.abc import Iterable
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from headrace.warehouse import gates
from jobs.models import Kind, NodeRun, Run, Snapshot

TRIALS_KEPT = timedelta(hours=12)
_BATCH = 100


def forget_old_trials() -> None:
    old = Run.objects.filter(kind=Kind.TRIAL, finished_at__lt=Now() - TRIALS_KEPT)
    if ids := list(old.order_by().values_list("id", flat=True)[:_BATCH]):
        forget_runs(Run.objects.filter(pk__in=ids))


@transaction.atomic
def forget_runs(finished: QuerySet[Run]) -> None:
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
