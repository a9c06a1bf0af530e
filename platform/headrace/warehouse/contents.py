"""A table's rows, read as the caller's own role."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice

from psycopg import sql

from headrace.core.grids import Grid
from headrace.spaces.access import Actor
from headrace.warehouse.models import Table
from headrace.warehouse.owner import Connection
from headrace.warehouse.results import MAX_CELL_CHARACTERS, grid_of
from headrace.warehouse.sessions import reading

Row = Sequence[str | None]


def preview(actor: Actor, table: Table, limit: int) -> Grid:
    # A huge value is cut before it travels. concat() prints a value as psql would.
    cell = sql.SQL("CASE WHEN {0} IS NOT NULL THEN left(concat({0}), {1}) END")
    cells = (
        cell.format(sql.Identifier(one.name), MAX_CELL_CHARACTERS + 1) for one in table.columns
    )
    query = sql.SQL("SELECT {} FROM {} LIMIT {}").format(
        sql.SQL(", ").join(cells), table.identifier, limit + 1
    )
    with _opened(actor, table) as connection:
        grid = grid_of(connection.execute(query), limit)
    grid["columns"] = [{"name": one.name, "type": one.type} for one in table.columns]
    return grid


def count(actor: Actor, table: Table) -> int:
    with _opened(actor, table) as connection:
        [(rows,)] = connection.execute(sql.SQL("SELECT count(*) FROM {}").format(table.identifier))
    return int(rows)


def all_rows(actor: Actor, table: Table) -> Iterator[Row]:
    """Streams them. What stops the table from being read at all is raised here, not later."""
    rows = _copied(actor, table)
    return chain(list(islice(rows, 1)), rows)


def _copied(actor: Actor, table: Table) -> Iterator[Row]:
    columns = sql.SQL(", ").join(sql.Identifier(column.name) for column in table.columns)
    statement = sql.SQL("COPY (SELECT {} FROM {}) TO STDOUT").format(columns, table.identifier)
    with _opened(actor, table) as connection, connection.cursor().copy(statement) as copy:
        yield from copy.rows()


@contextmanager
def _opened(actor: Actor, table: Table) -> Iterator[Connection]:
    with reading(actor) as connection:
        # COPY takes its snapshot before it waits for a swap, and would then see no rows.
        connection.execute(
            sql.SQL("SET LOCAL lock_timeout = '30s'; LOCK TABLE {} IN ACCESS SHARE MODE").format(
                table.identifier
            )
        )
        yield connection
