from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from headrace.core.errors import inside
from headrace.core.messages import Message
from headrace.sources import services as sources
from headrace.transfer.connectors import Reading, Selection, dialect_of
from headrace.transfer.loading import identical
from headrace.warehouse import tables
from headrace.warehouse.names import TableName
from jobs.context import NodeContext, NodeResult
from jobs.node_types import NodeType, Scope, Use, register
from nodes.table_import import log_lines
from nodes.table_import.config import TableImportConfig
from nodes.table_import.importing import Import
from nodes.table_import.partition import check_partition
from nodes.table_import.plan import Plan, bound_filter, find_ends, make_plan


class TableImport(NodeType[TableImportConfig]):
    name = "table_import"
    label = Message("Table import")
    summary = Message("Copy a database table into a table of this space.")
    icon = "database-import"
    colour = "#0ca678"
    editor = "js/nodes/table_import/editor.js"
    config_class = TableImportConfig
    transactional = True
    transfers = True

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

    def check(self, config: TableImportConfig, scope: Scope) -> None:
        check_partition(config, scope)
        source, target = find_ends(scope.actor, config.source, config.target)
        plan = make_plan(config, source.connector(), target, scope.params)
        if plan.filter and not any(f"#{{{name}}}" in config.filter for name in scope.unknown):
            plan.connector.check_filter(plan.shape, plan.filter)

    def run(self, config: TableImportConfig, context: NodeContext) -> NodeResult:
        source, target = find_ends(context.actor, config.source, config.target)
        connector = source.connector()
        if connector.address.password:
            context.report.mask(connector.address.password)
        plan = make_plan(config, connector, target, context.params, context.cancellation)
        for message, level in log_lines.opening(config, plan):
            context.report.log(message, level)
        rows = partial(_rows, config, plan, context)
        with context.transaction() as session:
            return context.commit(session, Import(config, plan, context, session, rows).run())


@contextmanager
def _rows(
    config: TableImportConfig, plan: Plan, context: NodeContext, limit: int | None
) -> Iterator[Reading]:
    selection = Selection(
        plan.shape,
        tuple(pair.field for pair in plan.pairs),
        plan.filter,
        context.actor.space.time_zone,
        limit,
        streams=config.concurrency,
        binary=identical(plan.pairs),
    )
    warn = partial(context.report.log, level="warning")
    with plan.connector.read(selection, context.cancellation, warn) as reading:
        context.report.log(log_lines.streams(reading, plan.shape))
        yield reading


register(TableImport())
