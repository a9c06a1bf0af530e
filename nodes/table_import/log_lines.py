"""What an import says about itself."""

from collections.abc import Iterator

from headrace.core.messages import Message
from headrace.transfer.connectors import Reading
from headrace.transfer.loading import Load
from headrace.transfer.pairing import namesake_problem
from headrace.transfer.shapes import TableShape
from jobs.context import Level
from nodes.table_import.config import LoadSettings, TableImportConfig
from nodes.table_import.plan import LoadPlan, Plan

Line = tuple[Message, Level]

MODES = {
    "overwrite": Message("overwrite"),
    "append": Message("append"),
    "upsert": Message("upsert"),
}


def opening(config: TableImportConfig, plan: Plan) -> Iterator[Line]:
    message = Message(
        "Importing %(table)s from %(source)s into %(target)s (%(mode)s).",
        table=plan.shape.name,
        source=config.source,
        target=plan.target,
        mode=MODES[config.mode],
    )
    yield message, "info"
    if plan.filter:
        yield Message("Filter: %(filter)s", filter=plan.filter), "info"


def left_out(config: LoadSettings, plan: LoadPlan) -> Iterator[Line]:
    fields, columns = {one.field.name for one in plan.pairs}, {one.column for one in plan.pairs}
    if unread := [field.name for field in plan.shape.fields if field.name not in fields]:
        yield Message("Fields that are not imported: %(names)s.", names=", ".join(unread)), "info"
    if config.partition:
        columns.add(plan.target.partition_by)
    if unfilled := [column for column in plan.target.columns if column.name not in columns]:
        # Left out of a written mapping, a column is a choice. By name, it may be a surprise.
        level: Level = "info" if config.mapping else "warning"
        names = ", ".join(column.name for column in unfilled)
        yield Message("Columns that no field is mapped to: %(names)s.", names=names), level
        for column in unfilled:
            if problem := namesake_problem(plan.shape.fields, column):
                yield problem, level


def streams(reading: Reading, shape: TableShape, kind: str) -> Message:
    if reading.streams > 1:
        return Message(
            "Reading in %(count)s streams, split by %(key)s.",
            count=reading.streams,
            key=shape.split_key,
        )
    if kind == "clickhouse":
        return Message("ClickHouse needs only one stream: it reads in parallel by itself.")
    if shape.split_key is None:
        return Message("Reading in one stream: the primary key is not a single integer.")
    return Message("Reading in one stream.")


def closing(load: Load, seconds: float) -> Iterator[Line]:
    for (repair, column), count in load.screen.repairs.items():
        if repair == "zero date":
            message = Message(
                "Zero dates loaded as NULL in %(column)s: %(count)s.", column=column, count=count
            )
        else:
            message = Message(
                "Values of %(column)s from which NUL characters were removed: %(count)s.",
                column=column,
                count=count,
            )
        yield message, "warning"
    message = Message(
        "Rows read: %(read)s, written: %(written)s, rejected: %(rejected)s, in %(seconds)s s.",
        read=load.read,
        written=load.written,
        rejected=load.rejected,
        seconds=f"{seconds:.1f}",
    )
    yield message, "warning" if load.rejected else "info"
