"""A table's definition as users give it, and the rules that it must keep."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from headrace.core.errors import Place, Problem, Refused
from headrace.core.messages import Message
from headrace.core.specs import Description, Invalid, Name, Spec
from headrace.transfer.custom_fields import QueriedCustomFields
from headrace.warehouse.column_types import parse_type
from headrace.warehouse.names import MASTER_DATA, MAX_IDENTIFIER_BYTES, TableName, check_length

MAX_COLUMNS = 1600
MAX_INDEXES = 32
MAX_INDEX_COLUMNS = 32
MAX_KEEP_DAYS = 36_500
MAX_AT_ONCE = 30

_SYSTEM_COLUMNS = {"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"}


def _checked_by(check: Callable[[str], str]) -> AfterValidator:
    def validate(text: str) -> str:
        try:
            return check(text)
        except Refused as refusal:
            raise Invalid(refusal.message) from None

    return AfterValidator(validate)


def _table_name(text: str) -> str:
    # Such a name needs no quotes in SQL.
    if not re.fullmatch(r"(?!\d)[^\WA-Z]+", TableName.parse(text).table):
        raise Refused(
            Message(
                "A table's name has lower-case letters, Chinese characters, digits and "
                "underscores, and does not begin with a digit."
            )
        )
    return text


def _column_name(text: str) -> str:
    check_length(text)
    if text in _SYSTEM_COLUMNS:
        raise Refused(Message("PostgreSQL keeps the column name %(name)s for itself.", name=text))
    return text


QualifiedName = Annotated[str, StringConstraints(strip_whitespace=True), _checked_by(_table_name)]
ColumnName = Annotated[Name, _checked_by(_column_name)]
TypeName = Annotated[
    str,
    StringConstraints(min_length=1, max_length=100),
    _checked_by(lambda text: str(parse_type(text))),
]
DisplayName = Annotated[str, StringConstraints(strip_whitespace=True, max_length=100)]
ModelVersion = Annotated[str, StringConstraints(strip_whitespace=True, max_length=32)]
Key = Annotated[list[str], Field(max_length=MAX_INDEX_COLUMNS)]
PartitionColumn = Annotated[str, StringConstraints(max_length=MAX_IDENTIFIER_BYTES)]
KeepDays = Annotated[int, Field(ge=0, le=MAX_KEEP_DAYS)]


class ColumnSpec(Spec):
    name: ColumnName
    type: TypeName
    nullable: bool = True
    display_name: DisplayName = ""
    comment: Description = ""


class ColumnChange(ColumnSpec):
    was: str | None = Field(None, description="Its present name, to rename it and keep its data.")


class IndexSpec(Spec):
    columns: Key = Field(min_length=1)
    unique: bool = False


Indexes = Annotated[list[IndexSpec], Field(max_length=MAX_INDEXES)]


class SourceTableSpec(Spec):
    source: Name
    table: str = Field(min_length=1, max_length=500)
    custom_fields: QueriedCustomFields = {}


class TableSpec(Spec):
    name: QualifiedName = Field(description="With its layer: stg.orders.")
    display_name: DisplayName = ""
    comment: Description = ""
    model_version: ModelVersion = Field("", description="For the mdm layer, where it starts at 1.")
    columns: list[ColumnSpec] = Field([], max_length=MAX_COLUMNS)
    primary_key: Key = []
    indexes: Indexes = []
    partition_by: PartitionColumn = Field(
        "", description="A date column: a partition for each day."
    )
    keep_days: KeepDays = Field(0, description="Older partitions are dropped. 0 keeps all.")
    keep_month_ends: bool = Field(False, description="Never drop the last day of a month.")


class NewTable(TableSpec):
    like: SourceTableSpec | None = Field(None, description="Take the columns from this table.")


class NewTables(Spec):
    tables: list[NewTable] = Field(min_length=1, max_length=MAX_AT_ONCE)


class TableChange(Spec):
    """What is left out stays as it is."""

    version: int | None = Field(None, description="Refuse the change if the table has moved on.")
    name: QualifiedName | None = None
    display_name: DisplayName | None = None
    comment: Description | None = None
    model_version: ModelVersion | None = None
    columns: list[ColumnChange] | None = Field(
        None, max_length=MAX_COLUMNS, description="All that remain, in order, and then new ones."
    )
    drop_columns: list[str] = Field([], max_length=MAX_COLUMNS)
    primary_key: Key | None = None
    indexes: Indexes | None = None
    partition_by: PartitionColumn | None = Field(None, description="Empty ends the partitioning.")
    keep_days: KeepDays | None = None
    keep_month_ends: bool | None = None
    force: bool = Field(False, description="Rename the table even if jobs use it.")


class Removal(Spec):
    force: bool = Field(False, description="Drop the table even if jobs use it.")


def check_definition(spec: TableSpec) -> None:
    """Refuse a definition whose parts do not fit together."""
    if problems := list(_problems(spec)):
        raise Refused.for_all(problems)


def _problems(spec: TableSpec) -> Iterator[Problem]:
    if spec.model_version and TableName.parse(spec.name).layer != MASTER_DATA:
        yield Problem(
            Message("Only a table in the mdm layer has a model version."), ("model_version",)
        )
    if not spec.columns:
        yield Problem(Message("A table needs at least one column."), ("columns",))
    names: set[str] = set()
    for position, column in enumerate(spec.columns):
        if column.name in names:
            message = Message("Another column is named %(name)s.", name=column.name)
            yield Problem(message, ("columns", position, "name"))
        names.add(column.name)
    yield from _key_problems(spec.primary_key, names, ("primary_key",))
    for position, index in enumerate(spec.indexes):
        yield from _key_problems(index.columns, names, ("indexes", position, "columns"))
        if index in spec.indexes[:position]:
            yield Problem(Message("This index is listed twice."), ("indexes", position, "columns"))
    yield from _partition_problems(spec)


def _partition_problems(spec: TableSpec) -> Iterator[Problem]:
    name = spec.partition_by
    if not name:
        if spec.keep_days or spec.keep_month_ends:
            message = Message("Only a partitioned table has a retention.")
            yield Problem(message, ("keep_days" if spec.keep_days else "keep_month_ends",))
        return
    types = {column.name: column.type for column in spec.columns}
    if name not in types:
        yield Problem(Message("The table has no column %(name)s.", name=name), ("partition_by",))
        return
    if types[name] != "date":
        message = Message(
            "A partition column has the type date, but %(name)s is %(type)s.",
            name=name,
            type=types[name],
        )
        yield Problem(message, ("partition_by",))
    message = Message(
        "The key and unique indexes must include the partition column %(name)s.", name=name
    )
    if spec.primary_key and name not in spec.primary_key:
        yield Problem(message, ("primary_key",))
    for position, index in enumerate(spec.indexes):
        if index.unique and name not in index.columns:
            yield Problem(message, ("indexes", position, "columns"))


def _key_problems(key: Sequence[str], columns: set[str], place: Place) -> Iterator[Problem]:
    for name, count in Counter(key).items():
        if name not in columns:
            yield Problem(Message("The table has no column %(name)s.", name=name), place)
        elif count > 1:
            yield Problem(Message("%(name)s is listed twice.", name=name), place)
