"""Sending what is due at one outlet. A delivery counts as sent only once the service says so."""

from datetime import timedelta

from django.db import connection, transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from alerts.delivery import outlets
from alerts.delivery.attempts import attempt, note_failure, parcel_of
from alerts.models import Channel, Delivery, DeliveryState
from alerts.transports.base import Undelivered
from headrace.core.messages import Message
from headrace.denylist.models import deny_list

PAUSES = [timedelta(seconds=seconds) for seconds in (10, 30, 60, 300, 900, 1800, 3600)]
MOST_ATTEMPTS = len(PAUSES) + 1
_MOST_MERGED = 20


def due_deliveries() -> QuerySet[Delivery]:
    return Delivery.objects.filter(due_at__lte=Now())


def send_next(outlet: str) -> bool:
    """Send one message. False if the outlet is taken or resting, or nothing is due."""
    with transaction.atomic():
        if not outlets.take(outlet):
            return False
        batch = _claim(outlet)
        if not batch:
            outlets.release(outlet)
            return False
    channel, parcel = batch[0].channel, parcel_of(batch)
    assert channel is not None
    denied = deny_list()
    connection.close()  # servers that hang must not use up the database's connections
    failure = attempt(channel, parcel, denied)
    with transaction.atomic():
        outlets.release(outlet, max(channel.outline.gap, failure.quiet if failure else 0))
        for delivery in batch:
            _record(delivery, failure)
    return True


def _claim(outlet: str) -> list[Delivery]:
    due = (
        due_deliveries()
        .select_for_update(skip_locked=True, of=["self"])
        .select_related("channel", "space", "job")
        .defer("job__draft")
        .order_by("due_at", "pk")
    )
    first = due.filter(channel__outlet=outlet).first()
    if first is None or first.channel is None:
        return []
    batch = [first]
    if first.channel.outline.gap:
        alike = due.filter(channel=first.channel, recipients=first.recipients).exclude(pk=first.pk)
        _fill(batch, first.channel, alike[: _MOST_MERGED - 1])
    return [delivery for delivery in batch if _begin(delivery)]


def _fill(batch: list[Delivery], channel: Channel, waiting: QuerySet[Delivery]) -> None:
    """Where the rate is limited, a burst goes out in as few messages as hold it whole."""
    for delivery in waiting:
        if not channel.outline.can_merge(parcel_of([*batch, delivery])):
            return
        batch.append(delivery)


def _begin(delivery: Delivery) -> bool:
    interrupted = delivery.state == DeliveryState.SENDING
    if interrupted:
        note_failure(delivery, Message("The worker stopped while sending. It may have arrived."))
    if interrupted and delivery.attempts >= MOST_ATTEMPTS:
        delivery.state, delivery.due_at = DeliveryState.FAILED, None
    else:
        delivery.state, delivery.due_at = DeliveryState.SENDING, Now() + outlets.LEASE
        delivery.attempts += 1
    delivery.save(update_fields=["state", "due_at", "attempts", "failures"])
    return delivery.state == DeliveryState.SENDING


def _record(delivery: Delivery, failure: Undelivered | None) -> None:
    row = Delivery.objects.filter(pk=delivery.pk)
    if failure is None:
        row.update(state=DeliveryState.SENT, due_at=None, sent_at=Now())
        return
    note_failure(delivery, failure.message)
    # Past its lease, another sender may have taken it over.
    ours = row.filter(state=DeliveryState.SENDING, attempts=delivery.attempts)
    if failure.retry and delivery.attempts < MOST_ATTEMPTS:
        pause = max(PAUSES[delivery.attempts - 1], timedelta(seconds=failure.quiet))
        ours.update(state=DeliveryState.RETRYING, due_at=Now() + pause, failures=delivery.failures)
    else:
        ours.update(state=DeliveryState.FAILED, due_at=None, failures=delivery.failures)
