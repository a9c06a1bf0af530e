from typing import Annotated

from pydantic import Field, JsonValue, StringConstraints

from headrace.core.specs import Name, Spec
from headrace.transfer.connectors.writing import Mode
from nodes.table_import.config import MAX_BAD_ROWS, MAX_CONCURRENCY, TableName

Statements = Annotated[str, StringConstraints(max_length=100_000)]


class TableExportConfig(Spec):
    """`table` is in this space, and `target` in the source."""

    table: TableName
    source: Name
    target: TableName
    filter: Annotated[str, StringConstraints(max_length=20_000)] = ""
    mode: Mode = "insert"
    split_column: Annotated[str, StringConstraints(max_length=300)] = ""
    concurrency: int = Field(5, ge=1, le=MAX_CONCURRENCY)
    max_bad_rows: int = Field(0, ge=0, le=MAX_BAD_ROWS)
    # {target field: column of the table}; by name when absent.
    mapping: Annotated[dict[TableName, str], Field(min_length=1)] | None = None
    pre_sql: Statements = ""
    post_sql: Statements = ""
    # Those of the source's kind: see its exporter's `options_class`.
    options: dict[str, JsonValue] = Field(default_factory=dict)
