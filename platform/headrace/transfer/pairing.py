"""Which source field goes into which column."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

from headrace.core.errors import Problem, Refused
from headrace.core.messages import Message
from headrace.transfer.shapes import Field, Pair
from headrace.transfer.types import compatible


class Column(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def type(self) -> str: ...
    @property
    def nullable(self) -> bool: ...


def by_name(fields: Sequence[Field], columns: Sequence[Column]) -> dict[str, str]:
    """Each column's compatible field of the same name. Case decides only between two of them."""
    exact = {field.name: field for field in fields}
    folded = {field.name.casefold(): field for field in reversed(fields)}
    # A nested field's column is spared the dots, which SQL would need quotes for.
    folded = {plain_name(one).casefold(): one for one in fields} | folded
    return {
        column.name: field.name
        for column in columns
        if (field := exact.get(column.name) or folded.get(column.name.casefold()))
        and compatible(field, column.type)
    }


def plain_name(field: Field) -> str:
    return field.name.replace(".", "_") if field.loose else field.name


def paired(
    fields: Sequence[Field], columns: Sequence[Column], mapping: Mapping[str, str]
) -> list[Pair]:
    """The pairs in column order. `mapping` is {column: field}; problems are at their column."""
    known = {field.name: field for field in fields}
    if problems := list(_problems(known, {column.name: column for column in columns}, mapping)):
        raise Refused.for_all(problems)
    return [
        Pair(known[mapping[column.name]], column.name, column.type, column.nullable)
        for column in columns
        if column.name in mapping
    ]


def _problems(
    fields: Mapping[str, Field], columns: Mapping[str, Column], mapping: Mapping[str, str]
) -> Iterator[Problem]:
    for column, field in mapping.items():
        if column not in columns:
            yield Problem(Message("The target has no column %(name)s.", name=column), (column,))
        elif field not in fields:
            yield Problem(Message("The source table has no field %(name)s.", name=field), (column,))
        elif not compatible(fields[field], columns[column].type):
            yield Problem(incompatible(fields[field], columns[column]), (column,))
    if not mapping:
        yield Problem(
            Message("No field has the name of a column and a type that fits it. Map them by hand.")
        )
        return
    for name, unmapped in columns.items():
        if name not in mapping and not unmapped.nullable:
            message = Message(
                "The column %(name)s does not allow NULL, so a field must be mapped to it.",
                name=name,
            )
            yield Problem(namesake_problem(list(fields.values()), unmapped) or message, (name,))


def namesake_problem(fields: Sequence[Field], column: Column) -> Message | None:
    """Why the field that has the column's name does not go into it, if there is such a field."""
    for field in fields:
        if field.name.casefold() == column.name.casefold() and not compatible(field, column.type):
            return incompatible(field, column)
    return None


def incompatible(field: Field, column: Column) -> Message:
    return Message(
        "The field %(field)s (%(field_type)s) is not compatible with the column %(column)s "
        "(%(column_type)s).",
        field=field.name,
        field_type=field.type,
        column=column.name,
        column_type=column.type,
    )
