"""The delivery log."""

from datetime import timedelta

import django_filters
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from alerts.delivery.attempts import note_failure
from alerts.models import Channel, Delivery, DeliveryState
from headrace.core.errors import Conflict
from headrace.core.messages import Message
from headrace.spaces.access import Action, Actor

KEPT = timedelta(days=90)
_BATCH = 500


class DeliveryFilter(django_filters.FilterSet):  # type: ignore[misc]
    channel = django_filters.NumberFilter(min_value=1, max_value=10**18)
    job = django_filters.NumberFilter(min_value=1, max_value=10**18)
    run = django_filters.NumberFilter(min_value=1, max_value=10**18)
    state = django_filters.ChoiceFilter(choices=DeliveryState.choices)


def visible_deliveries(actor: Actor) -> QuerySet[Delivery]:
    actor.require(Action.VIEW)
    return Delivery.objects.filter(space=actor.space).select_related("job").defer("job__draft")


def obstacle_to_retry(delivery: Delivery) -> Message | None:
    if delivery.state not in (DeliveryState.FAILED, DeliveryState.RETRYING):
        return Message("Only a message that could not be sent can be tried again.")
    if delivery.is_test:
        return Message("A test is not tried again. Send a new one.")
    if delivery.channel is None:
        return Message("Channel %(name)s has been deleted.", name=delivery.channel_name)
    if not delivery.recipients and delivery.channel.recipients.need == "required":
        return Message("None of the recipients has an address on this channel.")
    return None


@transaction.atomic
def retry(actor: Actor, delivery: Delivery) -> Delivery:
    actor.require(Action.OPERATE)
    row = visible_deliveries(actor).filter(pk=delivery.pk)
    if obstacle := obstacle_to_retry(row.select_for_update(of=["self"]).get()):
        raise Conflict(obstacle)
    row.update(state=DeliveryState.QUEUED, due_at=Now())
    return row.get()


def abandon_unsent(channel: Channel) -> None:
    """Call in the transaction that deletes the channel."""
    unsent = list(channel.deliveries.filter(due_at__isnull=False).select_for_update())
    for delivery in unsent:
        note_failure(delivery, Message("Channel %(name)s has been deleted.", name=channel.name))
        delivery.state, delivery.due_at = DeliveryState.FAILED, None
    Delivery.objects.bulk_update(unsent, ["failures", "state", "due_at"], batch_size=_BATCH)


def forget_old_deliveries() -> None:
    old = Delivery.objects.filter(created_at__lt=Now() - KEPT).order_by("created_at")
    if ids := list(old.values_list("pk", flat=True)[:_BATCH]):
        Delivery.objects.filter(pk__in=ids).delete()
