"""The fields of a schemaless table that its sample does not show."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Annotated

import pydantic

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.core.specs import Invalid
from headrace.transfer.connectors import Connector
from headrace.transfer.shapes import Field, TableShape

MAX_CUSTOM_FIELDS = 200


def _paths(fields: dict[str, str]) -> dict[str, str]:
    for name in fields:
        if not all(name.split(".")) or len(name) > 300:
            message = Message(
                "“%(name)s” is not a field's name. Put one dot between the levels: pay.sum.",
                name=name[:60],
            )
            raise Invalid(message)
    return fields


# {name: the source's word for its type}
CustomFields = Annotated[
    dict[str, str],
    pydantic.Field(max_length=MAX_CUSTOM_FIELDS),
    pydantic.AfterValidator(_paths),
]


def _from_query(given: object) -> object:
    return (
        pydantic.TypeAdapter(dict[str, str]).validate_json(given)
        if isinstance(given, str)
        else given
    )


# In a URL's query they are one JSON object.
QueriedCustomFields = Annotated[CustomFields, pydantic.BeforeValidator(_from_query)]


def custom_fields(connector: type[Connector], given: Mapping[str, str]) -> list[Field]:
    types = connector.custom_types
    if given and not types:
        message = Message("%(kind)s sources have no custom fields.", kind=connector.label)
        raise Refused(message, at="custom_fields")
    for name, word in given.items():
        if word not in types:
            message = Message("Choose one of: %(choices)s.", choices=", ".join(types))
            raise Refused(message, at=("custom_fields", name))
    return [Field(name, word, types[word], loose=True) for name, word in given.items()]


def customised(shape: TableShape, fields: Iterable[Field]) -> TableShape:
    """Each of the fields is added, or takes the place of its namesake."""
    merged = {field.name: field for field in (*shape.fields, *fields)}
    return replace(shape, fields=tuple(merged.values()))
