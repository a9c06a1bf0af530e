"""Looking after partitioned tables: retention, and rows that their writer had to leave loose."""

import logging
import threading
import time

from django.db import connections, transaction
from django.db.models import QuerySet

from headrace.core.errors import Conflict
from headrace.warehouse import journal, partitions
from headrace.warehouse.models import Table
from headrace.warehouse.owner import as_owner

EVERY_SECONDS = 60

logger = logging.getLogger(__name__)

_due_at = 0.0
_sweeper: threading.Thread | None = None


def start_sweep() -> None:
    """A duty of the tick, which must wait neither for a table's lock nor for its rows."""
    global _due_at, _sweeper
    if time.monotonic() < _due_at or (_sweeper and _sweeper.is_alive()):
        return
    _due_at = time.monotonic() + EVERY_SECONDS
    if tables := list(_partitioned()):
        _sweeper = threading.Thread(target=_sweep_all, args=[tables], daemon=True)
        _sweeper.start()


def sweep(table: Table) -> None:
    if partitions.expired_days(table):
        _drop_expired(table)
    partitions.settle([table])
    partitions.analyze_if_stale(table)


def _sweep_all(tables: list[Table]) -> None:
    for table in tables:
        try:
            sweep(table)
        except Conflict as busy:
            logger.info("A table of space %s is left to the next sweep: %s", table.space.key, busy)
        except Exception:
            logger.exception("The sweep failed at %s of space %s", table, table.space.key)
            connections.close_all()  # one of them may be broken
    connections.close_all()


@transaction.atomic
def _drop_expired(listed: Table) -> None:
    # Its name or retention may have changed since it was listed. From here on, neither can.
    journal.recover(listed.space)
    table = _partitioned().filter(pk=listed.pk).first()
    if table and (days := partitions.expired_days(table)):
        with as_owner(table.space) as connection:
            partitions.drop_days(connection, table, days)
        logger.info("Retention dropped %s from %s of space %s", days, table, table.space.key)


def _partitioned() -> QuerySet[Table]:
    return Table.objects.exclude(partition_by="").select_related("space")
