"""The fields of an index: their types, and what the warehouse selects for each."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from headrace.transfer.shapes import Field
from headrace.transfer.types import DATES, ColumnType, Family, compatible

Json = dict[str, Any]

WHOLE = ("byte", "short", "integer", "long", "unsigned_long")
MOMENTS = ("date", "date_nanos")
OBJECTS = ("object", "nested", "flattened", "flat_object")
_WORDS = ("text", "keyword", "wildcard", "match_only_text", "constant_keyword")
_WAREHOUSE_TYPES = {
    "byte": "smallint",
    "short": "smallint",
    "integer": "integer",
    "long": "bigint",
    "unsigned_long": "numeric(20,0)",
    "half_float": "real",
    "float": "real",
    "double": "double precision",
    "scaled_float": "numeric",
    "boolean": "boolean",
    "binary": "bytea",
    "ip": "inet",
    **dict.fromkeys(_WORDS, "text"),
    **dict.fromkeys(MOMENTS, "timestamp with time zone"),
}
LISTED = (
    *("long", "double", "boolean", "text", "keyword", "date", "binary", "ip"),
    *("object", "geo_point"),
)

_BY_BASE = {"smallint": "short", "integer": "integer", "bigint": "long", "real": "float"}
_BY_FAMILY = {
    Family.DECIMAL: "double",
    Family.FLOAT: "double",
    Family.BOOLEAN: "boolean",
    Family.TEXT: "text",
    Family.BINARY: "binary",
    Family.JSON: "object",
    **dict.fromkeys(DATES, "date"),
}
_USUAL: dict[str, Json] = {
    "text": {"fields": {"keyword": {"type": "keyword", "ignore_above": 256}}},
    # Parsed, it would refuse a JSON value that is no object, or whose keys change their types.
    "object": {"enabled": False},
}

_PATTERN_PARTS = {
    "yyyy": "YYYY",
    "uuuu": "YYYY",
    "MM": "MM",
    "dd": "DD",
    "HH": "HH24",
    "mm": "MI",
    "ss": "SS",
    "SSSSSS": "US",
    "SSS": "MS",
    "'T'": '"T"',
}
_PATTERN_PART = re.compile("|".join([*_PATTERN_PARTS, "[-/:., 年月日]"]))
_FINEST = {"US": "microsecond", "MS": "millisecond", "SS": "second", "MI": "minute", "DD": "day"}
_NAMED_PATTERNS = {
    "date": "yyyy-MM-dd",
    "year_month_day": "yyyy-MM-dd",
    "basic_date": "yyyyMMdd",
    "date_hour_minute_second": "yyyy-MM-dd'T'HH:mm:ss",
    "date_hour_minute_second_millis": "yyyy-MM-dd'T'HH:mm:ss.SSS",
}


def field_of(name: str, definition: Mapping[str, Any]) -> Field:
    """Its `comment` is a date's format."""
    kind = str(definition.get("type", "object"))
    form = str(definition.get("format", "")) if kind in MOMENTS else ""
    return Field(name, kind, _WAREHOUSE_TYPES.get(kind, "jsonb"), comment=form)


def definitions_in(mappings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Json]]:
    """Objects, and under dotted names what they hold."""
    for name, definition in mappings.get("properties", {}).items():
        if definition.get("type") != "alias":
            yield prefix + name, definition
            yield from definitions_in(definition, f"{prefix}{name}.")


def fields_of(mappings: Mapping[str, Any]) -> list[Field]:
    return [field_of(name, definition) for name, definition in definitions_in(mappings)]


def usual_definition(field: Field) -> Json:
    """For a new field that receives this column. Any field takes a list of its values."""
    source = ColumnType.parse(field.warehouse_type)
    family = replace(source, is_array=False).family
    kind = _BY_BASE.get(source.base) or _BY_FAMILY.get(family, "keyword")
    if source.is_array and family is Family.BINARY:
        kind = "keyword"
    return {"type": kind, **_USUAL.get(kind, {})}


def with_attributes(definition: Json, attributes: Json) -> Json:
    """Another type starts afresh, since it has other attributes. Null removes one."""
    kind = definition.get("type", "object")
    if attributes.get("type", kind) != kind:
        definition = {}
    elif attributes and kind == "object" and "enabled" not in attributes:
        definition = definition | {"enabled": None}
    return {key: value for key, value in (definition | attributes).items() if value is not None}


def accepts(field: Field, column: Field) -> bool:
    source = ColumnType.parse(field.warehouse_type)
    element = replace(source, is_array=False)
    if column.type in _WORDS:
        return True
    if column.type in OBJECTS:
        return element.family is Family.JSON
    if column.type not in _WAREHOUSE_TYPES:
        return source.family in (Family.TEXT, Family.JSON, Family.ARRAY)
    target = ColumnType.parse(column.warehouse_type)
    if not source.is_array:
        return compatible(field, column.warehouse_type)
    # Elements are not checked one by one, so the server must have no way to round them.
    if column.type in WHOLE:
        return element.family is Family.INTEGER
    return column.type != "binary" and (
        element.family is target.family or column.type == usual_definition(field)["type"]
    )


def selected(field: Field, column: Field, name: str) -> str:
    """SQL that gives the quoted column `name` as JSON on one line."""
    source = ColumnType.parse(field.warehouse_type)
    if source.is_array:
        if column.type in MOMENTS and source.base == "timestamp without time zone":
            name = f"{name}::timestamptz[]"
        return _on_one_line(f"to_json({name})") if source.base == "json" else f"to_json({name})"
    if source.family is Family.JSON:
        if column.type in _WORDS:
            is_object = f"left(ltrim({name}::text), 1) = '{{'"
            name = f"case when {is_object} then to_json({name}::text) else {name}::json end"
        return _on_one_line(name)
    if column.type in MOMENTS and source.family in DATES:
        return _moment(name, source.family, column.comment)
    if source.family is Family.BINARY:
        return f"to_json(replace(encode({name}, 'base64'), chr(10), ''))"
    if column.type in _WORDS and source.family not in (*DATES, Family.NETWORK):
        return f"to_json({name}::text)"
    if source.family is Family.BOOLEAN and column.type != "boolean":
        return f"{name}::integer"
    if source.family is Family.INTEGER and column.type == "boolean":
        return f"case {name} when 0 then 'false' when 1 then 'true' else {name}::text end"
    return f"to_json({name})"


def _on_one_line(value: str) -> str:
    # Inside a string these are escaped, so here they can only be white space.
    return f"translate(({value})::text, chr(9) || chr(10) || chr(13), '   ')"


def _moment(name: str, family: Family, formats: str) -> str:
    """In the first format that loses nothing. Else in ISO 8601, for the server to judge."""
    # The server would take a time without a zone for UTC. The session has the space's zone.
    iso = f"to_json({name}::timestamptz)" if family is Family.TIMESTAMP else f"to_json({name})"
    if not formats or "optional_time" in formats:
        return iso
    instant = name if family is Family.DATE else f"{name}::timestamptz"
    local, cases = f"{name}::timestamp", []
    for form in formats.split("||"):
        if form in ("epoch_millis", "epoch_second"):
            count = f"extract(epoch from {instant}) * {1000 if form == 'epoch_millis' else 1}"
            cases.append(f"when {count} = trunc({count}) then to_json(trunc({count}))")
        elif pattern := _to_char_pattern(form):
            unit = next(unit for part, unit in _FINEST.items() if part in pattern)
            fits = f"{local} = date_trunc('{unit}', {local}) and {local} >= '0001-01-01'"
            cases.append(f"when {fits} then to_json(to_char({local}, '{pattern}'))")
    if not cases:
        return iso
    return f"case when not isfinite({name}) then {iso} {' '.join(cases)} else {iso} end"


def _to_char_pattern(form: str) -> str | None:
    """Only known parts get through, so the result is safe in a string constant."""
    form = _NAMED_PATTERNS.get(form.removeprefix("strict_"), form)
    parts = _PATTERN_PART.findall(form)
    if "".join(parts) != form or not {"MM", "dd"} <= set(parts):
        return None
    return "".join(_PATTERN_PARTS.get(part, part) for part in parts)
