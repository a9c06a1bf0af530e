"""The fields of a schemaless table that its sample does not show."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Annotated

import pydantic

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.core.specs import Invalid
from headrace.transfer.connectors import Server
from headrace.transfer.connectors.mongodb.fields import ID_TIME
from headrace.transfer.shapes import Field, TableShape

MAX_CUSTOM_FIELDS = 200


def _paths(fields: dict[str, str]) -> dict[str, str]:
    for name in fields:
        if not all(name.split(".")) or len(name) > 300 or not name.isprintable():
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
    with suppress(ValueError, RecursionError):
        return json.loads(given) if isinstance(given, str) else given
    return given


# In a URL's query they are one JSON object.
QueriedCustomFields = Annotated[CustomFields, pydantic.BeforeValidator(_from_query)]


def customised(connector: type[Server], shape: TableShape, given: Mapping[str, str]) -> TableShape:
    types = connector.custom_types
    if given and not types:
        message = Message("%(kind)s sources have no custom fields.", kind=connector.label)
        raise Refused(message, at="custom_fields")
    for name, word in given.items():
        choices = ["date"] if name == ID_TIME else list(types)
        if word not in choices:
            message = Message("Choose one of: %(choices)s.", choices=", ".join(choices))
            raise Refused(message, at=("custom_fields", name))
    fields = [Field(name, word, types[word], loose=True) for name, word in given.items()]
    return replace(shape.with_fields(fields), custom=tuple(given)) if given else shape
