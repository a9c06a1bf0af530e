"""Giving a queue's free slots to the runs that wait for one."""

from contextlib import suppress

from django.db import IntegrityError, transaction
from django.db.models import Case, QuerySet, When

from headrace.core.messages import Message
from jobs.engine import outages, reserves, transitions
from jobs.models import Kind, Priority, Queue, Run
from jobs.states import State


@transaction.atomic
def admit(queue_id: int) -> None:
    """The queries grow with the runs that are running, however many are queued."""
    outages.bound_this_transaction()
    queue = Queue.objects.select_for_update(no_key=True).get(pk=queue_id)
    queued = queue.runs.filter(state=State.QUEUED)
    if not queued.exists():
        return
    running = Run.objects.filter(state=State.RUNNING).exclude(kind=Kind.TRIAL)
    of_idle_jobs = queued.exclude(job__in=running.values("job"))
    free = max(0, queue.slots - queue.runs.filter(state=State.RUNNING).count())
    # A job's own runs keep their order, even if its priority was raised between them.
    backfill = reserves.backfills_last("kind")
    oldest_of_each = of_idle_jobs.order_by("job_id", backfill, "plan_time", "id").distinct("job_id")
    # A flow's hundreds of debug runs would otherwise all go before a run that falls due later.
    debug = Case(When(kind=Kind.DEBUG, then=1), default=0)
    best_first = queued.filter(pk__in=oldest_of_each.values("pk")).order_by(
        backfill, Priority.order("priority"), debug, "plan_time", "id"
    )
    candidates = list(best_first.values_list("pk", "kind")[: free + 1])
    for taken, (run_id, kind) in enumerate(candidates[:free]):
        if kind == Kind.BACKFILL and free - taken <= reserves.slots_kept(queue):
            reason = Message("Backfills leave the last slot of queue %(queue)s free.", queue=queue)
            _tell(of_idle_jobs, reason)
            break
        # A job that was moved has runs in two queues, and the other may have just started one.
        with suppress(IntegrityError):
            transitions.start(run_id, queue.pool)
    else:
        if len(candidates) > free:
            _tell(of_idle_jobs, Message("Every slot of queue %(queue)s is taken.", queue=queue))
    for job_id, run_id in running.filter(job__in=queued.values("job")).values_list("job", "id"):
        reason = Message("Run %(run)s of the same job is still running.", run=run_id)
        _tell(queued.filter(job=job_id), reason)


def _tell(waiting: QuerySet[Run], reason: Message) -> None:
    waiting.exclude(waiting_for=reason.to_json()).update(waiting_for=reason.to_json())
