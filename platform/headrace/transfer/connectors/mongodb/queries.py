"""The queries that a selection sends."""

import json
import re
from datetime import UTC, date, datetime, time
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from bson import Decimal128, ObjectId, Regex, encode, json_util
from bson.errors import BSONError

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.transfer.connectors.base import Bound, Highest, Selection, Window
from headrace.transfer.connectors.mongodb.fields import ID_TIME, KEY
from headrace.transfer.connectors.mongodb.values import CODEC, Document
from headrace.transfer.parallel import KeyRange

_DECIMAL_DIGITS = 34
_ORDERED_TYPES = {"bigint": ["int", "long"], "numeric": ["number"]}


def filter_of(condition: str, time_zone: str) -> Document:
    """`condition` is Extended JSON, as `bind_query` gives it."""
    hook = partial(extended, zone=ZoneInfo(time_zone))
    try:
        query = json.loads(condition or "{}", object_hook=hook)
    except ValueError as error:
        message = Message("The filter has a value that cannot be read: %(value)s", value=error)
        raise Refused(message, at="filter") from None
    return query if isinstance(query, dict) else json.loads(condition)


def extended(document: Document, zone: ZoneInfo) -> Any:
    """The value that an object of Extended JSON stands for. Raises `ValueError` with the object."""
    try:
        match document:
            case {"$regex": _}:
                return document  # the driver would drop the operators beside it
            case {"$regularExpression": {"pattern": str(pattern), "options": str(options)}}:
                if set(options) - set("imsux"):
                    raise ValueError
                return Regex(pattern, options)
            case {"$date": str(text)} if len(document) == 1:
                moment = datetime.fromisoformat(text)
                if moment.microsecond % 1000 or re.search(r"\.\d{6}0*[1-9]", text):
                    raise ValueError
                return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)
        value = json_util.object_hook(document)
        if value is not document:
            encode({"value": value}, codec_options=CODEC)  # such as a long that is too long
        return value
    except (ValueError, TypeError, LookupError, ArithmeticError, AttributeError, BSONError):
        raise ValueError(json.dumps(document, ensure_ascii=False, default=str)[:200]) from None


def pipeline_of(selection: Selection, keys: KeyRange) -> list[Document]:
    conditions = [filter_of(selection.filter, selection.time_zone), _part(selection), _range(keys)]
    part = selection.part
    stages = [
        *(("$match", condition) for condition in conditions),
        ("$sort", isinstance(part, Highest) and {_stored_name(part.field.name): -1}),
        ("$limit", selection.limit),
        ("$project", _projection(selection)),
    ]
    return [{name: stage} for name, stage in stages if stage]


def _projection(selection: Selection) -> Document | None:
    """None where whole documents are needed, or cost the server less."""
    names = {field.name for field in selection.fields}
    if names >= {field.name for field in selection.table.fields}:
        return None
    if any(not name or "." in name or name.startswith("$") for name in names):
        return None
    return dict.fromkeys(names, True)


def _stored_name(name: str) -> str:
    return KEY if name == ID_TIME else name


def _id_at(moment: datetime, filler: bytes) -> ObjectId:
    seconds = min(max(int(moment.timestamp()), 0), 2**32 - 1)
    return ObjectId(seconds.to_bytes(4) + filler * 8)


def _part(selection: Selection) -> Document:
    match selection.part:
        case Window(field, datetime() as moment) if field.name == ID_TIME:
            return {KEY: {"$not": {"$lt": _id_at(moment, b"\0")}}}
        case Highest(field, datetime() as moment) if field.name == ID_TIME:
            return {KEY: {"$lte": _id_at(moment, b"\xff")}}
        case Window(field, start):
            # Unlike $gte, this also finds null, a missing field and a value of another type.
            return {field.name: {"$not": {"$lt": _bson(start, ROUND_FLOOR)}}}
        case Highest(field, ceiling):
            numbers = _ORDERED_TYPES.get(field.warehouse_type)
            condition: Document = {"$type": numbers or "date", "$not": {"$type": "array"}}
            if numbers:
                condition["$lt"] = float("inf")
            if ceiling is not None:
                condition["$lte"] = _bson(ceiling, ROUND_CEILING)
            return {field.name: condition}
    return {}


def _range(keys: KeyRange) -> Document:
    """Keys that are no numbers fall into the first range."""
    if keys.start is None:
        return {} if keys.stop is None else {KEY: {"$not": {"$gte": keys.stop}}}
    return {KEY: {"$gte": keys.start} | ({} if keys.stop is None else {"$lt": keys.stop})}


def _bson(bound: Bound, rounding: str) -> object:
    if isinstance(bound, datetime):
        return bound  # the driver cuts it down to milliseconds
    if isinstance(bound, int) and -(2**63) <= bound < 2**63:
        return bound
    if isinstance(bound, date):
        return datetime.combine(bound, time(), UTC)
    return Decimal128(Context(_DECIMAL_DIGITS, rounding).create_decimal(bound))
