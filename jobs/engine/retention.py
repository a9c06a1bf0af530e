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
    keys = list(NodeRun.objects.filter(run__in=finished).values_list("receipt_key", flat=True))
    digests = set(finished.values_list("snapshot_id", flat=True))
    finished.only("id").delete()
    forget_snapshots(digests)
    transaction.on_commit(lambda: gates.forget_gates(keys), robust=True)


def forget_snapshots(digests: Iterable[str]) -> None:
    """Those of them that no run or revision has."""
    Snapshot.objects.filter(pk__in=digests, runs=None, revisions=None).delete()
