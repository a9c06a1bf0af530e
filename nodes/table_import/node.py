from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from headrace.core.errors import inside
from headrace.core.messages import Message
from headrace.sources import services as sources
from headrace.transfer.connectors import Reading, Selection, dialect_of
from headrace.transfer.loading import identical
from headrace.warehouse import tables
from headrace.warehouse.names import TableName
from jobs.context import NodeContext, NodeResult
from jobs.lineage import Catalogue, Step
from jobs.node_types import NodeType, Scope, Use, register
from nodes.source_limits import Share, share_of
from nodes.table_import import drift, log_lines, steps, watermark
from nodes.table_import.config import TableImportConfig
from nodes.table_import.importing import Import
from nodes.table_import.partition import check_partition, replaced_whole
from nodes.table_import.plan import Plan, bound_filter, find_ends, make_plan
from nodes.table_import.watermark import Increment, Opener


class TableImport(NodeType[TableImportConfig]):
    name = "table_import"
    label = Message("Table import")
    summary = Message("Copy a database table into a table of this space.")
    icon = "database-import"
    colour = "#0ca678"
    group = "input"
    editor = "js/nodes/table_import/editor.js"
    config_class = TableImportConfig
    transactional = True
    transfers = True

    def outside_effect(self, config: TableImportConfig) -> None:
        return None

    def uses(self, config: TableImportConfig, scope: Scope) -> list[Use]:
        with inside("source"):
            source = sources.find_source(scope.actor, config.source)
        source.require_importable()
        with inside("target"):
            target = TableName.parse(config.target)
        bound_filter(config, scope.params, dialect_of(source.kind))
        check_partition(config, scope)
        return [
            Use(sources.RESOURCE_KIND, source.name, place=("source",)),
            Use(tables.RESOURCE_KIND, str(target), writes=True, place=("target",)),
        ]

    def overwrites(self, config: TableImportConfig, scope: Scope) -> list[str]:
        return replaced_whole(config, scope)

    def lineage(self, config: TableImportConfig, scope: Scope, catalogue: Catalogue) -> list[Step]:
        return [steps.of_table(config, catalogue)]

    def check(self, config: TableImportConfig, scope: Scope) -> None:
        check_partition(config, scope)
        watermark.check_settings(config)
        source, target = find_ends(scope.actor, config.source, config.target)
        plan = make_plan(config, source, target, scope.params)
        if plan.filter and not any(f"#{{{name}}}" in config.filter for name in scope.unknown):
            plan.connector.check_filter(plan.shape, plan.filter)
        if config.watermark:
            watermark.look_back(config, watermark.watermark_field(config, plan.shape)[1])
        drift.remember(source, plan.shape, target)

    def run(self, config: TableImportConfig, context: NodeContext) -> NodeResult:
        watermark.check_settings(config)
        source, target = find_ends(context.actor, config.source, config.target)
        if password := source.address().password:
            context.report.mask(password)
        streams = 1 if context.node_trial or context.sampling else config.concurrency
        with share_of(source, context, streams) as share:
            plan = make_plan(config, source, target, context.params, context.cancellation)
            if plan.shape.split_key is None:
                share.keep(1)
            for message, level in log_lines.opening(config, plan):
                context.report.log(message, level)
            drift.inspect(config, source, plan, context)
            with context.transaction() as session:
                opened: Opener = partial(_opened, plan, context, share)
                if watermark.is_followed(config, context):
                    opened = partial(Increment(config, plan, context, session).read, opened)
                whole = _selection(plan, context, share.connections)
                load = Import(
                    config, plan, context, session, lambda n: opened(replace(whole, limit=n))
                )
                result = load.run()
                if not (config.watermark or context.trial):
                    watermark.note_bypass(plan, context, session)
                return context.commit(session, result)


def _selection(plan: Plan, context: NodeContext, streams: int) -> Selection:
    return Selection(
        plan.shape,
        tuple(pair.field for pair in plan.pairs),
        plan.filter,
        context.actor.space.time_zone,
        streams=streams,
        binary=identical(plan.pairs),
    )


@contextmanager
def _opened(
    plan: Plan, context: NodeContext, share: Share, selection: Selection
) -> Iterator[Reading]:
    warn = partial(context.report.log, level="warning")
    with plan.connector.read(selection, context.cancellation, warn) as reading:
        share.keep(reading.streams)
        context.report.log(log_lines.streams(reading, plan.shape, plan.connector.kind))
        yield replace(reading, chunks=share.paced(reading.chunks))
    share.release()  # building indexes needs no source


register(TableImport())
