"""Exporting to ClickHouse."""

from collections.abc import Iterator
from dataclasses import replace

from headrace.core.cancellation import Cancellation
from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.transfer.connectors import errors
from headrace.transfer.connectors.base import BROWSE_SECONDS
from headrace.transfer.connectors.clickhouse import catalogue
from headrace.transfer.connectors.clickhouse.catalogue import Table
from headrace.transfer.connectors.clickhouse.client import WHOLE_RESULTS, Client, require_settings
from headrace.transfer.connectors.clickhouse.inserting import BATCH_BYTES, BATCH_ROWS, Inserter
from headrace.transfer.connectors.clickhouse.overwriting import Overwrite
from headrace.transfer.connectors.clickhouse.packing import STRUCTURES, can_pack
from headrace.transfer.connectors.clickhouse.types import (
    INSTANTS,
    TIMES,
    Type,
    Version,
    scalar_home,
    warehouse_type,
)
from headrace.transfer.connectors.writing import Exporter, NoOptions, Order, Target, run_statements
from headrace.transfer.ledger import Ledger
from headrace.transfer.rows import Chunk
from headrace.transfer.shapes import Field, Pair
from headrace.transfer.types import ColumnType, Family, compatible

# An answer must mean that the rows are stored, even if the same rows were stored before.
_ESSENTIAL = {
    "insert_deduplicate": "0",
    "deduplicate_insert": "disable",
    "deduplicate_insert_select": "disable",
    "wait_for_async_insert": "1",
    "input_format_allow_errors_num": "0",
    "input_format_allow_errors_ratio": "0",
}
_WRITING = {
    "async_insert": "0",
    "insert_distributed_sync": "1",
    "distributed_foreground_insert": "1",
    "mutations_sync": "2",
    # The server splits a block by partition, and by default refuses more than a hundred.
    "max_partitions_per_insert_block": "0",
    # A batch must be one block, to be taken or refused as a whole.
    "max_insert_block_size": str(8 * BATCH_ROWS),
    "max_insert_block_size_bytes": "0",
    "min_insert_block_size_rows": str(8 * BATCH_ROWS),
    "min_insert_block_size_bytes": str(16 * BATCH_BYTES),
    "input_format_binary_read_json_as_string": "1",
    "input_format_json_read_bools_as_numbers": "0",
    "input_format_json_read_bools_as_strings": "0",
    "input_format_json_read_numbers_as_strings": "0",
    "input_format_try_infer_dates": "0",
    "input_format_try_infer_datetimes": "0",
}
# Only these can delete by what another table holds: a replica would lack that table.
_STAGED_ENGINES = ("MergeTree", "ReplacingMergeTree")
_KEYLESS_ENGINES = ("Log", "TinyLog", "StripeLog", "Memory", "Null")
_LISTED = (
    *("Int32", "UInt64", "Decimal(18, 4)", "Float64", "Bool", "String", "FixedString(8)"),
    *("Date", "DateTime", "DateTime64(3)", "Time64(6)", "UUID", "IPv6"),
    *("Array(Int32)", "Map(String, String)", "JSON"),
)


class ClickHouseExporter(Exporter[NoOptions]):
    options_class = NoOptions
    takes_sql = True
    parallel = True
    modes = {
        "insert": Message("Add to the rows that are there."),
        "overwrite": Message("Replace rows with the same sorting key; add the rest."),
    }
    listed_columns = [Field(one, one, warehouse_type(one, Version((25, 8)))) for one in _LISTED]

    def describe(self, table: str, options: NoOptions, cancellation: Cancellation) -> Target:
        found = _table(Client(self.address, cancellation, BROWSE_SECONDS), table)
        if found.engine in ("View", "Dictionary"):
            message = Message("%(table)s is a view or dictionary, and takes no rows.", table=table)
            raise Refused(message, at="table")
        columns = tuple(column.field for column in found.columns if column.writable)
        key = tuple(field.name for field in found.sorted_by)
        return Target(table, columns, key, path=found.path)

    @classmethod
    def accepts(cls, field: Field, column: Field) -> bool:
        type_, source = Type.parse(column.type), ColumnType.parse(field.warehouse_type)
        if not can_pack(type_):
            return False
        if type_.name == "Array" and source.is_array:
            member = replace(column, type=type_.arguments[0])
            if Type.parse(member.type).name != "Array":
                field = replace(field, warehouse_type=field.warehouse_type.removesuffix("[]"))
            return cls.accepts(field, member)
        if type_.name in STRUCTURES:
            return source.family is Family.JSON
        # Their home is text if they are finer than the warehouse's.
        timed = type_.name in (*INSTANTS, *TIMES)
        return compatible(field, scalar_home(Type(type_.name, ("0",)) if timed else type_))

    def selected(self, order: Order[NoOptions], pair: Pair, column: str) -> str:
        listed = Type.parse(order.target.column(pair.column).type).name == "Array"
        return f"to_json({column})" if listed else column

    def check(self, order: Order[NoOptions]) -> None:
        if order.mode == "overwrite":
            client = Client(self.address, Cancellation(), BROWSE_SECONDS)
            _require_overwritable(_table(client, order.target.name), order)

    def export(
        self, order: Order[NoOptions], chunks: Iterator[Chunk], ledger: Ledger, stop: Cancellation
    ) -> None:
        client = Client(self.address, stop, None)
        needed = WHOLE_RESULTS | _ESSENTIAL
        locked = client.adopt({**needed, **_WRITING, "readonly": "0"})
        if "readonly" in locked:
            raise Refused(Message("The source's user may only read."), at="source")
        require_settings(locked, needed)
        scripts = client.under(stop, None)
        scripts.adopt({"session_timezone": order.time_zone})

        def run(statement: str) -> None:
            scripts.execute(statement)
            ledger.leaves(Message("The SQL statements that were run are not undone."))

        run_statements(order.pre_sql, "pre_sql", run, ledger, stop)
        table = _table(client, order.target.name)
        order.require_unchanged(
            Target(order.target.name, tuple(one.field for one in table.columns))
        )
        if order.mode == "overwrite":
            _require_overwritable(table, order)
        if order.replaces_by_key and table.engine in _STAGED_ENGINES:
            Overwrite(client, table, order, ledger).run(chunks)
        else:
            if table.replacing:
                message = Message(
                    "The table's engine keeps one whole row for each key. Until it has merged "
                    "them, read it with FINAL."
                )
                ledger.log(message)
            Inserter(client, table, order, ledger, ledger.reject).insert(chunks)
        ledger.require_balance()
        run_statements(order.post_sql, "post_sql", run, ledger, stop)


def _table(client: Client, name: str) -> Table:
    found = catalogue.find_table(client, name)
    if not found or not found.columns:
        raise errors.missing_target(name, (one.name for one in catalogue.list_tables(client)))
    return found


def _require_overwritable(table: Table, order: Order[NoOptions]) -> None:
    if table.engine in _KEYLESS_ENGINES or (
        table.engine.endswith("MergeTree") and not table.sorted_by
    ):
        return
    if table.engine not in _STAGED_ENGINES and not table.replacing:
        message = Message(
            "Rows of a %(engine)s table cannot be replaced by key. Insert instead, with a pre-SQL "
            "that deletes the old rows.",
            engine=table.engine,
        )
        raise Refused(message, at="mode")
    for field in table.sorted_by:
        if field.nullable or field.name not in order.columns:
            message = Message(
                "To overwrite, each column of the sorting key must be mapped and must not be "
                "Nullable. %(name)s is not so.",
                name=field.name,
            )
            raise Refused(message, at="mode")
