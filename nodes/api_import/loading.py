"""JSON records into a staging table, with the table import's modes, screening and trial."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any

from headrace.core.errors import Refused, inside
from headrace.core.messages import Message
from headrace.spaces.access import Actor
from headrace.transfer.apis.records import Encoder, distrusted
from headrace.transfer.apis.specs import ResponseField
from headrace.transfer.connectors import Reading
from headrace.transfer.rows import Chunk
from headrace.transfer.shapes import TableShape
from headrace.warehouse.names import TableName
from headrace.warehouse.sessions import Session
from headrace.warehouse.tables import find_table
from jobs.context import NodeContext, NodeResult
from nodes.table_import.config import LoadSettings
from nodes.table_import.importing import Import
from nodes.table_import.plan import LoadPlan, pairs_for

_CHUNK_RECORDS = 2000


def staging_table(name: str) -> TableName:
    with inside("target"):
        table = TableName.parse(name)
        if table.layer != "stg":
            raise Refused(Message("Choose a table of the stg layer."))
    return table


def plan_for(settings: LoadSettings, shape: TableShape, actor: Actor) -> LoadPlan:
    with inside("target"):
        target = find_table(actor, settings.target)
    return LoadPlan(shape, target, pairs_for(settings, shape, target))


def load_records(
    settings: LoadSettings,
    plan: LoadPlan,
    fields: Mapping[str, ResponseField],
    batches: Iterable[Sequence[Any]],
    context: NodeContext,
    session: Session,
    *,
    expected: int | None = None,
    whole_trial: bool = False,
) -> NodeResult:
    """Loads within `session`, for the caller to commit. `whole_trial` lifts a trial's limit."""
    encoder = Encoder(fields, plan.pairs)

    def chunks(limit: int | None) -> Iterator[Chunk]:
        read = 0
        for batch in batches:
            records = batch if limit is None else batch[: limit - read]
            for start in range(0, len(records), _CHUNK_RECORDS):
                context.cancellation.check()
                yield encoder.chunk(records[start : start + _CHUNK_RECORDS])
            read += len(records)
            if read == limit:
                break
        if read and encoder.unseen:
            names = ", ".join(sorted(encoder.unseen))
            message = Message(
                "No record has these fields. Check their paths: %(names)s.", names=names
            )
            if encoder.unseen == {pair.field.name for pair in plan.pairs}:
                raise Refused(message)
            context.report.log(message, "warning")

    def rows(limit: int | None) -> AbstractContextManager[Reading]:
        return nullcontext(Reading(chunks(limit), expected=expected))

    screened = replace(plan, pairs=distrusted(plan.pairs))
    return Import(settings, screened, context, session, rows).run(whole_trial=whole_trial)
