"""Exporting to PostgreSQL: statements and rows in one transaction, by the import's own COPY."""

import re
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from psycopg import sql

from headrace.core.cancellation import Cancellation
from headrace.core.errors import HeadraceError, Refused
from headrace.core.messages import Message
from headrace.transfer.connectors import errors
from headrace.transfer.connectors.base import BROWSE_SECONDS
from headrace.transfer.connectors.postgresql import SETTINGS, PostgreSQLLink
from headrace.transfer.connectors.writing import (
    Exporter,
    NoOptions,
    Order,
    Target,
    refuse_transaction_control,
    run_statements,
)
from headrace.transfer.destinations import appending, upserting
from headrace.transfer.ledger import Ledger
from headrace.transfer.loading import Load, Rules
from headrace.transfer.rows import Chunk
from headrace.transfer.shapes import Field
from headrace.transfer.types import compatible

_TAKES_COPY = "SELECT relkind IN ('r', 'p') FROM pg_class WHERE oid = {table}::regclass"
_FILLED = """
    SELECT attname, attgenerated <> '', atthasdef OR attidentity <> '' OR typdefault IS NOT NULL
    FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid WHERE attrelid = {table}::regclass
"""
# These cut a value without a word, in ways that the screening does not know.
_CUTTING = re.compile(r'(name|"char"|interval [a-z].*|money\[\])(\[\])?')
_MONEY = "numeric(19,2)"


class WritingLink(PostgreSQLLink):
    begin = "BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE"
    right = "INSERT"

    def target(self, table: str) -> Target:
        shape = self.describe(table)
        if shape is None:
            raise errors.missing_target(table, (known.name for known in self.tables()))
        quoted = self.quote(*shape.path)
        if not self.query(_TAKES_COPY, table=quoted)[0][0]:
            raise Refused(Message("%(name)s is not a table.", name=table), at="table")
        found = self.query(_FILLED, table=quoted)
        generated = {name for name, is_generated, _ in found if is_generated}
        filled = {name for name, _, has_default in found if has_default}
        columns = tuple(
            replace(one, warehouse_type=_MONEY) if one.type == "money" else one
            for one in shape.fields
            if one.name not in generated
        )
        required = frozenset(one.name for one in columns if not one.nullable) - filled
        return Target(shape.name, columns, shape.primary_key, required, shape.path)

    def settle(self, zone: str) -> None:
        """A statement may have changed how the next one, or a row, is read."""
        self.query(f"SET LOCAL client_encoding = 'UTF8'; {SETTINGS}", milliseconds=0, zone=zone)

    def load(
        self, order: Order[NoOptions], chunks: Iterator[Chunk], ledger: Ledger, binary: bool
    ) -> int:
        self.query(f"LOCK TABLE {self.quote(*order.target.path)} IN ROW EXCLUSIVE MODE")
        order.require_unchanged(self.target(order.target.name))
        table, connection = sql.Identifier(*order.target.path), self._connection
        with self._explained(), self._stop.interrupting(self._cancel):
            destination = (
                upserting(connection, table, order.columns, order.target.key)
                if order.replaces_by_key
                else appending(connection, table)
            )
            rules = Rules(order.pairs, order.time_zone, sys.maxsize)  # the ledger has the limit
            load = Load(connection, destination, rules, self._stop, binary=binary, keep=ledger.keep)
            load.copy(chunks, progress=lambda _: None)
        return load.written

    def commit(self, rows: int, ledger: Ledger) -> None:
        self._stop.check()
        ledger.sending(rows)
        try:
            self.query("COMMIT")
        except HeadraceError:
            if not self._connection.closed:
                ledger.turned_away(rows)
            raise
        ledger.arrived(rows)


class PostgreSQLExporter(Exporter[NoOptions]):
    options_class = NoOptions
    takes_sql = True

    def describe(self, table: str, options: NoOptions, cancellation: Cancellation) -> Target:
        with closing(WritingLink(self.address, cancellation, BROWSE_SECONDS)) as link:
            return link.target(table)

    @classmethod
    def accepts(cls, field: Field, column: Field) -> bool:
        return compatible(field, column.warehouse_type) and not _CUTTING.fullmatch(column.type)

    def check(self, order: Order[NoOptions]) -> None:
        refuse_transaction_control(order)

    def binary(self, order: Order[NoOptions]) -> bool:
        return all(pair.field.type == order.target.column(pair.column).type for pair in order.pairs)

    def export(
        self, order: Order[NoOptions], chunks: Iterator[Chunk], ledger: Ledger, stop: Cancellation
    ) -> None:
        with closing(WritingLink(self.address, stop, None)) as link:

            def execute(statement: str) -> None:
                link.rehearse(statement)
                link.settle(order.time_zone)

            link.settle(order.time_zone)
            run_statements(order.pre_sql, "pre_sql", execute, ledger, stop)
            rows = link.load(order, chunks, ledger, self.binary(order))
            run_statements(order.post_sql, "post_sql", execute, ledger, stop)
            link.commit(rows, ledger)
