"""Where a load's rows are copied to, and what then puts them in their place."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import psycopg
from psycopg import sql

from headrace.core.messages import Message

UniqueKeys = Mapping[str, Sequence[str]]

_INCOMING = sql.Identifier("pg_temp", "headrace_incoming")
_SEEN = sql.Identifier("pg_temp", "headrace_seen")
_SEEN_KEY = "headrace_seen_key"

_UNIQUE_KEYS = """
    SELECT c.relname, array_agg(a.attname ORDER BY array_position(i.indkey, a.attnum))
    FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid
    JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = ANY (i.indkey)
    WHERE i.indrelid IN (
        SELECT %(table)s::regclass UNION SELECT relid FROM pg_partition_tree(%(table)s)
    ) AND i.indisunique AND i.indpred IS NULL AND i.indexprs IS NULL
    GROUP BY c.relname, i.indisprimary ORDER BY i.indisprimary DESC, c.relname
"""


@dataclass(frozen=True)
class Destination:
    """`settle` runs after each COPY into `table`, and fails or succeeds together with it.

    `unique_keys` gives the columns of each unique index by its name, those of partitions too.
    `checks` gives the column and the reason for a row that breaks a constraint, by its name.
    `forget_keys` lets the keys that an upsert has had come once more.
    """

    table: sql.Identifier
    unique_keys: UniqueKeys
    settle: sql.Composed | None = None
    checks: Mapping[str, tuple[str, Message]] = field(default_factory=dict)
    forget_keys: sql.Composed | None = None


def names(columns: Sequence[str]) -> sql.Composed:
    return sql.SQL(", ").join(map(sql.Identifier, columns))


def unique_keys(connection: psycopg.Connection[Any], table: sql.Identifier) -> UniqueKeys:
    return dict(connection.execute(_UNIQUE_KEYS, {"table": table.as_string(connection)}).fetchall())


def appending(connection: psycopg.Connection[Any], table: sql.Identifier) -> Destination:
    return Destination(table, unique_keys(connection, table))


def upserting(
    connection: psycopg.Connection[Any],
    table: sql.Identifier,
    columns: Sequence[str],
    key: Sequence[str],
) -> Destination:
    """Rows replace those with the same `key`. A key that comes twice in one load is an error."""
    updates = [
        sql.SQL("{0} = excluded.{0}").format(sql.Identifier(column))
        for column in [one for one in columns if one not in key] or key
    ]
    parts = {
        "table": table,
        "incoming": _INCOMING,
        "seen": _SEEN,
        "seen_key": sql.Identifier(_SEEN_KEY),
        "columns": names(columns),
        "key": names(key),
        "updates": sql.SQL(", ").join(updates),
    }
    prepare = """
        CREATE TEMP TABLE {incoming} ON COMMIT DROP AS
            SELECT {columns} FROM {table} WITH NO DATA;
        CREATE TEMP TABLE {seen} ON COMMIT DROP AS SELECT {key} FROM {table} WITH NO DATA;
        CREATE UNIQUE INDEX {seen_key} ON {seen} ({key})
    """
    settle = """
        INSERT INTO {seen} SELECT {key} FROM {incoming};
        INSERT INTO {table} ({columns}) OVERRIDING SYSTEM VALUE SELECT {columns} FROM {incoming}
            ON CONFLICT ({key}) DO UPDATE SET {updates};
        TRUNCATE {incoming}
    """
    connection.execute(sql.SQL(prepare).format(**parts))
    keys = {**unique_keys(connection, table), _SEEN_KEY: key}
    forget = sql.SQL("TRUNCATE {}").format(_SEEN)
    return Destination(_INCOMING, keys, sql.SQL(settle).format(**parts), forget_keys=forget)
