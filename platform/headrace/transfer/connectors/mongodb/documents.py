"""Rows of the warehouse as documents. A value that BSON would alter raises `Unfit`."""

import json
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from decimal import Decimal, DecimalException
from functools import partial
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from bson import Binary, Decimal128, Int64, ObjectId
from bson.datetime_ms import DatetimeMS
from bson.errors import InvalidId

from headrace.core.messages import Message
from headrace.transfer.connectors.mongodb.queries import extended
from headrace.transfer.connectors.mongodb.values import Document
from headrace.transfer.fitting import Unfit

Reader = Callable[[str], Any]

_EPOCH = datetime.fromtimestamp(0, UTC)
_MILLISECOND = timedelta(milliseconds=1)
_BOOLEANS = {"t": True, "true": True, "1": True, "f": False, "false": False, "0": False}


def reader_of(type_name: str, zone: ZoneInfo) -> Reader:
    readers: dict[str, Reader] = {
        "string": str,
        "int": _integer,
        "long": lambda text: Int64(_integer(text)),
        "double": float,
        "decimal": _decimal,
        "bool": lambda text: _BOOLEANS[text.lower()],
        "date": partial(_date, zone),
        "objectId": ObjectId,
        "uuid": lambda text: Binary.from_uuid(UUID(text)),
        "binData": lambda text: bytes.fromhex(text[2:]),
        "object": partial(_json, zone),
        "array": partial(_json, zone),
    }
    read = readers[type_name]

    def checked(text: str) -> Any:
        try:
            return read(text)
        except (ValueError, KeyError, OverflowError, RecursionError, InvalidId):
            message = Message("MongoDB cannot store this value as %(type)s.", type=type_name)
            raise Unfit(message) from None

    return read if read is str else checked


def nested(flat: Document) -> Document:
    """With each dotted name as a path."""
    document: Document = {}
    for name, value in flat.items():
        *outer, last = name.split(".")
        level = document
        for step in outer:
            level = level.setdefault(step, {})
        level[last] = value
    return document


def _integer(text: str) -> int:
    if not -(2**63) <= (number := int(text)) < 2**63:
        raise OverflowError
    return number


def _decimal(text: str) -> Decimal128:
    try:
        return Decimal128(text)
    except DecimalException:
        raise Unfit(Message("This is not a number of at most 34 significant digits.")) from None


def _date(zone: ZoneInfo, text: str) -> DatetimeMS:
    moment = datetime.fromisoformat(text.strip())
    if moment.microsecond % 1000:
        message = Message(
            "MongoDB keeps times to the millisecond. The option cut_to_milliseconds drops the rest."
        )
        raise Unfit(message)
    aware = moment if moment.tzinfo else moment.replace(tzinfo=zone)
    return DatetimeMS((aware - _EPOCH) // _MILLISECOND)


def _json(zone: ZoneInfo, text: str) -> Any:
    hook = partial(extended, zone=zone)
    return json.loads(text, parse_int=_whole, parse_float=_fraction, object_hook=hook)


def _whole(text: str) -> int | Decimal128:
    number = int(text)
    return number if -(2**63) <= number < 2**63 else _decimal(text)


def _fraction(text: str) -> float | Decimal128:
    number = float(text)
    return number if Decimal(repr(number)) == Decimal(text) else _decimal(text)
