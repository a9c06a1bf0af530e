"""Telling a pool that there is work. A message that is lost or repeated does no harm."""

import logging

from django.db import transaction
from kombu.exceptions import OperationalError

from headrace.celery import app

WORK_TASK = "headrace.work"
TICK_TASK = "headrace.tick"

logger = logging.getLogger(__name__)


def prepare_to_wake() -> None:
    """Call before forking, or each process loads Celery's modules for its first message."""
    with app.connection_for_write() as connection:
        _ = connection.transport, app.amqp.router, app.backend


def wake(pool: str, processes: int) -> None:
    transaction.on_commit(lambda: _send(pool, processes))


def _send(pool: str, processes: int) -> None:
    try:
        with app.producer_or_acquire() as producer:
            producer.connection.ensure_connection(max_retries=0)
            for _ in range(processes):
                app.send_task(WORK_TASK, queue=pool, producer=producer, ignore_result=True)
    except OperationalError as error:
        logger.warning("The broker is not reachable, so the tick will wake %s: %s", pool, error)
