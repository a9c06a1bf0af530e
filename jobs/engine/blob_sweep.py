"""When the file store is swept, and how far back, given the attempts that may be using it."""

import logging
import threading
import time
from datetime import datetime, timedelta

from django.db import connections
from django.db.models import Min
from django.utils import timezone

from headrace.files.folders.sweep import sweep
from jobs.models import Attempt
from jobs.states import State

EVERY_SECONDS = 15 * 60
GRACE = timedelta(minutes=30)  # for uploads, downloads, and clocks that differ
_REST_FOR_WORK = 50  # a large store is swept less often

logger = logging.getLogger(__name__)

_due_at = 0.0


def sweep_file_store() -> None:
    """A duty of the tick, which must wait for neither a disk nor a network."""
    global _due_at
    if time.monotonic() >= _due_at:
        _due_at = time.monotonic() + EVERY_SECONDS
        if not any(thread.name == __name__ for thread in threading.enumerate()):
            threading.Thread(target=_sweep, name=__name__, daemon=True).start()


def horizon() -> datetime:
    now = timezone.now()
    running = Attempt.objects.filter(state=State.RUNNING)
    oldest: datetime | None = running.aggregate(oldest=Min("started_at"))["oldest"]
    return min(now, oldest or now) - GRACE


def _sweep() -> None:
    global _due_at
    began = time.monotonic()
    try:
        sweep(horizon())
        _due_at = began + max(EVERY_SECONDS, (time.monotonic() - began) * _REST_FOR_WORK)
    except Exception:
        logger.exception("The sweep of the file store failed")
    finally:
        connections.close_all()
