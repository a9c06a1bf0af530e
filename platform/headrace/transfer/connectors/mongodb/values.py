"""BSON values as the text that PostgreSQL reads. It works by column, where `map` does the loops."""

import json
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import repeat
from types import NoneType
from typing import Any
from uuid import UUID

from bson import Binary, DBRef, Decimal128, Int64, ObjectId, json_util
from bson.binary import UuidRepresentation
from bson.codec_options import CodecOptions, DatetimeConversion
from bson.datetime_ms import DatetimeMS

from headrace.transfer.connectors.mongodb.fields import ID_TIME, KEY
from headrace.transfer.rows import NULL, STRAY, Chunk
from headrace.transfer.shapes import Field

Document = dict[str, Any]
Speller = Callable[[Any], str]

# Text that is not UTF-8 keeps its bytes, so that the warehouse rejects that row alone.
CODEC: CodecOptions[Document] = CodecOptions(
    unicode_decode_error_handler="surrogateescape",
    uuid_representation=UuidRepresentation.STANDARD,
    datetime_conversion=DatetimeConversion.DATETIME_AUTO,
)
_JSON = json_util.RELAXED_JSON_OPTIONS.with_options(uuid_representation=UuidRepresentation.STANDARD)
_TYPE_NAMES: dict[type, str] = {
    NoneType: "null",
    str: "string",
    int: "int",
    Int64: "long",
    float: "double",
    Decimal128: "decimal",
    bool: "bool",
    datetime: "date",
    DatetimeMS: "date",
    ObjectId: "objectId",
    UUID: "uuid",
    bytes: "binData",
    Binary: "binData",
    dict: "object",
    DBRef: "object",
    list: "array",
}
_ESCAPES = {"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"}
_NULL, _STRAY = NULL.decode(), STRAY.decode()
_EPOCH = datetime.fromisoformat("1970-01-01")
_CYCLE_YEARS, _CYCLE_MILLISECONDS = 400, 146_097 * 86_400_000
_COEFFICIENT = (1 << 113) - 1
_EXPONENT_BIAS = 6176
_DECIMAL_DIGITS = 34


def type_name(value: object) -> str:
    return _TYPE_NAMES.get(type(value)) or type(value).__name__.lower()


def chunk_of(documents: Sequence[Document], fields: Sequence[Field]) -> Chunk:
    columns = {field: _column(_values(documents, field.name), field) for field in set(fields)}
    rows = zip(*(columns[field] for field in fields), strict=True)
    text = "\n".join([*map("\t".join, rows), ""])
    return Chunk(text.encode(errors="surrogateescape"), len(documents))


def _values(documents: Sequence[Document], name: str) -> list[Any]:
    if "." not in name:
        return list(map(dict.get, documents, repeat(name)))
    if name == ID_TIME:
        return [_time_of(one.get(KEY)) for one in documents]
    steps = name.split(".")
    return [one[name] if name in one else _descend(one, steps) for one in documents]


def _time_of(key: object) -> datetime | None:
    return key.generation_time.replace(tzinfo=None) if isinstance(key, ObjectId) else None


def _descend(value: Any, steps: Sequence[str]) -> Any:
    """In an array, a number picks one item and a name picks that field of each."""
    for index, step in enumerate(steps):
        if isinstance(value, DBRef):
            value = value.as_doc()
        if isinstance(value, dict):
            value = value.get(step)
        elif not isinstance(value, list):
            return None
        elif step.isdecimal():
            value = value[int(step)] if int(step) < len(value) else None
        else:
            return [_descend(item, steps[index:]) for item in value]
    return value


def _column(values: list[Any], field: Field) -> list[str]:
    types = set(map(type, values))
    present = values if NoneType not in types else [one for one in values if one is not None]
    types.discard(NoneType)
    spellers = {kind: _speller(kind, field) for kind in types}
    if types == {str} and spellers[str] is str:
        texts = present
    elif len(types) == 1:
        texts = list(map(spellers[next(iter(types))], present))
    else:
        texts = [spellers[type(value)](value) for value in present]
    whole = "".join(texts)
    for special, escape in _ESCAPES.items():
        if special in whole:
            texts = [text.replace(special, escape) for text in texts]
    if (held := _HELD.get(field.warehouse_type)) and not types <= held:
        pairs = zip(present, texts, strict=True)
        texts = [text if type(value) in held else _STRAY + text for value, text in pairs]
    if present is values:
        return texts
    following = iter(texts)
    return [_NULL if value is None else next(following) for value in values]


def _speller(kind: type, field: Field) -> Speller:
    return _json if field.warehouse_type == "jsonb" else _SPELLERS.get(kind, _json)


def _decimal(value: Decimal128) -> str:
    # The driver's own way takes ten times as long.
    bits = int.from_bytes(value.bid, "little")
    scale = _EXPONENT_BIAS - (bits >> 113 & 0x3FFF)
    digits = str(bits & _COEFFICIENT)
    if not 0 <= scale <= _DECIMAL_DIGITS or len(digits) > _DECIMAL_DIGITS:
        return str(value)
    if scale:
        digits = digits.zfill(scale + 1)
        digits = f"{digits[:-scale]}.{digits[-scale:]}"
    return f"-{digits}" if bits >> 127 else digits


def _moment(value: datetime) -> str:
    return value.isoformat(" ") + "+00"


def _distant_moment(value: DatetimeMS) -> str:
    """Outside Python's years. The calendar repeats itself, so a nearer year stands in."""
    cycles, rest = divmod(int(value), _CYCLE_MILLISECONDS)
    near = _EPOCH + timedelta(milliseconds=rest)
    year = near.year + cycles * _CYCLE_YEARS
    after_year = _moment(near)[4:]
    return f"{year:04}{after_year}" if year > 0 else f"{1 - year:04}{after_year} BC"


def _binary(value: bytes) -> str:
    return f"\\x{value.hex()}"


_plain_json = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, default=lambda value: json_util.default(value, _JSON)
).encode


def _json(value: object) -> str:
    try:
        return _plain_json(value)
    except ValueError:  # NaN or an infinity, which only the slower way can write
        return json_util.dumps(value, json_options=_JSON, ensure_ascii=False)


_SPELLERS: Mapping[type, Speller] = {
    str: str,
    int: repr,
    Int64: int.__repr__,
    float: repr,
    Decimal128: _decimal,
    bool: ("false", "true").__getitem__,
    datetime: _moment,
    DatetimeMS: _distant_moment,
    ObjectId: str,
    UUID: str,
    bytes: _binary,
    Binary: _binary,
}
# The values that are at home in a field of each type. Text and JSON hold any.
_HELD: Mapping[str, set[type]] = {
    "bigint": {int, Int64},
    "double precision": {int, float},
    "numeric": {int, Int64, float, Decimal128},
    "boolean": {bool},
    "timestamp(3) with time zone": {datetime, DatetimeMS},
    "uuid": {UUID},
    "bytea": {bytes, Binary},
}
