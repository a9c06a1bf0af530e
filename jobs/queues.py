"""Changing and deleting queues. They belong to no space, so only a superuser gets here."""

from django.db import transaction

from headrace.core.errors import Conflict, Refused
from headrace.core.messages import Message
from headrace.core.specs import Name, Spec, parse
from headrace.spaces import permissions
from headrace.spaces.models import Space
from headrace.spaces.uniqueness import unique
from jobs import rights
from jobs.models import Queue
from jobs.models.machinery import SYSTEM_POOL, TRIALS_POOL
from jobs.states import UNFINISHED

_NAMED_JOBS = 10


class _Named(Spec):
    name: Name


@transaction.atomic
def save_queue(queue: Queue) -> None:
    parse(_Named, {"name": queue.name})
    stored = Queue.objects.select_for_update(no_key=True).filter(pk=queue.pk).first()
    if queue.pool in (SYSTEM_POOL, TRIALS_POOL) and (stored is None or stored.pool != queue.pool):
        message = Message("Pool %(pool)s is kept for Headrace's own work.", pool=queue.pool)
        raise Refused(message, at="pool")
    with unique(Message("Another queue is named %(name)s.", name=queue.name)):
        queue.save()
    if stored:
        for space in Space.objects.all():
            permissions.rename(space, rights.QUEUE.key, stored.name, queue.name)


def obstacle_to_deleting(queue: Queue) -> Message | None:
    if queue.name == Queue.DEFAULT:
        return Message("New jobs are put in the default queue, so it cannot be deleted.")
    used_by = queue.jobs.order_by("space__name", "name").values_list("space__name", "name")
    if names := [f"{space} › {job}" for space, job in used_by[: _NAMED_JOBS + 1]]:
        shown = [*names[:_NAMED_JOBS], "…"] if len(names) > _NAMED_JOBS else names
        return Message(
            "Queue %(name)s cannot be deleted while jobs use it: %(jobs)s.",
            name=queue.name,
            jobs=", ".join(shown),
        )
    if queue.runs.filter(state__in=UNFINISHED).exists():
        return Message("Queue %(name)s still has runs that have not ended.", name=queue.name)
    return None


@transaction.atomic
def delete_queue(queue: Queue) -> None:
    """Its finished runs stay."""
    Queue.objects.select_for_update().filter(pk=queue.pk).first()
    if obstacle := obstacle_to_deleting(queue):
        raise Conflict(obstacle)
    queue.runs.update(queue=None)
    queue.delete()
