"""How the warehouse's values become MySQL's, and those that MySQL would change without warning."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from decimal import Decimal
from functools import partial
from zoneinfo import ZoneInfo

from headrace.core.messages import Message
from headrace.transfer.connectors.mysql_types import base_of
from headrace.transfer.fitting import Fit, Unfit, fit_for
from headrace.transfer.rows import unescape
from headrace.transfer.shapes import Field, Pair
from headrace.transfer.types import DATES, ColumnType, Family

_SIZES = re.compile(r"\((\d+)(?:,(\d+))?\)")
_MEMBER = re.compile(r"'((?:[^']|'')*)'")
_MANY_DIGITS = re.compile(rb"[\d.]{16}|\d[eE]-?\d{3}")
_CONTROLS = re.compile(rb"\\[\\fv]")
_RAW_CONTROLS = {b"\\\\": b"\\\\", b"\\f": b"\f", b"\\v": b"\v"}
_WHOLE_IN_JSON = range(-(2**63), 2**64)


@dataclass(frozen=True)
class Conversion:
    """`selected` runs in the warehouse and `stored` in MySQL, each with the value at {}.

    `pair` has the types between which the usual screening is still needed.
    """

    pair: Pair
    selected: str = "{}"
    stored: str = "{}"


def conversion(pair: Pair, column: Field, clock: timezone) -> Conversion:
    """`clock` is the fixed offset at which the session reads TIMESTAMP values."""
    source, target = ColumnType.parse(pair.field.warehouse_type), ColumnType.parse(pair.type)
    base = base_of(column.type)

    def between(selected: str, received: str = pair.type) -> Pair:
        return replace(pair, field=replace(pair.field, warehouse_type=selected), type=received)

    if target.family is Family.BINARY:
        return Conversion(pair, "encode({}, 'hex')", "UNHEX({})")
    if target.family is Family.TEXT:
        # MySQL warns of any text that it cuts.
        cast = source.family is Family.BOOLEAN or source.base == "character"
        selected = "{}::text" if cast and not source.is_array else "{}"
        return Conversion(between("text", "text"), selected)
    stored = "CAST({} AS UNSIGNED)" if base == "bit" else "{}"
    if source.family is Family.BOOLEAN:
        return Conversion(between("smallint"), "{}::integer", stored)
    if source.family in DATES and base == "timestamp":
        seconds = int(clock.utcoffset(None).total_seconds())
        return Conversion(
            between(f"timestamp({source.scale or 0}) with time zone"),
            f"({{}}::timestamptz AT TIME ZONE 'UTC' + interval '{seconds} seconds')",
        )
    if source.family is Family.INSTANT:
        return Conversion(between(f"timestamp({source.scale}) without time zone"), "{}::timestamp")
    if base == "time":
        # MySQL has no days, but any number of hours. Months stay, and it warns of them.
        in_hours = "({0} + extract(day FROM {0}) * interval '-1 day +24 hours')"
        kept = between(pair.field.warehouse_type, f"interval({_sizes(column)[0]})")
        return Conversion(kept, in_hours if source.family is Family.INTERVAL else "{}")
    return Conversion(pair, stored=stored)


def further_fits(pair: Pair, column: Field, zone: ZoneInfo, clock: timezone) -> Iterator[Fit]:
    source = ColumnType.parse(pair.field.warehouse_type)
    size, scale = _sizes(column)
    match base_of(column.type):
        case "char":
            yield partial(_check, _is_unpadded, Message("CHAR would drop the spaces at its end."))
        case "binary":
            reason = Message("It would be padded. Bytes needed: %(size)s.", size=size)
            yield partial(_check, lambda value: len(value) >= 2 * size, reason)
        case "bit":
            yield partial(_bits, size)
        case "year":
            reason = Message("This is not a year of four digits.")
            yield partial(_check, lambda value: len(value) == len(b"2026"), reason)
        case "enum" | "set" as base:
            members = [one.replace("''", "'") for one in _MEMBER.findall(column.type)]
            reason = Message("This is not spelled as in the column's list of values.")
            yield partial(_check, partial(_is_listed, members, base == "set"), reason)
        case "float" | "double" if size:
            if fit := fit_for(source, ColumnType("numeric", size, scale), zone):
                yield fit
        case "json":
            reason = Message("A number in it would be rounded.")
            yield partial(_check, _keeps_its_numbers, reason)
        case "timestamp" if source.family is Family.TEXT:
            yield partial(_on_the_clock, zone, clock)


def for_mysql(data: bytes) -> bytes:
    """COPY's text with only such escapes as MySQL knows. It would read \\f as a plain f."""
    if b"\\f" in data or b"\\v" in data:
        return _CONTROLS.sub(lambda found: _RAW_CONTROLS[found[0]], data)
    return data


def as_values(data: bytes, row: bytes) -> bytes:
    """Lines of `for_mysql` as the list of an INSERT. `row` has a %s for each value."""
    quoted = data[:-1].replace(b"'", b"\\'").replace(b"\t", b"'\t'").replace(b"\n", b"'\n'")
    lines = (b"'" + quoted + b"'").replace(b"'\\N'", b"NULL").split(b"\n")
    return b",".join([row % tuple(line.split(b"\t")) for line in lines])


def _sizes(column: Field) -> tuple[int, int]:
    found = _SIZES.search(column.type)
    return (int(found[1]), int(found[2] or 0)) if found else (0, 0)


def _check(fits: Callable[[bytes], bool], reason: Message, value: bytes) -> bytes:
    if not fits(value):
        raise Unfit(reason)
    return value


def _is_unpadded(value: bytes) -> bool:
    return not value.endswith(b" ")


def _is_listed(members: list[str], several: bool, value: bytes) -> bool:
    # MySQL would take another case, another order, and a member's number.
    text = unescape(value).decode().replace("\\", "\\\\").replace("\n", "\\n")
    if not several:
        return text in members
    given = text.split(",")
    return text == ",".join(member for member in members if member in given)


def _bits(size: int, value: bytes) -> bytes:
    value = {b"true": b"1", b"false": b"0"}.get(value.lower(), value)
    if not (value.isdigit() and len(value) <= len(str(2**64)) and int(value) < 2**size):
        raise Unfit(Message("This is not a whole number from 0 to %(most)s.", most=2**size - 1))
    return value


def _keeps_its_numbers(value: bytes) -> bool:
    """MySQL's JSON holds 64-bit integers, and every other number as a double."""
    if not _MANY_DIGITS.search(value):
        return True
    numbers: list[str] = []
    try:
        json.loads(unescape(value), parse_float=numbers.append, parse_int=numbers.append)
    except (ValueError, RecursionError):
        return True  # the server has better words for this
    return all(
        Decimal(repr(float(number))) == Decimal(number)
        or (len(number) <= len(str(2**64)) and _is_whole(number))
        for number in numbers
    )


def _is_whole(number: str) -> bool:
    return number.lstrip("-").isdigit() and int(number) in _WHOLE_IN_JSON


def _on_the_clock(zone: ZoneInfo, clock: timezone, value: bytes) -> bytes:
    try:
        moment = datetime.fromisoformat(value.decode().strip())
        moment = moment.replace(tzinfo=moment.tzinfo or zone).astimezone(clock)
    except (ValueError, OverflowError):
        raise Unfit(
            Message("This is not a date such as 2026-03-01 or 2026-03-01 01:30:00.")
        ) from None
    return moment.replace(tzinfo=None).isoformat(" ").encode()
