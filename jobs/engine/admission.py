"""Giving a queue's free slots to the runs that wait for one."""

from django.db import transaction

from headrace.core.messages import Message
from jobs.engine import transitions
from jobs.models import Kind, Queue, Run
from jobs.states import State

# The runs beyond these keep the reason they had, so one pass is bounded however long the queue is.
_BATCH = 500


@transaction.atomic
def admit(queue_id: int) -> None:
    queue = Queue.objects.select_for_update(no_key=True).get(pk=queue_id)
    queued = queue.runs.filter(state=State.QUEUED).order_by("id")
    candidates = list(queued.values_list("id", "job_id", "waiting_for")[:_BATCH])
    if not candidates:
        return
    free = queue.slots - queue.runs.filter(state=State.RUNNING).count()
    running = dict(
        Run.objects.filter(state=State.RUNNING, job__in={job for _, job, _ in candidates})
        .exclude(kind=Kind.TRIAL)
        .values_list("job_id", "id")
    )
    for run_id, job_id, shown in candidates:
        if job_id in running:
            reason = Message("Run %(run)s of the same job is still running.", run=running[job_id])
        elif free <= 0:
            reason = Message("Every slot of queue %(queue)s is taken.", queue=queue)
        else:
            if transitions.start(run_id):
                running[job_id] = run_id
                free -= 1
            continue
        if reason.to_json() != shown:
            queued.filter(pk=run_id).update(waiting_for=reason.to_json())
