"""Values that PostgreSQL would round or cut without a word, or refuse although they fit.

Each function here takes a value as COPY's text and returns what to load, or raises `Unfit`.
"""

import re
import struct
from collections.abc import Callable
from datetime import datetime
from decimal import Context, Decimal, InvalidOperation
from functools import partial
from zoneinfo import ZoneInfo

from headrace.core.messages import Message
from headrace.transfer.rows import unescape
from headrace.transfer.types import DATES, ColumnType, Family

Fit = Callable[[bytes], bytes]

_EXACT = Context(prec=2000)  # twice the most digits that a column can declare
_DIGITS = {"smallint": 5, "integer": 10, "bigint": 19, "real": 6, "double precision": 15}
_TRUE = (b"t", b"1")
_SINGLE = struct.Struct("!f")
_FRACTION = re.compile(rb"\.(\d+)")
_CLOCK = rb"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?"
_MOMENT = re.compile(
    rb" *(?:\d{4,}[-/]\d\d?[-/]\d\d?|\d{8})"
    rb"(?:[ T](?P<clock>" + _CLOCK + rb") ?(?P<offset>Z|[+-]\d\d(?::?\d\d){0,2})?)?(?: BC)? *"
    rb"|-?infinity"
)


class Unfit(Exception):
    def __init__(self, reason: Message) -> None:
        self.reason = reason


def fit_for(source: ColumnType, target: ColumnType, zone: ZoneInfo) -> Fit | None:
    """What each value of a compatible pair must go through, unless COPY alone is exact."""
    if source == target:
        return None
    match target.family:
        case Family.INTEGER if source.family is Family.BOOLEAN:
            return lambda value: b"1" if value in _TRUE else b"0"
        case Family.TEXT if source.family is Family.BOOLEAN:
            return lambda value: b"true" if value in _TRUE else b"false"
        case Family.INTEGER if source.family is not Family.INTEGER:
            return _whole
        case Family.DECIMAL if target.size is not None:
            scale = 0 if source.family is Family.INTEGER else source.scale
            if scale is None or scale > (target.scale or 0):
                return partial(_within_scale, target.scale or 0)
        case Family.FLOAT if source.base != "real":
            digits = source.size if source.family is Family.DECIMAL else _DIGITS.get(source.base)
            if digits is None or digits > _DIGITS[target.base]:
                return partial(_within_float, target.base == "real")
        case Family.TEXT if target.base != "character":
            if source.base == "character":
                return lambda value: value.rstrip(b" ")  # padding, not data
            if target.size and not (source.family is Family.TEXT and _no_longer(source, target)):
                return partial(_within_length, target.size)
        case family if family in DATES and source.family is not Family.DATE:
            if source.family is not family or _finer(source, target):
                return partial(_moment, target, zone)
        case Family.TIME if source.family is not Family.TIME:
            return partial(_time_of_day, target.scale or 0)
        case Family.TIME | Family.INTERVAL if _finer(source, target):
            return partial(_within_fraction, target.scale or 0)
    return None


def _no_longer(source: ColumnType, target: ColumnType) -> bool:
    return source.size is not None and source.size <= (target.size or 0)


def _finer(source: ColumnType, target: ColumnType) -> bool:
    return (source.scale or 0) > (target.scale or 0)


def _number(value: bytes) -> Decimal:
    try:
        return Decimal(value.decode())
    except (InvalidOperation, UnicodeError):
        raise Unfit(Message("This is not a number.")) from None


def _whole(value: bytes) -> bytes:
    if value.isdigit():
        return value
    number = _number(value)
    if not number.is_finite() or number != number.to_integral_value():
        raise Unfit(Message("This is not a whole number."))
    if number and number.adjusted() >= _DIGITS["bigint"]:
        raise _too_large()
    return b"%d" % int(number)


def _within_scale(scale: int, value: bytes) -> bytes:
    number = _number(value)
    try:
        exact = not number.is_finite() or number == _EXACT.quantize(number, Decimal(f"1e{-scale}"))
    except InvalidOperation:
        raise _too_large() from None
    if not exact:
        raise Unfit(Message("It would be rounded. Decimal places kept: %(scale)s.", scale=scale))
    return value


def _within_float(single: bool, value: bytes) -> bytes:
    """A float holds a number if it gives back every digit that the number was written with."""
    number = _number(value)
    if not number.is_finite() or not number:
        return value
    try:
        held = _SINGLE.unpack(_SINGLE.pack(float(number)))[0] if single else float(number)
    except OverflowError:
        raise _too_large() from None
    digits = len(bytes(number.as_tuple().digits).rstrip(b"\0"))
    if number not in (Decimal(f"{held:.{digits - 1}e}"), Decimal(repr(held))):
        raise Unfit(Message("It would be rounded: the column keeps fewer significant digits."))
    return value


def _too_large() -> Unfit:
    return Unfit(Message("This number is too large for the column."))


def _within_length(length: int, value: bytes) -> bytes:
    # PostgreSQL refuses longer text itself, unless the excess is all spaces: those it cuts off.
    if value.endswith(b" ") and len(unescape(value).decode(errors="replace")) > length:
        raise Unfit(Message("It would be cut. Characters kept: %(length)s.", length=length))
    return value


def _within_fraction(scale: int, value: bytes) -> bytes:
    if (fraction := _FRACTION.search(value)) and fraction[1][scale:].strip(b"0"):
        raise Unfit(
            Message("It would be rounded. Digits kept after the second: %(scale)s.", scale=scale)
        )
    return value


def _time_of_day(scale: int, value: bytes) -> bytes:
    if not re.fullmatch(_CLOCK, value):
        raise Unfit(Message("This is not a time of day such as 01:30:00."))
    return _within_fraction(scale, value)


def _moment(target: ColumnType, zone: ZoneInfo, value: bytes) -> bytes:
    # PostgreSQL would also take "now", and guess at 01/02/03.
    found = _MOMENT.fullmatch(value)
    if not found:
        raise Unfit(Message("This is not a date such as 2026-03-01 or 2026-03-01 01:30:00."))
    clock = found["clock"] or b""
    if target.family is not Family.DATE:
        _within_fraction(target.scale or 0, clock)
    if found["offset"] and target.family is not Family.INSTANT:
        # COPY would drop the offset instead of applying it.
        try:
            local = datetime.fromisoformat(value.decode().strip()).astimezone(zone)
        except (ValueError, OverflowError):
            raise Unfit(Message("This time cannot be given in the space's time zone.")) from None
        value = local.replace(tzinfo=None).isoformat().encode()
        clock = value.partition(b"T")[2]
    if target.family is Family.DATE and clock.strip(b"0:."):
        raise Unfit(Message("A date column would lose the time of day."))
    return value
