from headrace.core.errors import inside
from headrace.core.messages import Message
from headrace.sources import services as sources
from headrace.transfer.connectors import dialect_of
from headrace.warehouse import tables
from headrace.warehouse.names import TableName
from jobs.context import NodeContext, NodeResult
from jobs.node_types import NodeType, Scope, Use, register
from nodes.table_import.config import TableImportConfig
from nodes.table_import.importing import Import
from nodes.table_import.plan import bound_filter, find_ends, make_plan


class TableImport(NodeType[TableImportConfig]):
    name = "table_import"
    label = Message("Table import")
    summary = Message("Copy a database table into a table of this space.")
    icon = "database-import"
    colour = "#0ca678"
    editor = "js/nodes/table_import/editor.js"
    config_class = TableImportConfig
    transactional = True

    def uses(self, config: TableImportConfig, scope: Scope) -> list[Use]:
        with inside("source"):
            source = sources.find_source(scope.actor, config.source)
        with inside("target"):
            target = TableName.parse(config.target)
        bound_filter(config, scope.params, dialect_of(source.kind))
        return [
            Use(sources.RESOURCE_KIND, source.name, place=("source",)),
            Use(tables.RESOURCE_KIND, str(target), writes=True, place=("target",)),
        ]

    def check(self, config: TableImportConfig, scope: Scope) -> None:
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
        with context.transaction() as session:
            return context.commit(session, Import(config, plan, context, session).run())


register(TableImport())
