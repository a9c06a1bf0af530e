"""Proposing the path to the records, and typed fields, from one reply."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import count
from typing import Any

from headrace.transfer.apis.specs import FieldType
from headrace.transfer.apis.values import child

_RECORDS_LOOKED_AT = 200
_MOST_FIELDS = 300
_DEEPEST = 4
_DAY, _CLOCK = r"\d{4}-\d\d-\d\d", r"[ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?"
_TIMES: dict[FieldType, str] = {
    "date": _DAY,
    "timestamp": _DAY + _CLOCK,
    "timestamptz": _DAY + _CLOCK + r"(Z|[+-]\d\d(:?\d\d)?)",
}


@dataclass(frozen=True)
class Proposal:
    name: str
    path: str
    type: FieldType


def records_path(data: Any) -> str:
    """The outermost list of objects. Without one, the reply is itself the record."""
    pending = deque([("$", data)])
    while pending:
        path, value = pending.popleft()
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return f"{path}[*]"
        if isinstance(value, dict):
            pending += [(child(path, key), one) for key, one in _nameable(value)]
    return "$"


def fields_of(records: Sequence[Any]) -> list[Proposal]:
    found: dict[tuple[str, ...], set[FieldType]] = {}
    for record in records[:_RECORDS_LOOKED_AT]:
        for keys, value in _leaves(record, ()):
            found.setdefault(keys, set()).update([] if value is None else [_type_of(value)])
    parents = {keys[:depth] for keys in found for depth in range(len(keys))}
    proposals: dict[str, Proposal] = {}
    for keys, types in list(found.items())[:_MOST_FIELDS]:
        if keys in parents and not types:
            continue  # null here, and an object in other records
        name = stem = re.sub(r"\W+", "_", "_".join(keys))[:60] or "value"
        numbers = count(2)
        while name in proposals:
            name = f"{stem}_{next(numbers)}"
        path = "$"
        for key in keys:
            path = child(path, key)
        proposals[name] = Proposal(name, path, _holding(types))
    return list(proposals.values())


def _nameable(value: dict[str, Any]) -> list[tuple[str, Any]]:
    """The JSON path library cannot read a key with a control character."""
    return [(key, one) for key, one in value.items() if key.isprintable()]


def _leaves(value: Any, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(value, dict) and value and len(keys) < _DEEPEST:
        for key, one in _nameable(value):
            yield from _leaves(one, (*keys, key))
    else:
        yield keys, value


def _type_of(value: Any) -> FieldType:
    match value:
        case bool():
            return "boolean"
        case int():
            return "bigint" if -(2**63) <= value < 2**63 else "numeric"
        case Decimal():
            return "numeric"
        case str():
            return next(
                (name for name, form in _TIMES.items() if re.fullmatch(form, value)), "text"
            )
    return "jsonb"


def _holding(types: set[FieldType]) -> FieldType:
    if len(types) == 1:
        return next(iter(types))
    if types == {"bigint", "numeric"}:
        return "numeric"
    return "jsonb" if "jsonb" in types else "text"
