"""What backfills leave free, so that they never hold up a run that is due now."""

from django.db import connection
from django.db.models import Case, QuerySet, Sum, When

from jobs.models import Attempt, Kind, Queue, Run, Worker
from jobs.states import State

_LOCK = 0x6261636B


def backfills_last(field: str) -> Case:
    return Case(When(**{field: Kind.BACKFILL}, then=1), default=0)


def slots_kept(queue: Queue) -> int:
    return 1 if queue.slots > 1 else 0


def is_down_to_its_last(pool: str) -> bool:
    """Whether a pool of several processes has no more than one free."""
    workers = Worker.present().filter(pool=pool)
    processes = workers.aggregate(total=Sum("processes"))["total"] or 0
    busy = Attempt.objects.filter(state=State.RUNNING, pool=pool, worker__in=workers)
    return processes > 1 and processes - busy.count() <= 1


def first_allowed(due: QuerySet[Attempt], pool: str) -> Attempt | None:
    """A backfill run gets the last process only if another run of its job is queued behind it."""
    attempt = due.first()
    if attempt is None or attempt.node.run.kind != Kind.BACKFILL or _may_take_a_process(pool):
        return attempt
    behind = Run.objects.filter(state=State.QUEUED).exclude(kind=Kind.BACKFILL)
    return due.filter(node__run__job__in=behind.values("job")).first()


def _may_take_a_process(pool: str) -> bool:
    """Call in the claim's transaction. Two claims at once would each count the other as free."""
    with connection.cursor() as cursor:
        cursor.execute("select pg_advisory_xact_lock(%s, hashtext(%s))", [_LOCK, pool])
    return not is_down_to_its_last(pool)
