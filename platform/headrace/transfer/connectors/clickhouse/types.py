"""ClickHouse's types and names, and the warehouse type that holds each."""

import re
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache

from headrace.transfer.connectors.clickhouse.spelling import split_at_commas, split_name, unquoted
from headrace.transfer.types import MICROSECOND_DIGITS

_INTEGER = re.compile(r"(U?)Int(\d+)")
_INTEGER_HOMES = {16: "smallint", 32: "integer", 64: "bigint"}
_PLAIN = {
    "BFloat16": "real",
    "Float32": "real",
    "Float64": "double precision",
    "Bool": "boolean",
    "Date": "date",
    "Date32": "date",
    "UUID": "uuid",
    "IPv4": "inet",
    "IPv6": "inet",
}
_SHAPES = (
    "Point",
    "MultiPoint",
    "Ring",
    "LineString",
    "MultiLineString",
    "Polygon",
    "MultiPolygon",
)
COMPOSITES = ("Array", "Map", "Tuple", "Nested", "JSON", "Object", *_SHAPES)
STRINGS = ("String", "FixedString")
INSTANTS = ("DateTime", "DateTime64")
TIMES = ("Time", "Time64")


class Version(tuple[int, ...]):
    @property
    def current(self) -> bool:
        """Whether it has JSON functions, table comments, and dates that end in 2149."""
        return self >= (21, 8)


@dataclass(frozen=True)
class Type:
    """A type without the wrappers that do not change its values."""

    name: str
    arguments: tuple[str, ...] = ()
    nullable: bool = False

    @classmethod
    @lru_cache(maxsize=1024)
    def parse(cls, spelled: str) -> "Type":
        name, _, rest = spelled.strip().partition("(")
        arguments = split_at_commas(rest[:-1])
        if name == "Nullable":
            return replace(cls.parse(arguments[0]), nullable=True)
        if name in ("LowCardinality", "SimpleAggregateFunction"):
            return cls.parse(arguments[-1])
        return cls(name, arguments, nullable=name in ("Variant", "Dynamic"))

    @property
    def members(self) -> list[tuple[str, "Type"]]:
        """What an Array, Map or Tuple is made of. Only a Tuple's members may have names."""
        return [(name, Type.parse(rest)) for name, rest in map(split_name, self.arguments)]

    @property
    def integer(self) -> tuple[int, bool] | None:
        """An integer type's bits, and whether it is signed."""
        found = _INTEGER.fullmatch(self.name)
        return (int(found[2]), not found[1]) if found else None

    @property
    def scale(self) -> int:
        """The digits after the point of a number or of a second."""
        if self.name == "Decimal":
            return int(self.arguments[1])
        return int(self.arguments[0]) if self.name in ("DateTime64", "Time64") else 0

    @property
    def zone(self) -> str | None:
        """The zone that a DateTime names."""
        named = self.arguments and self.arguments[-1].startswith("'")
        return unquoted(self.arguments[-1]) if named else None

    @property
    def labels(self) -> dict[str, int]:
        """An Enum's numbers."""
        pairs = (one.rpartition("=") for one in self.arguments)
        return {unquoted(label.strip()): int(number) for label, _, number in pairs}

    @property
    def is_list(self) -> bool:
        """Whether it is an array of single values, as the warehouse has them."""
        return self.name == "Array" and self.members[0][1].name not in COMPOSITES

    def days(self, version: Version) -> tuple[date, date]:
        """The first and last day of a date or time. Beyond them, the server shows another."""
        if self.name in ("Date", "DateTime"):
            last = date(2149, 6, 6) if self.name == "Date" else date(2106, 2, 7)
            return date(1970, 1, 1), last if version.current else date(2105, 12, 31)
        if version >= (26, 11):
            return date.min, date.max
        if version >= (22, 8):
            return date(1900, 1, 1), date(2299, 12, 31)
        return date(1925, 1, 1), date(2283, 11, 11)


def warehouse_type(spelled: str, version: Version) -> str:
    type_ = Type.parse(spelled)
    if type_.is_list:
        return f"{scalar_home(type_.members[0][1])}[]"
    if type_.name in COMPOSITES and version.current:
        return "json" if "Map(" in spelled else "jsonb"  # a Map may hold a key twice
    return scalar_home(type_)


def scalar_home(type_: Type) -> str:
    if type_.integer:
        bits, signed = type_.integer
        homes = (home for size, home in _INTEGER_HOMES.items() if size >= bits + (not signed))
        return next(homes, f"numeric({len(str(2**bits))},0)")
    if type_.name == "Decimal":
        return f"numeric({type_.arguments[0]},{type_.scale})"
    if type_.scale > MICROSECOND_DIGITS:
        return "text"
    if type_.name in INSTANTS:
        return f"timestamp({type_.scale}) with time zone"
    return "interval" if type_.name in TIMES else _PLAIN.get(type_.name, "text")
