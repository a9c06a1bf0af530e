"""One attempt at sending, and what is kept of a failure."""

import logging
import re
from collections.abc import Iterable, Sequence
from urllib.parse import urlsplit

from django.utils import timezone

from alerts.models import Channel, Delivery
from alerts.transports import network
from alerts.transports.base import Parcel, Undelivered
from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from headrace.core.network import Denied, DenyList

_FAILURES_KEPT = 20
_LONGEST_QUOTE = 300
_SHORTEST_TOKEN = 8

logger = logging.getLogger(__name__)


def parcel_of(deliveries: Sequence[Delivery]) -> Parcel:
    """Several deliveries make one message, with their texts one after another."""
    first, *others = deliveries
    body = "\n\n".join([first.body, *(f"{one.subject}\n{one.body}" for one in others)])
    facts = {
        "test": first.is_test,
        "trigger": first.trigger or None,
        "space": first.space.key,
        "job": first.job.name if first.job else None,
        "run": first.run_id,
    }
    return Parcel(first.key, first.subject, body, first.recipients, facts)


def attempt(channel: Channel, parcel: Parcel, deny_list: DenyList) -> Undelivered | None:
    """Send `parcel`, or give the reason why not."""
    try:
        secrets, transport = channel.secrets(), channel.transport()
    except HeadraceError as error:
        return Undelivered(error.message)
    try:
        with network.obeying(deny_list):
            transport.send(parcel)
    except Denied as denial:
        return Undelivered(denial.message)
    except Undelivered as failure:
        message = failure.message.edited(lambda quote: _without(secrets.values(), quote))
        return Undelivered(message, retry=failure.retry, quiet=failure.quiet)
    except Exception as error:
        # Its own words and traceback are left out, since they may hold the address.
        kind = type(error).__name__
        logger.error("Channel %s failed with %s", channel.pk, kind)
        return Undelivered(Message("Sending failed unexpectedly: %(kind)s", kind=kind), retry=True)
    return None


def note_failure(delivery: Delivery, error: Message) -> None:
    failure = {"at": timezone.now().isoformat(), "error": error.to_json()}
    delivery.failures = [*delivery.failures, failure][-_FAILURES_KEPT:]


def _without(secrets: Iterable[str], quote: str) -> str:
    """A server may repeat what it was sent, or only the token within an address."""
    for secret in secrets:
        hidden = [secret]
        if secret.startswith(("http://", "https://")):
            parts = urlsplit(secret)
            words = re.split(r"[/&]", f"{parts.path}&{parts.query}")
            tokens = (word.split("=", 1)[-1] for word in words)
            hidden += [token for token in tokens if len(token) >= _SHORTEST_TOKEN]
        for text in hidden:
            quote = quote.replace(text, "***")
    return quote[:_LONGEST_QUOTE]
