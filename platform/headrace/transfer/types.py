"""Warehouse types, and which of them may be loaded into which."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache

from headrace.transfer.shapes import Field


class Family(StrEnum):
    INTEGER = "integer"
    DECIMAL = "decimal"
    FLOAT = "float"
    BOOLEAN = "boolean"
    TEXT = "text"
    BINARY = "binary"
    DATE = "date"
    TIMESTAMP = "timestamp"
    INSTANT = "timestamp with zone"
    TIME = "time"
    INTERVAL = "interval"
    UUID = "uuid"
    JSON = "json"
    NETWORK = "network"
    ARRAY = "array"
    OTHER = "other"


FAMILIES = {
    "smallint": Family.INTEGER,
    "integer": Family.INTEGER,
    "bigint": Family.INTEGER,
    "numeric": Family.DECIMAL,
    "real": Family.FLOAT,
    "double precision": Family.FLOAT,
    "boolean": Family.BOOLEAN,
    "text": Family.TEXT,
    "character varying": Family.TEXT,
    "character": Family.TEXT,
    "bytea": Family.BINARY,
    "date": Family.DATE,
    "timestamp without time zone": Family.TIMESTAMP,
    "timestamp with time zone": Family.INSTANT,
    "time without time zone": Family.TIME,
    "time with time zone": Family.OTHER,
    "interval": Family.INTERVAL,
    "uuid": Family.UUID,
    "json": Family.JSON,
    "jsonb": Family.JSON,
    "inet": Family.NETWORK,
    "cidr": Family.NETWORK,
    "macaddr": Family.NETWORK,
}

NUMBERS = (Family.INTEGER, Family.DECIMAL, Family.FLOAT)
DATES = (Family.DATE, Family.TIMESTAMP, Family.INSTANT)
CLOCKED = (Family.TIMESTAMP, Family.INSTANT, Family.TIME, Family.INTERVAL)

# Besides these, every type goes into itself and into text.
TARGETS: dict[Family, tuple[Family, ...]] = {
    Family.INTEGER: (*NUMBERS, Family.BOOLEAN),
    Family.DECIMAL: NUMBERS,
    Family.FLOAT: NUMBERS,
    Family.BOOLEAN: (Family.INTEGER,),
    Family.TEXT: (
        *NUMBERS,
        Family.BOOLEAN,
        *DATES,
        Family.TIME,
        Family.UUID,
        Family.JSON,
        Family.NETWORK,
    ),
    Family.DATE: DATES,
    Family.TIMESTAMP: DATES,
    Family.INSTANT: DATES,
    Family.TIME: (Family.TIME, Family.INTERVAL),
    Family.INTERVAL: (Family.INTERVAL, Family.TIME),
    Family.JSON: (Family.JSON,),
}

MICROSECOND_DIGITS = 6
_MODIFIERS = re.compile(r"\((\d+)(?:,(-?\d+))?\)")


@dataclass(frozen=True)
class ColumnType:
    """`size` is a length or a precision; `scale` counts the digits kept after the point."""

    base: str
    size: int | None = None
    scale: int | None = None
    is_array: bool = False

    @classmethod
    @lru_cache(maxsize=1024)
    def parse(cls, spelled: str) -> "ColumnType":
        """Read a type as PostgreSQL's `format_type` spells it."""
        found = _MODIFIERS.search(spelled)
        size, scale = (int(n) if n else None for n in (found.groups() if found else (None, None)))
        base = _MODIFIERS.sub("", spelled).removesuffix("[]")
        if FAMILIES.get(base) in CLOCKED:
            size, scale = None, MICROSECOND_DIGITS if size is None else size
        return cls(base, size, scale, spelled.endswith("[]"))

    @property
    def family(self) -> Family:
        return Family.ARRAY if self.is_array else FAMILIES.get(self.base, Family.OTHER)


def compatible(field: Field, target_type: str) -> bool:
    """Whether the field may be mapped to such a column. Single values may still not fit."""
    source, target = ColumnType.parse(field.warehouse_type), ColumnType.parse(target_type)
    if source.is_array and target.is_array:
        return _holds_elements(replace(source, is_array=False), replace(target, is_array=False))
    return (
        source == target
        or target.family is Family.TEXT
        or (field.raw and target.family is Family.BINARY)
        or target.family in TARGETS.get(source.family, ())
    )


def _holds_elements(source: ColumnType, target: ColumnType) -> bool:
    # Elements are not checked one by one, so PostgreSQL must have no way to round them.
    return (
        source == target
        or target.base == "text"
        or (source.family is Family.INTEGER and target.family is Family.INTEGER)
        or (source.family in NUMBERS and target == ColumnType("numeric"))
    )
