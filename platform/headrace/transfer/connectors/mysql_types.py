"""MySQL's and MariaDB's types, and how their values become PostgreSQL's text."""

import binascii
import re
import struct
from collections.abc import Callable
from datetime import datetime

from headrace.transfer.shapes import Field

_LONGEST_CLOCK_CHANGE_SECONDS = 3 * 3600

# Each integer type's home when signed, and when unsigned. BOOLEAN is a TINYINT that can hold 2.
INTEGERS = {
    "tinyint": ("smallint", "smallint"),
    "smallint": ("smallint", "integer"),
    "mediumint": ("integer", "integer"),
    "int": ("integer", "bigint"),
    "bigint": ("bigint", "numeric(20,0)"),
}
_PLAIN = {
    "float": "real",
    "double": "double precision",
    "date": "date",
    "time": "interval",  # from -838 to 838 hours
    "year": "smallint",
    "json": "jsonb",
    "uuid": "uuid",
}
_BINARY = re.compile(r".*(binary|blob|point|linestring|polygon)|geom.*|vector")
_SPELLING = re.compile(r"(\w+)(?:\((\d+)(?:,(\d+))?\))?")
_SINGLE = struct.Struct("f")


def base_of(spelled: str) -> str:
    return re.split(r"\W", spelled, maxsplit=1)[0]


def warehouse_type(spelled: str) -> str:
    """The home of a type as `information_schema.columns.column_type` spells it."""
    base, size, scale = _SPELLING.findall(spelled)[0]
    if base in INTEGERS:
        return INTEGERS[base]["unsigned" in spelled]
    match base:
        case "decimal":
            return f"numeric({size},{scale})"
        case "bit":
            return {"1": "boolean", "64": "numeric(20,0)"}.get(size, "bigint")
        case "char" | "varchar" if size != "0":
            return f"character varying({size})"
        case "datetime":
            return f"timestamp({size or 0}) without time zone"
        case "timestamp":
            return f"timestamp({size or 0}) with time zone"
    return "bytea" if _BINARY.fullmatch(base) else _PLAIN.get(base, "text")


def expression(field: Field, name: str) -> str:
    match base_of(field.type):
        case "float":
            # As a FLOAT it would be sent rounded to six digits.
            return f"{name} + 0e0"
        case "timestamp":
            # In UTC, because the hour that summer time repeats is ambiguous in the session's zone.
            seconds = f"UNIX_TIMESTAMP({name})"
            moment = f"CAST('1970-01-01' AS DATETIME) + INTERVAL {seconds} SECOND"
            return f"IF({seconds} > 0, CONCAT({moment}, '+00'), CONCAT({name}))"
    return name


def rewrite(field: Field) -> Callable[[bytes], bytes] | None:
    """What turns the field's raw values into text that PostgreSQL reads, if anything must."""
    if field.warehouse_type == "bytea":
        # Not HEX() at the source, which gives NULL for values above max_allowed_packet.
        return lambda value: b"\\x" + binascii.hexlify(value)
    match base_of(field.type):
        case "bit":
            return lambda value: b"%d" % int.from_bytes(value)
        case "float":
            return _shortest_single
    return None


def _shortest_single(value: bytes) -> bytes:
    exact = float(value)
    for digits in (6, 7, 8):
        text = b"%.*g" % (digits, exact)
        if _SINGLE.unpack(_SINGLE.pack(float(text)))[0] == exact:
            return text
    return b"%.9g" % exact


def instant_compared(name: str, sign: str, bound: datetime) -> str:
    """Local times repeat when summer time ends, so they only give the index a rough start."""
    seconds = bound.timestamp()
    exact = f"UNIX_TIMESTAMP({name}) {sign} {seconds:.6f}"
    rough = int(seconds) - _LONGEST_CLOCK_CHANGE_SECONDS
    if sign == ">=" and 0 < rough < 2**31:
        return f"{name} >= FROM_UNIXTIME({rough}) AND {exact}"
    return exact
