"""Sending rows to a table in batches, each of which is one block to the server."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from operator import call
from typing import Any, NamedTuple, Protocol
from zoneinfo import ZoneInfo

from headrace.core.messages import Message
from headrace.core.network import Denied
from headrace.transfer.connectors.clickhouse.catalogue import Table
from headrace.transfer.connectors.clickhouse.client import Client, ServerError, Unsent
from headrace.transfer.connectors.clickhouse.packing import Packer, header
from headrace.transfer.connectors.clickhouse.spelling import quote
from headrace.transfer.connectors.writing import Order
from headrace.transfer.fitting import Unfit
from headrace.transfer.parallel import fan_out
from headrace.transfer.rows import Chunk, text_rows
from headrace.transfer.types import ColumnType

Reject = Callable[[bytes, str | None, Message], None]

# For all streams together. Each batch becomes a part, and the server wants few of those.
BATCH_BYTES = 16 * 1024 * 1024
BATCH_ROWS = 100_000

_VIOLATED_CONSTRAINT = 469
_UNREADABLE_JSON = 117
# No such table, column or database; a changed type; read-only; no right; a wrong password.
_BEFORE_WRITING = (16, 47, 60, 62, 81, 117, 164, 202, 242, 452, 469, 497, 516)


class Tally(Protocol):
    """The part of a `Ledger` that follows rows to their table."""

    def sending(self, rows: int) -> None: ...
    def arrived(self, rows: int) -> None: ...
    def turned_away(self, rows: int) -> None: ...


class _Row(NamedTuple):
    line: bytes
    packed: bytes


@dataclass(frozen=True)
class Inserter:
    """`table` has the order's columns, with the types that the order knows."""

    client: Client
    table: Table
    order: Order[Any]
    tally: Tally
    reject: Reject

    def insert(self, chunks: Iterator[Chunk]) -> None:
        fan_out(chunks, self.order.streams, self._work, self.client.stop)

    def _work(self, chunks: Iterator[Chunk]) -> None:
        order = self.order
        packer = Packer(self.client.version, ZoneInfo(order.time_zone))
        packs = [
            packer.for_column(spelled, ColumnType.parse(pair.field.warehouse_type))
            for pair, spelled in zip(order.pairs, self._types, strict=True)
        ]
        batch: list[_Row] = []
        size = 0
        for chunk in chunks:
            for line in text_rows(chunk.data):
                cells: list[bytes] = []
                try:
                    cells.extend(map(call, packs, line[:-1].split(b"\t")))
                except Unfit as unfit:
                    self.reject(line, order.columns[len(cells)], unfit.reason)
                    continue
                batch.append(_Row(line, packed := b"".join(cells)))
                size += len(line) + len(packed)
                if size * order.streams >= BATCH_BYTES or len(batch) * order.streams >= BATCH_ROWS:
                    self._send(batch)
                    batch, size = [], 0
        if batch:
            self._send(batch)

    @property
    def _types(self) -> list[str]:
        return [self.order.target.column(name).type for name in self.order.columns]

    def _send(self, rows: Sequence[_Row]) -> None:
        """A batch that is refused as a whole is halved, until the rows at fault are alone."""
        self.client.stop.check()
        self.tally.sending(len(rows))
        try:
            self._execute(rows)
        except (Unsent, Denied):
            self.tally.turned_away(len(rows))
            raise
        except ServerError as error:
            crowded = "Too many partitions" in error.text
            # A materialized view fails only after the table has taken the block.
            if "while pushing to view" in error.text or not (
                crowded or error.code in _BEFORE_WRITING
            ):
                raise
            self.tally.turned_away(len(rows))
            if crowded and len(rows) > 1:
                rows = sorted(rows, key=self._partition_of())
            elif not self._blames_a_row(error):
                raise
            reason = Message("ClickHouse refused the row: %(reason)s", reason=error.reason)
        else:
            self.tally.arrived(len(rows))
            return
        if len(rows) == 1:
            self.reject(rows[0].line, None, reason)
        else:
            self._send(rows[: len(rows) // 2])
            self._send(rows[len(rows) // 2 :])

    def _execute(self, rows: Sequence[_Row]) -> None:
        names = self.order.columns
        # With the types, a column that has just been altered is an error instead of nonsense.
        typed = self.client.version.current
        data = [header(names, self._types) if typed else b"", *(row.packed for row in rows)]
        self.client.execute(
            f"INSERT INTO {quote(*self.table.path)} ({', '.join(map(quote, names))}) "
            f"FORMAT RowBinary{'WithNamesAndTypes' if typed else ''}",
            b"".join(data),
        )

    def _blames_a_row(self, error: ServerError) -> bool:
        return error.code == _VIOLATED_CONSTRAINT or (
            error.code == _UNREADABLE_JSON and "JSON" in error.text and "Type of" not in error.text
        )

    def _partition_of(self) -> Callable[[_Row], list[bytes]]:
        keys = {column.field.name for column in self.table.columns if column.partitions}
        places = [index for index, name in enumerate(self.order.columns) if name in keys]
        return lambda row: [*map(row.line.split(b"\t").__getitem__, places)]
