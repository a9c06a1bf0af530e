"""The days of a partitioned table. system/partitions.sql says how they are stored."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, timedelta

from django.utils import timezone
from psycopg import errors, sql

from headrace.core.errors import Conflict, HeadraceError
from headrace.warehouse import ddl
from headrace.warehouse.models import Table
from headrace.warehouse.owner import Connection, as_owner

logger = logging.getLogger(__name__)

# Settling waits only this long for a writer, who will settle the table in turn.
_SETTLING_PATIENCE_SECONDS = 0.1
# Readers wait while partitions are attached, which takes the square of their number.
DAYS_SETTLED_AT_ONCE = 366

_EXPIRED = """
    SELECT day::text FROM headrace.days_of(%(table)s) WHERE day < %(oldest)s
        AND NOT (%(month_ends)s AND isfinite(day) AND extract(day FROM day + 1) = 1)
"""


@dataclass(frozen=True)
class Partition:
    """`day` is text, because PostgreSQL has dates that Python lacks. Loose rows have no `bytes`."""

    day: str
    rows: int
    bytes: int | None


def days_of(table: Table) -> list[str]:
    """The latest first."""
    if not table.partition_by:
        return []
    with _reading(table) as connection:
        found = connection.execute(
            "SELECT day::text FROM headrace.days_of(%s) AS one ORDER BY one.day DESC",
            [_name(table)],
        )
        return [day for (day,) in found]


def measured(table: Table, days: Sequence[str]) -> list[Partition]:
    if not days:
        return []
    counting = sql.SQL("SELECT {0}::text, count(*) FROM {1} WHERE {0} = ANY({2}) GROUP BY {0}")
    with _reading(table) as connection:
        column, chosen = (
            sql.Identifier(table.partition_by),
            sql.SQL("{}::date[]").format(list(days)),
        )
        rows = dict(connection.execute(counting.format(column, table.identifier, chosen)))
        sizes = dict(
            connection.execute(
                "SELECT day::text, pg_total_relation_size(part) FROM headrace.partitions_of(%s) "
                "WHERE day = ANY(%s::date[])",
                [_name(table), list(days)],
            )
        )
    return [Partition(day, rows.get(day, 0), sizes.get(day)) for day in days]


def oldest_kept(table: Table) -> date:
    """Earlier days are past the table's retention, unless they are month ends that it keeps."""
    if not table.keep_days:
        return date.min
    return timezone.localdate(timezone=table.space.zone) - timedelta(days=table.keep_days)


def is_expired(table: Table, day: date) -> bool:
    return day < oldest_kept(table) and not (
        table.keep_month_ends and (day + timedelta(1)).day == 1
    )


def expired_days(table: Table) -> list[str]:
    if not table.keep_days:
        return []
    asked = {"oldest": oldest_kept(table), "month_ends": table.keep_month_ends}
    with _reading(table) as connection:
        return [day for (day,) in connection.execute(_EXPIRED, asked | {"table": _name(table)})]


def drop_days(connection: Connection, table: Table, days: Sequence[str]) -> None:
    ddl.keep_writers_out(connection, table)
    ddl.keep_readers_out(connection, table)
    connection.execute("SELECT headrace.drop_days(%s, %s::date[])", [_name(table), list(days)])


def settle(tables: Iterable[Table]) -> None:
    """Give loose rows partitions of their own, in those of the tables that nobody is using.

    It changes no query's answer, so a failure is not the caller's. The sweep tries again.
    """
    for table in tables:
        if not table.partition_by:
            continue
        try:
            with as_owner(table.space) as connection:
                _settle(connection, table)
        except Conflict:
            logger.debug("%s is in use, so its rows stay loose for now", _name(table))
        except HeadraceError as error:
            logger.warning("The loose rows of %s were not settled: %s", _name(table), error)


def analyze_if_stale(table: Table) -> None:
    """Autovacuum analyses partitions, but never the whole table, which joins are planned by."""
    with _reading(table) as connection:
        [(fresh,)] = connection.execute(
            "SELECT pg_stat_get_last_analyze_time(%s::regclass) > now() - interval '1 day'",
            [_name(table)],
        )
        if not fresh:
            connection.execute(sql.SQL("ANALYZE (SKIP_LOCKED) {}").format(table.identifier))


def _settle(connection: Connection, table: Table) -> None:
    with connection.transaction(force_rollback=True):  # a look that leaves no lock
        if not _can_settle(connection, table):
            return
    ddl.keep_writers_out(connection, table, _SETTLING_PATIENCE_SECONDS)
    # The copy would be made in vain while a long reader is there.
    with connection.transaction(force_rollback=True):
        ddl.keep_readers_out(connection, table)
    # Scripts write without taking turns, and what they added during the copy would be lost.
    _lock(connection, table, "SHARE ROW EXCLUSIVE")
    if not _can_settle(connection, table):
        return
    connection.execute(
        "SELECT headrace.spread(headrace.loose_rows(target), target, headrace.day_column(target), "
        "least(%s, headrace.partition_room(target))) FROM CAST(%s AS regclass) AS target",
        [DAYS_SETTLED_AT_ONCE, _name(table)],
    )
    ddl.keep_readers_out(connection, table)
    connection.execute("SELECT headrace.adopt_spread(%s)", [_name(table)])


def _can_settle(connection: Connection, table: Table) -> bool:
    _lock(connection, table, "ACCESS SHARE")
    [(column, loose, room)] = connection.execute(
        "SELECT headrace.day_column(target), headrace.loose_rows(target)::text, "
        "headrace.partition_room(target) FROM CAST(%s AS regclass) AS target",
        [_name(table)],
    )
    if not (column and loose and room):
        return False
    query = sql.SQL("SELECT FROM {} WHERE isfinite({}) LIMIT 1")
    return bool(connection.execute(query.format(sql.SQL(loose), sql.Identifier(column))).rowcount)


@contextmanager
def _reading(table: Table) -> Iterator[Connection]:
    with as_owner(table.space) as connection:
        connection.execute("SET LOCAL DateStyle = ISO, YMD")
        _lock(connection, table, "ACCESS SHARE")
        yield connection


def _lock(connection: Connection, table: Table, mode: str) -> None:
    statement = sql.SQL("SET LOCAL lock_timeout = {}; LOCK TABLE ONLY {} IN {} MODE")
    try:
        connection.execute(
            statement.format(f"{ddl.PATIENCE_SECONDS}s", table.identifier, sql.SQL(mode))
        )
    except errors.LockNotAvailable:
        raise ddl.being_written(table) from None


def _name(table: Table) -> str:
    return table.identifier.as_string()
