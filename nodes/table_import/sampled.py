"""The fields that an import sees in a table which has no schema."""

from collections.abc import Mapping

from headrace.sources.kinds import connector_class
from headrace.sources.models import Source
from headrace.transfer.connectors.mongodb.fields import MIXED
from headrace.transfer.custom_fields import customised
from headrace.transfer.shapes import Field, TableShape
from headrace.warehouse.models import Table
from nodes.models import KnownShape


def completed(
    source: Source, shape: TableShape, target: Table, custom: Mapping[str, str]
) -> TableShape:
    """With the custom fields, and with what earlier samples showed.

    A field that has left the sample may still be in the documents between its ends, and a few odd
    values do not change what a field is.
    """
    if source.is_api:
        return shape
    if shape.sampled:
        known = KnownShape.objects.filter(source=source, table=shape.name, target=target).first()
        typed = {field.name for field in shape.fields if field.type != MIXED}
        shape = shape.with_fields(
            Field(name, was, held_by, loose=True)
            for name, (was, held_by) in (known.fields if known else {}).items()
            if name not in typed
        )
    return customised(connector_class(source.kind), shape, custom)
