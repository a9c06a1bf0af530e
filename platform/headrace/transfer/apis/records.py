"""JSON records as rows for a table, wherever the records come from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from headrace.transfer.apis.specs import ResponseField
from headrace.transfer.apis.values import MISSING, as_json, as_text, finder
from headrace.transfer.rows import Chunk, encode
from headrace.transfer.shapes import Field, Pair, TableShape
from headrace.transfer.types import ColumnType, Family

_SPELLED = {"timestamp": "timestamp without time zone", "timestamptz": "timestamp with time zone"}


def shape_of(name: str, fields: Mapping[str, ResponseField]) -> TableShape:
    described = (
        Field(key, one.type, _SPELLED.get(one.type, one.type)) for key, one in fields.items()
    )
    return TableShape(name, "", tuple(described), (), None)


def distrusted(pairs: Sequence[Pair]) -> list[Pair]:
    """A declared type promises nothing about a reply, so each value is screened as text."""
    return [
        pair
        if pair.field.type == pair.type == "double precision"
        else replace(pair, field=replace(pair.field, warehouse_type="text"))
        for pair in pairs
    ]


class Encoder:
    """`unseen` names the fields whose path has matched in no record so far."""

    def __init__(self, fields: Mapping[str, ResponseField], pairs: Sequence[Pair]) -> None:
        self._columns = [
            (pair.field.name, finder(fields[pair.field.name].path), _spelling(pair))
            for pair in pairs
        ]
        self.unseen = {name for name, _, _ in self._columns}

    def chunk(self, records: Sequence[Any]) -> Chunk:
        """There must be at least one record. What one lacks is NULL."""
        columns = []
        for name, find, spell in self._columns:
            values = list(map(find, records))
            if name in self.unseen and any(value is not MISSING for value in values):
                self.unseen.remove(name)
            # Half a surrogate pair is passed on, for PostgreSQL to reject its row.
            columns.append(
                [
                    None
                    if value is None or value is MISSING
                    else spell(value).encode("utf-8", "surrogatepass")
                    for value in values
                ]
            )
        return Chunk(encode(list(zip(*columns, strict=True)), {}), len(records))


def _spelling(pair: Pair) -> Callable[[Any], str]:
    if pair.field.type == "jsonb":
        return as_json
    if pair.field.type == "boolean" and ColumnType.parse(pair.type).family is Family.INTEGER:
        return lambda value: as_text(int(value) if isinstance(value, bool) else value)
    return as_text
