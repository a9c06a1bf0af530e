"""The fields of a collection, as far as some of its documents show them."""

from collections.abc import Iterable, Set

from headrace.transfer.shapes import Field

KEY = "_id"
# A custom field of this name holds the second in which an ObjectId was made.
ID_TIME = "_id.$time"
MIXED = "mixed"
# Any other type of BSON is read as text.
WAREHOUSE_TYPES = {
    "string": "text",
    "int": "bigint",  # the shell and most drivers move on to a long as a number grows
    "long": "bigint",
    "double": "double precision",
    "decimal": "numeric",
    "bool": "boolean",
    "date": "timestamp(3) with time zone",
    "objectId": "text",
    "uuid": "uuid",
    "binData": "bytea",
    "object": "jsonb",
    "array": "jsonb",
    MIXED: "text",
}
# Each name, with the types that a field of it holds exactly. The narrowest come first.
_WIDENINGS = {
    "long": {"int", "long"},
    "double": {"int", "double"},
    "decimal": {"int", "long", "double", "decimal"},
    "object": {"object", "array"},
}


def field_of(name: str, type_name: str) -> Field:
    warehouse_type = WAREHOUSE_TYPES.get(type_name, "text")
    return Field(name, type_name, warehouse_type, nullable=name != KEY, loose=True)


def inferred(values: Iterable[tuple[str, str]]) -> tuple[Field, ...]:
    """From the name and type of each value, in the order in which the names first appear."""
    seen: dict[str, set[str]] = {}
    for name, type_name in values:
        seen.setdefault(name, set()).add(type_name)
    return tuple(field_of(name, _common(types - {"null"})) for name, types in seen.items())


def _common(types: Set[str]) -> str:
    if len(types) == 1:
        return next(iter(types))
    return next((name for name, held in _WIDENINGS.items() if types and types <= held), MIXED)
