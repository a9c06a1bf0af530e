"""The target's columns as the keys of JSON records."""

import json
from collections.abc import Iterable
from typing import Any

from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from headrace.transfer.apis.specs import FieldType, ResponseField
from headrace.transfer.apis.values import child
from headrace.transfer.shapes import Field, TableShape
from headrace.transfer.types import ColumnType, Family
from headrace.warehouse.models import Table

_MOMENT = "2024-01-01 12:00:00"
_EXAMPLES: dict[Family, Any] = {
    Family.INTEGER: 66,
    Family.DECIMAL: 3.14,
    Family.FLOAT: 3.14,
    Family.BOOLEAN: True,
    Family.BINARY: "\\x00ff",
    Family.DATE: "2024-01-01",
    Family.TIMESTAMP: _MOMENT,
    Family.INSTANT: _MOMENT,
    Family.TIME: "12:00:00",
    Family.INTERVAL: "1 day",
    Family.UUID: "00000000-0000-4000-8000-000000000066",
    Family.JSON: {"key": "text"},
    Family.ARRAY: "{}",
}


def example_for(table: Table) -> str:
    row = {column.name: _example(ColumnType.parse(column.type)) for column in table.columns}
    return json.dumps([row], ensure_ascii=False, indent=2)


def _example(kind: ColumnType) -> Any:
    """A value that the column takes as it is."""
    if kind.family is Family.TEXT:
        return "text"[: kind.size]
    if kind.family is Family.DECIMAL and kind.size is not None:
        places = kind.scale or 0
        fitting = [(3.14, 1, 2), (3.1, 1, 1), (66, 2, 0)]
        whole = kind.size - places
        return next((n for n, before, after in fitting if before <= whole and after <= places), 0)
    return _EXAMPLES.get(kind.family)


def fields_for(keys: Iterable[str], table: Table) -> tuple[TableShape, dict[str, ResponseField]]:
    """Each key has the type of the column of its name. Without keys, each column has one."""
    types = {column.name: column.type for column in table.columns}
    folded = {name.casefold(): name for name in types}
    described, fields = [], {}
    spellings: dict[str, str] = {}
    for key in list(keys) or types:
        column = key if key in types else folded.get(key.casefold(), "")
        if column and spellings.setdefault(column, key) != key:
            # A column is filled from one key, so the rows with the other would get NULL.
            message = Message(
                "The keys %(one)s and %(other)s both name the column %(column)s. "
                "Post it under one of them.",
                one=spellings[column],
                other=key,
                column=column,
            )
            raise HeadraceError(message)
        kind = types.get(column)
        described.append(Field(key, _read_as(kind or "text"), kind or "text"))
        if kind:
            fields[key] = ResponseField(path=child("$", key), type=_read_as(kind))
    if not fields:
        message = Message(
            "No key of the posted rows is a column of %(table)s. Its columns are: %(names)s.",
            table=table,
            names=", ".join(types),
        )
        raise HeadraceError(message)
    return TableShape(str(table), "", tuple(described), (), None), fields


def _read_as(kind: str) -> FieldType:
    if kind == "double precision":
        return "double precision"
    return "jsonb" if ColumnType.parse(kind).family is Family.JSON else "text"
