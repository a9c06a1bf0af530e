"""A table's definition, proposed from a table of a source."""

import string
from collections import Counter
from typing import Any

from headrace.core.errors import HeadraceError, Refused, inside
from headrace.core.messages import Message
from headrace.core.specs import parse
from headrace.sources.services import browse, find_source
from headrace.spaces.access import Actor
from headrace.transfer.connectors import Connector
from headrace.transfer.custom_fields import customised
from headrace.transfer.pairing import plain_name
from headrace.transfer.shapes import TableShape
from headrace.warehouse.specs import NewTable, SourceTableSpec, TableSpec

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_COMMENT_LENGTH = 2000


def propose(actor: Actor, like: SourceTableSpec) -> dict[str, Any]:
    """Not yet validated, so that a name which the warehouse refuses can be shown and mended.

    Only the key is required: a source may deliver NULL for what it calls a value, as MySQL does
    for a zero date.
    """
    with inside("source"):
        connector = browse(actor, find_source(actor, like.source))
    shape = connector.describe(like.table)
    if isinstance(connector, Connector):
        shape = customised(type(connector), shape, like.custom_fields)
    names = _column_names(shape)
    return {
        "name": f"stg.{_table_name(shape.name)}",
        "comment": (shape.comment or "")[:_COMMENT_LENGTH],
        "columns": columns_like(shape),
        "primary_key": [names[name] for name in shape.primary_key],
    }


def columns_like(shape: TableShape) -> list[dict[str, str]]:
    """One for each field, in their order."""
    names = _column_names(shape)
    return [
        {
            "name": names[field.name],
            "type": field.warehouse_type,
            "comment": (field.comment or "")[:_COMMENT_LENGTH],
        }
        for field in shape.fields
    ]


def definition_like(actor: Actor, name: str, like: SourceTableSpec) -> TableSpec:
    with inside("like"):
        proposal = propose(actor, like) | {"name": name}
    try:
        return parse(TableSpec, proposal)
    except HeadraceError as error:
        message = Message(
            "Table %(table)s cannot be copied as it is. %(reason)s List the columns instead.",
            table=like.table,
            reason=error.message,
        )
        raise Refused(message, at="like") from None


def resolved(actor: Actor, new: NewTable) -> TableSpec:
    """The definition, with what it leaves out taken from the table that it is like."""
    if new.like is None:
        return new
    given = {key: getattr(new, key) for key in new.model_fields_set - {"like"}}
    return definition_like(actor, new.name, new.like).model_copy(update=given)


def _column_names(shape: TableShape) -> dict[str, str]:
    # SQL folds a name that is not quoted, so OrderId is found only if it is stored as orderid.
    folded = {field.name: plain_name(field).translate(_ASCII_LOWER) for field in shape.fields}
    uses = Counter(folded.values())
    return {name: lower if uses[lower] == 1 else name for name, lower in folded.items()}


def _table_name(source_name: str) -> str:
    table = source_name.rpartition(".")[2].translate(_ASCII_LOWER)
    name = "".join(character if character.isalnum() else "_" for character in table)
    return f"t_{name}" if name[:1].isdigit() else name
