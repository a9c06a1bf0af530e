"""Browsing and parallel reading for any database that speaks SQL. An engine supplies a `Link`."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from datetime import date
from decimal import Decimal
from functools import partial
from typing import Any, ClassVar

from headrace.core.cancellation import Cancellation
from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.transfer.connectors.base import (
    BROWSE_SECONDS,
    Address,
    Bound,
    Connector,
    Highest,
    Reading,
    Selection,
    Warn,
    Window,
)
from headrace.transfer.connectors.errors import QueryRefused, bad_filter, missing_table
from headrace.transfer.parallel import KeyRange, key_ranges, merged
from headrace.transfer.rows import Chunk
from headrace.transfer.shapes import Field, SourceTable, TableShape

# Streams take the next range when they finish one, which evens out unevenly spread keys.
RANGES_PER_STREAM = 4


class Link(ABC):
    """One read-only connection. `timeout` bounds each statement."""

    quote_mark: ClassVar[str]
    copies_binary: ClassVar[bool] = False

    @abstractmethod
    def __init__(self, address: Address, stop: Cancellation, timeout: float | None) -> None: ...

    @abstractmethod
    def close(self) -> None:
        """Hang up, and stop a statement that is still running."""

    @abstractmethod
    def query(self, statement: str) -> Sequence[Sequence[Any]]: ...

    @abstractmethod
    def rehearse(self, statement: str) -> None:
        """Run a user's text in a way that lets the server refuse a second statement in it."""

    @abstractmethod
    def version(self) -> str: ...

    @abstractmethod
    def tables(self) -> list[SourceTable]: ...

    @abstractmethod
    def describe(self, table: str) -> TableShape | None: ...

    @abstractmethod
    def lead(self, selection: Selection, warn: Warn) -> str:
        """Begin a reading, and return what other links need to `follow` it."""

    @abstractmethod
    def follow(self, selection: Selection, leader: str) -> None: ...

    @abstractmethod
    def estimate(self, selection: Selection) -> int | None:
        """Roughly how many rows are selected, without counting them."""

    @abstractmethod
    def expression(self, field: Field) -> str:
        """What to select to get the field's whole value."""

    @abstractmethod
    def chunks(self, selection: Selection, statement: str) -> Iterator[Chunk]: ...

    def quote(self, *path: str) -> str:
        mark = self.quote_mark
        return ".".join(mark + name.replace(mark, mark * 2) + mark for name in path)

    def relation(self, table: TableShape) -> str:
        """What rows are selected from."""
        return self.quote(*table.path)

    def compared(self, field: Field, sign: str, bound: Bound) -> str:
        """The condition that the field is ">=" or "<=" the bound."""
        literal = f"'{bound}'" if isinstance(bound, date) else f"{Decimal(bound):f}"
        return f"{self.quote(field.name)} {sign} {literal}"

    def select(self, selection: Selection, keys: KeyRange | None = None) -> str:
        table = selection.table
        conditions = keys.conditions(self.quote(table.split_key or "")) if keys else []
        if selection.filter:
            conditions.append(f"({selection.filter}\n)")  # the filter may end in a comment
        order = ""
        match selection.part:
            case Window(field, start):
                null = f" OR {self.quote(field.name)} IS NULL" if field.nullable else ""
                conditions.append(f"({self.compared(field, '>=', start)}{null})")
            case Highest(field, ceiling):
                conditions.append(f"{self.quote(field.name)} IS NOT NULL")
                if ceiling is not None:
                    conditions.append(self.compared(field, "<=", ceiling))
                order = f" ORDER BY {self.quote(field.name)} DESC"
        statement = f"SELECT {', '.join(map(self.expression, selection.fields))}"
        statement += f" FROM {self.relation(table)}"
        if conditions:
            statement += f" WHERE {' AND '.join(conditions)}"
        statement += order
        return statement if selection.limit is None else f"{statement} LIMIT {selection.limit}"

    def check_filter(self, table: TableShape, condition: str) -> None:
        try:
            self.rehearse(self.select(Selection(table, table.fields[:1], condition, limit=0)))
        except QueryRefused as error:
            raise bad_filter(error.reason) from None

    def ranges(self, selection: Selection) -> list[KeyRange]:
        table = selection.table
        if table.split_key is None or selection.streams == 1 or selection.limit is not None:
            return [KeyRange()]
        # Without the filter, the key's index answers this at once.
        key = self.quote(table.split_key)
        [(low, high)] = self.query(f"SELECT min({key}), max({key}) FROM {self.quote(*table.path)}")
        if low is None:
            return [KeyRange()]
        return key_ranges(int(low), int(high), selection.streams * RANGES_PER_STREAM)


class RelationalConnector(Connector):
    link_class: ClassVar[type[Link]]

    def test(self) -> str:
        with self._browsing() as link:
            return link.version()

    def tables(self) -> list[SourceTable]:
        with self._browsing() as link:
            return sorted(link.tables(), key=lambda table: table.name)

    def describe(self, table: str, cancellation: Cancellation | None = None) -> TableShape:
        with self._browsing(cancellation) as link:
            shape = link.describe(table)
            if shape is None or not shape.fields:
                raise missing_table(table, (known.name for known in link.tables()))
            return shape

    def check_filter(self, table: TableShape, condition: str) -> None:
        with self._browsing() as link:
            link.check_filter(table, condition)

    def read(
        self, selection: Selection, cancellation: Cancellation, warn: Warn
    ) -> AbstractContextManager[Reading]:
        return read_in_streams(
            partial(self.link_class, self.address), selection, cancellation, warn
        )

    def _browsing(self, cancellation: Cancellation | None = None) -> closing[Link]:
        stop = cancellation or Cancellation()
        return closing(self.link_class(self.address, stop, BROWSE_SECONDS))


@contextmanager
def read_in_streams(
    open_link: Callable[[Cancellation, float | None], Link],
    selection: Selection,
    cancellation: Cancellation,
    warn: Warn,
) -> Iterator[Reading]:
    stop = Cancellation()
    connect = partial(open_link, stop, selection.timeout)
    with cancellation.interrupting(stop.request), closing(connect()) as leader:
        shared = leader.lead(selection, warn)
        _check_unchanged(leader, selection)
        if selection.filter:
            leader.check_filter(selection.table, selection.filter)
        expected = leader.estimate(selection)
        pending = deque(leader.ranges(selection))

        def drain(link: Link, emit: Callable[[Chunk], None]) -> None:
            for keys in _taken_from(pending):
                for chunk in link.chunks(selection, link.select(selection, keys)):
                    emit(chunk)

        def assist(emit: Callable[[Chunk], None]) -> None:
            # A stream that cannot start has taken no range, so the others read everything.
            link = None
            try:
                link = connect()
                link.follow(selection, shared)
            except Refused as error:
                warn(Message("Going on with one stream less. %(why)s", why=error.message))
            else:
                drain(link, emit)
            finally:
                if link:
                    link.close()

        streams = min(selection.streams, len(pending))
        with merged([partial(drain, leader), *[assist] * (streams - 1)], stop) as chunks:
            yield Reading(chunks, selection.binary and leader.copies_binary, streams, expected)


def _taken_from(pending: deque[KeyRange]) -> Iterator[KeyRange]:
    with suppress(IndexError):
        while True:
            yield pending.popleft()


def _check_unchanged(link: Link, selection: Selection) -> None:
    # Binary rows carry no types: a bigint that became a double would load as nonsense.
    now = link.describe(selection.table.name)
    types = {field.name: field.warehouse_type for field in now.fields} if now else {}
    for field in selection.fields:
        if types.get(field.name) != field.warehouse_type:
            message = Message("The field %(field)s has just changed. Run again.", field=field.name)
            raise Refused(message, at="table")
