"""Values in ClickHouse's RowBinary format.

Given text, the server would wrap integers, clamp dates, cut decimals, round floats and turn NULL
into zero, all without a word. So each value is packed here, exactly or not at all.
"""

import ipaddress
import json
import re
import struct
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from decimal import Context, Decimal
from functools import lru_cache, partial
from typing import Any
from zoneinfo import ZoneInfo

from headrace.core.messages import Message
from headrace.transfer.apis.values import as_json, as_text
from headrace.transfer.connectors.clickhouse.types import (
    INSTANTS,
    STRINGS,
    TIMES,
    Type,
    Version,
    scalar_home,
)
from headrace.transfer.fitting import Unfit, fit_for
from headrace.transfer.rows import NULL, unescape
from headrace.transfer.types import ColumnType, Family

Pack = Callable[[bytes], bytes]

STRUCTURES = ("Array", "Map", "Tuple", "JSON")

_TEXT = ColumnType("text")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SECOND = timedelta(seconds=1)
_EXACT = Context(prec=200)
_SHORT_LENGTHS = [bytes([length]) for length in range(128)]
_TRUTHS = {b"t": 1, b"true": 1, b"1": 1, b"f": 0, b"false": 0, b"0": 0}
_FLOATS = {"Float32": struct.Struct("<f").pack, "Float64": struct.Struct("<d").pack}
_DECIMAL_BYTES = {9: 4, 18: 8, 38: 16, 76: 32}
_FRACTION = re.compile(rb":\d\d\.(\d+)")
_DURATION = re.compile(rb"(?:([-+]?\d+) days? ?)?(?:([-+]?)(\d+):([0-5]\d):([0-5]\d)(?:\.\d+)?)?")
_LONGEST_DURATION_SECONDS = 1000 * 3600
_SINGLE_VALUES = (
    *("Decimal", "Bool", "Date", "Date32", "UUID", "IPv4", "IPv6", "Enum8", "Enum16"),
    *(*_FLOATS, *STRINGS, *INSTANTS, *TIMES),
)


def can_pack(type_: Type) -> bool:
    if type_.name in ("Array", "Map", "Tuple"):
        return all(can_pack(member) for _, member in type_.members)
    if type_.name == "JSON":
        # Typed and skipped paths change a document in ways that only the server knows.
        return all(one.startswith("max_dynamic") for one in type_.arguments)
    return bool(type_.integer) or type_.name in _SINGLE_VALUES


def header(names: Sequence[str], types: Sequence[str]) -> bytes:
    """What RowBinaryWithNamesAndTypes begins with."""
    return _length(len(names)) + b"".join(_string(text.encode()) for text in (*names, *types))


@dataclass(frozen=True)
class Packer:
    """Times that name no zone are in `zone`."""

    version: Version
    zone: ZoneInfo

    def for_column(self, spelled: str, source: ColumnType) -> Pack:
        """Takes a value as COPY's text, and raises `Unfit`. An array comes as JSON."""
        type_ = Type.parse(spelled)
        pack = self._for_value(type_, source)

        def packed(value: bytes) -> bytes:
            if value == NULL:
                return _null(type_)
            try:
                body = pack(unescape(value) if b"\\" in value else value)
            except (ValueError, ArithmeticError, LookupError, RecursionError, struct.error):
                raise Unfit(Message("%(type)s cannot hold this value.", type=spelled)) from None
            return b"\0" + body if type_.nullable else body

        return packed

    def _for_value(self, type_: Type, source: ColumnType) -> Pack:
        if type_.name in STRUCTURES:
            element = replace(source, is_array=False) if source.is_array else None
            pack = self._for_structure(type_, element)
            return lambda value: pack(_read_json(value))
        pack_single = self._for_single(type_)
        if source.family is Family.BINARY and type_.name in STRINGS:
            return lambda value: pack_single(bytes.fromhex(value[2:].decode()))
        home = ColumnType.parse(scalar_home(type_))
        if type_.name in INSTANTS:
            home = ColumnType("timestamp with time zone", scale=type_.scale)
        # Times are checked as they are packed. Only text may be in a form that this would miss.
        timed = type_.name in TIMES or (type_.name in INSTANTS and source.family is not Family.TEXT)
        if timed or not (fit := fit_for(source, home, self.zone)):
            return pack_single
        return lambda value: pack_single(fit(value))

    def _for_structure(self, type_: Type, source: ColumnType | None) -> Callable[[Any], bytes]:
        """`source` is the type of a warehouse array's elements, and None within JSON."""
        if type_.name == "JSON":
            return _document
        names = [name for name, _ in type_.members]
        packs = [self._for_member(member, source) for _, member in type_.members]

        def packed(value: Any) -> bytes:
            match type_.name, value:
                case "Array", list():
                    return _length(len(value)) + b"".join(map(packs[0], value))
                case "Map", dict():
                    entries = (packs[0](key) + packs[1](one) for key, one in value.items())
                    return _length(len(value)) + b"".join(entries)
                case "Tuple", dict() if sorted(value) == sorted(names):
                    return packed([value[name] for name in names])
                case "Tuple", list():
                    return b"".join(pack(one) for pack, one in zip(packs, value, strict=True))
            raise ValueError

        return packed

    def _for_member(self, type_: Type, source: ColumnType | None) -> Callable[[Any], bytes]:
        nested = type_.name in STRUCTURES
        structure = self._for_structure(type_, source) if nested else None
        single = self._for_value(type_, source or _TEXT)
        # In a document, 5 and "5" are different values.
        only_text = source is None and type_.name in STRINGS
        holds_json = source is not None and source.family is Family.JSON

        def packed(value: Any) -> bytes:
            if value is None:
                return _null(type_)
            if structure:
                body = structure(value)
            elif holds_json:
                body = single(as_json(value).encode())
            elif isinstance(value, dict | list) or (only_text and not isinstance(value, str)):
                raise ValueError
            elif isinstance(value, bool) and (source or type_.name == "Bool"):
                body = single(b"1" if value else b"0")
            else:
                body = single(as_text(value).encode())
            return b"\0" + body if type_.nullable else body

        return packed

    def _for_single(self, type_: Type) -> Pack:
        if type_.integer:
            size, signed = type_.integer[0] // 8, type_.integer[1]
            if scalar_home(type_).startswith("numeric"):  # it may come as 5.00
                return lambda value: _scaled(value, 0, 78).to_bytes(size, "little", signed=signed)
            return lambda value: int(value).to_bytes(size, "little", signed=signed)
        match type_.name:
            case "String":
                return _string
            case "FixedString":
                return partial(_fixed_string, int(type_.arguments[0]))
            case "Float32" | "Float64":
                return lambda value: _FLOATS[type_.name](float(value))
            case "Decimal":
                digits, scale = int(type_.arguments[0]), type_.scale
                size = next(size for most, size in _DECIMAL_BYTES.items() if digits <= most)
                return lambda value: _signed(_scaled(value, scale, digits), size)
            case "Bool":
                return lambda value: bytes([_TRUTHS[value.lower()]])
            case "UUID":
                return _uuid
            case "IPv4":
                return lambda value: ipaddress.IPv4Address(value.decode()).packed[::-1]
            case "IPv6":
                return _ipv6
            case "Enum8" | "Enum16":
                labels, size = type_.labels, int(type_.name[4:]) // 8
                return lambda value: _signed(labels[value.decode()], size)
            case "Time" | "Time64":
                return partial(_duration, type_.scale, 4 if type_.name == "Time" else 8)
            case "Date" | "Date32":
                return lru_cache(4096)(partial(_day, type_, *type_.days(self.version)))
        return partial(self._instant, type_.name, type_.scale, *type_.days(self.version))

    def _instant(self, name: str, scale: int, first: date, last: date, value: bytes) -> bytes:
        moment = datetime.fromisoformat(value.decode())
        if moment.tzinfo is None:
            moment = moment.replace(tzinfo=self.zone)
            if moment.astimezone(UTC).astimezone(self.zone) != moment:
                raise Unfit(Message("The clocks skip this time in the space's time zone."))
        moment = moment.astimezone(UTC)
        _require_within(moment.date(), first, last)
        ticks = (moment - _EPOCH) // _SECOND * 10**scale + _fraction(value, scale)
        return ticks.to_bytes(4, "little") if name == "DateTime" else _signed(ticks, 8)


def _null(type_: Type) -> bytes:
    if not type_.nullable:
        raise Unfit(Message("The column does not allow NULL."))
    return b"\1"


def _signed(number: int, size: int) -> bytes:
    return number.to_bytes(size, "little", signed=True)


def _length(count: int) -> bytes:
    if count < 128:
        return _SHORT_LENGTHS[count]
    return bytes([count & 127 | 128]) + _length(count >> 7)


def _string(value: bytes) -> bytes:
    return _length(len(value)) + value


def _fixed_string(size: int, value: bytes) -> bytes:
    if len(value) > size:
        raise Unfit(Message("It would be cut. Bytes kept: %(size)s.", size=size))
    return value.ljust(size, b"\0")


def _scaled(value: bytes, scale: int, digits: int) -> int:
    number = Decimal(value.decode()).scaleb(scale, _EXACT)
    if not number.is_finite() or (number and number.adjusted() >= digits):
        raise OverflowError
    return int(number)


def _uuid(value: bytes) -> bytes:
    raw = uuid.UUID(value.decode()).bytes
    return raw[7::-1] + raw[:7:-1]


def _ipv6(value: bytes) -> bytes:
    address = ipaddress.ip_address(value.decode())
    if b"%" in value:
        raise ValueError  # the zone would be lost
    return address.packed if address.version == 6 else bytes(10) + b"\xff\xff" + address.packed


def _day(type_: Type, first: date, last: date, value: bytes) -> bytes:
    day = datetime.fromisoformat(value.decode()).date()
    _require_within(day, first, last)
    days = (day - _EPOCH.date()).days
    return days.to_bytes(2, "little") if type_.name == "Date" else _signed(days, 4)


def _require_within(day: date, first: date, last: date) -> None:
    if not first <= day <= last:
        raise Unfit(
            Message("The column holds dates from %(first)s to %(last)s.", first=first, last=last)
        )


def _fraction(value: bytes, scale: int) -> int:
    digits = found[1] if (found := _FRACTION.search(value)) else b""
    if digits[scale:].strip(b"0"):
        raise Unfit(
            Message("It would be rounded. Digits kept after the second: %(scale)s.", scale=scale)
        )
    return int(digits[:scale].ljust(scale, b"0") or 0)


def _duration(scale: int, size: int, value: bytes) -> bytes:
    if not value or not (found := _DURATION.fullmatch(value)):
        raise ValueError
    days, hours, minutes, seconds = (int(part or 0) for part in found.group(1, 3, 4, 5))
    clock = (hours * 3600 + minutes * 60 + seconds) * 10**scale + _fraction(value, scale)
    ticks = days * 86400 * 10**scale + (-clock if found[2] == b"-" else clock)
    if abs(ticks) >= _LONGEST_DURATION_SECONDS * 10**scale:
        raise OverflowError
    return _signed(ticks, size)


def _read_json(value: bytes) -> Any:
    return json.loads(value.decode(), parse_float=Decimal, object_pairs_hook=_without_repeats)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError
    return members


def _document(value: Any) -> bytes:
    if not isinstance(value, dict):
        raise ValueError
    numbers = list(_numbers_in(value))
    # Integers that share an array with a fraction become floats.
    floats = any(listed and isinstance(number, Decimal) for number, listed in numbers)
    for number, listed in numbers:
        whole = isinstance(number, int) and -(2**63) <= number < 2**64 and not (floats and listed)
        if not whole and Decimal(repr(float(number))) != number:
            raise Unfit(Message("It would be rounded: the column keeps fewer significant digits."))
    return _string(as_json(value).encode())


def _numbers_in(value: Any, listed: bool = False) -> Iterator[tuple[int | Decimal, bool]]:
    """Each number, and whether it is within an array. Raises for what the JSON type drops."""
    if isinstance(value, dict):
        for key, one in value.items():
            if one is None or one == {} or "." in key:
                message = Message(
                    "ClickHouse's JSON type would not keep the key %(key)s: it drops nulls and "
                    "empty objects, and splits keys at dots. A String column keeps everything.",
                    key=as_json(key[:100]),
                )
                raise Unfit(message)
            yield from _numbers_in(one, listed)
    elif isinstance(value, list):
        for one in value:
            yield from _numbers_in(one, listed=True)
    elif type(value) in (int, Decimal):
        yield value, listed
