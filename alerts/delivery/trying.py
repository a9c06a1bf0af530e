"""Test messages. They are sent at once and only once, while the user waits for the outcome."""

import time
import uuid
from collections.abc import Sequence

from django.utils import timezone

from alerts.delivery import outlets
from alerts.delivery.attempts import attempt, note_failure, parcel_of
from alerts.delivery.notices import Notice, deliveries_of
from alerts.models import Channel, Delivery, DeliveryState
from headrace.core.errors import Conflict
from headrace.core.messages import Message
from headrace.denylist.models import deny_list
from headrace.spaces.access import Action, Actor
from jobs.models import Job

_WAIT_FOR_TURN_SECONDS = 4
_PATIENCE_SECONDS = 9  # under the wait for one silent server, so that there is only one such wait
_NOT_TRIED = Message("Not tried, because the messages before it took too long.")


def send_test(
    actor: Actor,
    channel: Channel,
    recipients: Sequence[str],
    subject: str,
    body: str,
    job: Job | None = None,
) -> list[Delivery]:
    actor.require(Action.DEVELOP)
    deliveries = deliveries_of(Notice(channel, uuid.uuid4().hex, subject, body, recipients, job))
    end = time.monotonic() + _PATIENCE_SECONDS
    for delivery in deliveries:
        delivery.is_test, delivery.space = True, actor.space
        if delivery.state == DeliveryState.FAILED:
            continue
        error = _send(channel, delivery) if time.monotonic() < end else _NOT_TRIED
        if error:
            note_failure(delivery, error)
            delivery.state = DeliveryState.FAILED
        else:
            delivery.state, delivery.sent_at = DeliveryState.SENT, timezone.now()
    return Delivery.objects.bulk_create(deliveries)


def _send(channel: Channel, delivery: Delivery) -> Message | None:
    gap = channel.outline.gap
    if gap:  # tests count towards a bot's rate too
        _wait_for_turn(channel)
    delivery.attempts = 1
    failure = attempt(channel, parcel_of([delivery]), deny_list())
    if gap:
        outlets.release(channel.outlet_id, max(gap, failure.quiet if failure else 0))
    return failure.message if failure else None


def _wait_for_turn(channel: Channel) -> None:
    end = time.monotonic() + _WAIT_FOR_TURN_SECONDS
    while not outlets.take(channel.outlet_id):
        if time.monotonic() > end:
            raise Conflict(
                Message("This bot is busy, or has reached its rate limit. Try again later.")
            )
        time.sleep(0.1)
