"""Turning what is to be told into deliveries."""

import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db.models.functions import Now

from alerts.delivery.attempts import note_failure
from alerts.models import Channel, Delivery, DeliveryState
from headrace.core.messages import Message, storable
from jobs.models import Job, Run


@dataclass(frozen=True)
class Notice:
    """`event` names what happened. A channel tells each recipient of it once."""

    channel: Channel
    event: str
    subject: str
    body: str
    recipients: Sequence[str] = ()
    job: Job | None = None
    run: Run | None = None
    trigger: str = ""


def enqueue(notices: Iterable[Notice]) -> None:
    deliveries = [delivery for notice in notices for delivery in deliveries_of(notice)]
    for delivery in deliveries:
        if delivery.state == DeliveryState.QUEUED:
            delivery.due_at = Now()
    Delivery.objects.bulk_create(deliveries, batch_size=500, ignore_conflicts=True)


def deliveries_of(notice: Notice) -> list[Delivery]:
    if groups := notice.channel.outline.split(list(dict.fromkeys(notice.recipients))):
        return [_delivery(notice, group) for group in groups]
    # The log must show an alert that reached nobody.
    delivery = _delivery(notice, [])
    note_failure(delivery, Message("None of the recipients has an address on this channel."))
    delivery.state = DeliveryState.FAILED
    return [delivery]


def _delivery(notice: Notice, recipients: list[str]) -> Delivery:
    channel = notice.channel
    person = "" if channel.outline.mentions else ",".join(recipients)
    # The time of creation keeps apart the keys of two installations that share a receiver.
    origin = f"{channel.pk} {channel.created_at and channel.created_at.timestamp()}"
    return Delivery(
        space_id=channel.space_id,
        channel_id=channel.pk,
        channel_name=channel.name,
        key=uuid.uuid5(uuid.NAMESPACE_OID, f"{origin} {notice.event} {person}"),
        job=notice.job,
        run=notice.run,
        trigger=notice.trigger,
        recipients=recipients,
        subject=storable(notice.subject),
        body=storable(notice.body),
    )
