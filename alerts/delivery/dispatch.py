"""The tick's part in sending: a thread for each outlet that has something due.

Threads, because senders only wait for servers. A pool of a few processes would be filled by as few
servers that hang.
"""

import logging
import threading
import time

from django.db import connection
from django.db.models.functions import Now

from alerts.delivery.sending import due_deliveries, send_next
from alerts.models import Outlet

MOST_SENDERS = 32
_TURN_SECONDS = 10  # then the outlet goes behind those that have waited longer

_senders: dict[str, threading.Thread] = {}

logger = logging.getLogger(__name__)


def start_senders() -> None:
    for key in [key for key, sender in _senders.items() if not sender.is_alive()]:
        del _senders[key]
    waiting = (
        Outlet.objects.filter(key__in=due_deliveries().values("channel__outlet"))
        .filter(free_at__lte=Now())
        .exclude(key__in=list(_senders))
        .order_by("free_at")
    )
    for key in waiting.values_list("key", flat=True)[: MOST_SENDERS - len(_senders)]:
        _senders[key] = threading.Thread(target=_take_turn, args=[key], daemon=True)
        _senders[key].start()


def _take_turn(outlet: str) -> None:
    end = time.monotonic() + _TURN_SECONDS
    try:
        while time.monotonic() < end and send_next(outlet):
            pass
    except Exception:
        logger.exception("A sender of alerts failed. What it held is sent after its lease.")
    finally:
        connection.close()
