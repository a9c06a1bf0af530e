"""The writing side of a connector."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Generic, Literal, TypeVar

from headrace.core.cancellation import Cancellation
from headrace.core.errors import HeadraceError, Refused
from headrace.core.messages import Message
from headrace.core.specs import Spec
from headrace.transfer.ledger import Ledger
from headrace.transfer.rows import Chunk
from headrace.transfer.shapes import Field, Pair
from headrace.transfer.types import compatible

if TYPE_CHECKING:
    from headrace.transfer.connectors.base import Connector

Mode = Literal["insert", "overwrite"]
OptionsT = TypeVar("OptionsT", bound=Spec)

_TRANSACTION_CONTROL = re.compile(
    r"(begin|commit|end|rollback|abort|savepoint|release|xa|(start|prepare)\s+transaction)\b",
    re.IGNORECASE,
)


class NoOptions(Spec):
    pass


@dataclass(frozen=True)
class Target:
    """A table, collection or index that rows go to.

    `columns` are those that can be written; the `warehouse_type` of each is the nearest to its
    own. `required` names those that must be mapped. `path` is for the exporter.
    """

    name: str
    columns: tuple[Field, ...]
    key: tuple[str, ...] = ()
    required: frozenset[str] = frozenset()
    path: tuple[str, ...] = ()

    def column(self, name: str) -> Field:
        return next(column for column in self.columns if column.name == name)


@dataclass(frozen=True)
class Order(Generic[OptionsT]):
    """One export. A row has a value for each of `pairs`, whose `field` is the warehouse's column.

    `target` includes the custom fields. Statements have their parameters bound. A trial has no
    statements, and must drop nothing. `streams` is the most connections that may be opened.
    """

    target: Target
    pairs: Sequence[Pair]
    options: OptionsT
    mode: Mode = "insert"
    pre_sql: Sequence[str] = ()
    post_sql: Sequence[str] = ()
    time_zone: str = "UTC"
    streams: int = 1
    trial: bool = False

    @property
    def columns(self) -> list[str]:
        return [pair.column for pair in self.pairs]

    @property
    def replaces_by_key(self) -> bool:
        key = set(self.target.key)
        return self.mode == "overwrite" and bool(key) and key <= set(self.columns)

    def require_unchanged(self, now: Target) -> None:
        """The rows were prepared for the columns' types as they were before the pre-SQL."""
        types = {column.name: column.type for column in now.columns}
        for name in self.columns:
            if types.get(name) != self.target.column(name).type:
                message = Message("The field %(field)s has just changed. Run again.", field=name)
                raise Refused(message, at="target")


class Exporter(ABC, Generic[OptionsT]):
    """Writes to one source. Every failure is a `HeadraceError`, placed at the config's key."""

    # What a node's `options` hold for this kind.
    options_class: type[OptionsT]
    takes_sql: ClassVar[bool] = False
    # Whether a mapping may name a field that the target lacks: see `custom_column`.
    custom_fields: ClassVar[bool] = False
    # Whether the target may be one that does not exist yet.
    creates_targets: ClassVar[bool] = False
    # Whether `export` opens a connection for each of the order's streams.
    parallel: ClassVar[bool] = False
    # The static path of an ES module that edits the options.
    editor: ClassVar[str | None] = None
    modes: ClassVar[Mapping[Mode, Message]] = {
        "insert": Message("Add to the rows that are there."),
        "overwrite": Message("Update rows with the same key; add the rest."),
    }
    # A column of each type, for the manual's table of what can be mapped.
    listed_columns: ClassVar[Sequence[Field]] = ()

    def __init__(self, connector: "Connector") -> None:
        self.connector = connector
        self.address = connector.address

    def describe(self, table: str, options: OptionsT, cancellation: Cancellation) -> Target:
        """Raises `Refused` at "table" if rows cannot go there."""
        shape = self.connector.describe(table, cancellation)
        return Target(shape.name, shape.fields, shape.primary_key, path=shape.path)

    @classmethod
    def accepts(cls, field: Field, column: Field) -> bool:
        """Whether a warehouse column may be mapped to the target's. Values may still not fit."""
        return compatible(field, column.warehouse_type)

    def custom_column(self, name: str, field: Field, options: OptionsT) -> Field:
        """The field that the target would gain for a warehouse column."""
        return Field(name, field.type, field.warehouse_type)

    def check(self, order: Order[OptionsT]) -> None:
        """Raise `Refused` for an order that cannot work. Changes nothing."""

    def repeatable(self, order: Order[OptionsT]) -> bool:
        """Whether sending the same rows again doubles none. If not, a retry is held back."""
        return order.replaces_by_key

    def binary(self, order: Order[OptionsT]) -> bool:
        """Whether it wants rows in COPY's binary format rather than as text."""
        return False

    def selected(self, order: Order[OptionsT], pair: Pair, column: str) -> str:
        """What the warehouse selects, given the quoted `column`. It converts faster than Python.

        Times with a zone are written with the offset of the order's `time_zone`.
        """
        return column

    @abstractmethod
    def export(
        self, order: Order[OptionsT], chunks: Iterator[Chunk], ledger: Ledger, stop: Cancellation
    ) -> None:
        """Run the pre-SQL, write or reject every row, and run the post-SQL."""


def refuse_transaction_control(order: Order[OptionsT]) -> None:
    for place, statements in (("pre_sql", order.pre_sql), ("post_sql", order.post_sql)):
        for found in filter(None, map(_TRANSACTION_CONTROL.match, statements)):
            message = Message(
                "Leave out %(word)s: the pre-SQL, the rows and the post-SQL share one transaction.",
                word=found[0].upper(),
            )
            raise Refused(message, at=place)


def run_statements(
    statements: Sequence[str],
    place: Literal["pre_sql", "post_sql"],
    execute: Callable[[str], object],
    ledger: Ledger,
    stop: Cancellation,
) -> None:
    """Log and run each. `execute` raises a `HeadraceError`, which gains the statement's number."""
    part = Message("Pre-SQL") if place == "pre_sql" else Message("Post-SQL")
    for number, statement in enumerate(statements, 1):
        stop.check()
        facts = {"part": part, "number": number}
        ledger.log(Message("%(part)s, statement %(number)s:\n%(sql)s", sql=statement, **facts))
        try:
            execute(statement)
        except HeadraceError as error:
            stop.check()
            message = Message(
                "%(part)s, statement %(number)s, failed. %(why)s", why=error.message, **facts
            )
            raise HeadraceError(message, at=place) from None
