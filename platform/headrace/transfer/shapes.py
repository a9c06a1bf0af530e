"""How a source describes what it holds."""

from collections.abc import Iterable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class SourceTable:
    """`name` is what a user writes: "orders", or "schema.orders" outside the default schema."""

    name: str
    comment: str = ""


@dataclass(frozen=True)
class Field:
    """`type` is the source's own word; `warehouse_type` is one that holds all its values."""

    name: str
    type: str
    warehouse_type: str
    nullable: bool = True
    comment: str = ""
    # True if single values may have another type. `rows.STRAY` marks those.
    loose: bool = False
    # Text that may hold any bytes, and so may also go into a binary column.
    raw: bool = False


@dataclass(frozen=True)
class TableShape:
    """`split_key` is the primary key if that is one integer. `path` is for the connector."""

    name: str
    comment: str
    fields: tuple[Field, ...]
    primary_key: tuple[str, ...]
    split_key: str | None
    path: tuple[str, ...] = ()
    # True if the fields were inferred from some of the rows.
    sampled: bool = False
    # The fields that a user has added or given a type.
    custom: tuple[str, ...] = ()

    def with_fields(self, fields: Iterable[Field]) -> "TableShape":
        """Each is added, or takes the place of its namesake."""
        merged = {field.name: field for field in (*self.fields, *fields)}
        return replace(self, fields=tuple(merged.values()))


@dataclass(frozen=True)
class Pair:
    """A source field, and the column that receives it."""

    field: Field
    column: str
    type: str
    nullable: bool = True
