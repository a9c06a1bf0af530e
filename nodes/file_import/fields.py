"""A file's fields, held against the target."""

from collections.abc import Iterable

from headrace.core.cancellation import Cancellation
from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.files.folders import contents
from headrace.files.models import File
from headrace.transfer.pairing import by_name
from headrace.transfer.shapes import Field, TableShape
from headrace.transfer.tabular import Description, FileOptions, describe
from headrace.transfer.tabular.headers import matched
from headrace.transfer.tabular.opening import what_to_check
from headrace.warehouse.models import Table
from nodes.file_import.choosing import some_of
from nodes.file_import.config import FileImportConfig
from nodes.file_import.matching import Match
from nodes.table_import.plan import LoadPlan, pairs_for

# Holds the file's path below the node's folder.
FILE_FIELD = "_file"


def text_fields(names: Iterable[str]) -> tuple[Field, ...]:
    return tuple(Field(name, "text", "text") for name in dict.fromkeys(names))


def described(
    file: File,
    name: str,
    options: FileOptions,
    rows: int = 0,
    cancellation: Cancellation | None = None,
) -> Description:
    with contents.open_file(file) as stream:
        return describe(stream, name, options, rows, cancellation)


def shape_of(description: Description, wanted: Iterable[str]) -> TableShape:
    return description.shape(name for name in wanted if name != FILE_FIELD)


def check_mapping(config: FileImportConfig, target: Table) -> None:
    """As far as it can be without a file: there may be none yet."""
    mapping = config.mapping or {column.name: column.name for column in target.columns}
    types = {column.name: column.type for column in target.columns}
    fields = {
        field: Field(field, "", types.get(column, "text")) for column, field in mapping.items()
    }
    shared = [field for field in fields if list(mapping.values()).count(field) > 1]
    shape = TableShape("", "", tuple(fields.values()), (), None)
    pairs_for(config, shape.with_fields(text_fields(shared)), target)


def make_plan(
    config: FileImportConfig, target: Table, first: Match, cancellation: Cancellation
) -> LoadPlan:
    """The first file says which fields there are."""
    columns = [column.name for column in target.columns]
    wanted = list(config.mapping.values()) if config.mapping else columns
    found = described(first.file, first.path, config, 0, cancellation)
    shape = shape_of(found, wanted)
    present = [field.name for field in shape.fields]
    if config.mapping:
        # The reader looks for those under another header, or else says what the file has.
        added = [name for name in wanted if name not in present]
    else:
        _require_namesakes(config, found, shape, target)
        added = [FILE_FIELD] if FILE_FIELD in columns else []
    shape = shape.with_fields(text_fields(added))
    return LoadPlan(shape, target, pairs_for(config, shape, target))


def unfilled(config: FileImportConfig, plan: LoadPlan) -> list[str]:
    """The columns that are left out only because the first file has no field for them."""
    if config.mapping:
        return []
    columns = [column.name for column in plan.target.columns]
    present = matched(columns, [field.name for field in plan.shape.fields])
    return [name for name in columns if name not in present]


def _require_namesakes(
    config: FileImportConfig, found: Description, shape: TableShape, target: Table
) -> None:
    mapping = by_name(shape.fields, target.columns)
    spared = (FILE_FIELD, target.partition_by if config.partition else "")
    missing = [
        column.name
        for column in target.columns
        if column.name not in (*mapping, *spared) and not (mapping and column.nullable)
    ]
    if missing:
        message = Message(
            "%(file)s has no field for the columns %(missing)s. Its fields are: %(names)s. "
            "%(advice)s",
            advice=what_to_check(found.format, found.sheet, found.sheets),
            file=shape.name,
            missing=some_of(missing),
            names=some_of([field.name[:60] for field in shape.fields]),
        )
        raise Refused(message)
