"""A config held against the source and the target as they are now."""

from collections.abc import Mapping
from dataclasses import dataclass

from headrace.core.cancellation import Cancellation
from headrace.core.errors import Refused, inside
from headrace.core.messages import Message
from headrace.sources.models import Source
from headrace.sources.services import find_source
from headrace.spaces.access import Actor
from headrace.transfer.connectors import Connector
from headrace.transfer.connectors.mongodb import MongoDB
from headrace.transfer.connectors.mongodb.filters import bind_query
from headrace.transfer.pairing import by_name, paired
from headrace.transfer.shapes import Pair, TableShape
from headrace.warehouse.models import Table
from headrace.warehouse.sql.parameters import bind_filter
from headrace.warehouse.tables import find_table
from nodes.table_import.config import LoadSettings, TableImportConfig
from nodes.table_import.partition import columns_to_map
from nodes.table_import.sampled import completed


@dataclass(frozen=True)
class LoadPlan:
    shape: TableShape
    target: Table
    pairs: list[Pair]


@dataclass(frozen=True)
class Plan(LoadPlan):
    """`filter` has its parameters filled in."""

    connector: Connector
    filter: str


def find_ends(actor: Actor, source_name: str, target_name: str) -> tuple[Source, Table]:
    with inside("source"):
        source = find_source(actor, source_name)
    with inside("target"):
        return source, find_table(actor, target_name)


def bound_filter(config: TableImportConfig, params: Mapping[str, str], dialect: str) -> str:
    with inside("filter"):
        if not config.filter.strip():
            return ""
        if dialect == MongoDB.dialect:
            return bind_query(config.filter, params)
        return bind_filter(config.filter, params, dialect)


def make_plan(
    config: TableImportConfig,
    source: Source,
    target: Table,
    params: Mapping[str, str],
    cancellation: Cancellation | None = None,
) -> Plan:
    connector = source.connector()
    condition = bound_filter(config, params, connector.dialect)
    described = connector.describe(config.table, cancellation)
    shape = completed(source, described, target, config.custom_fields)
    return Plan(shape, target, pairs_for(config, shape, target), connector, condition)


def pairs_for(settings: LoadSettings, shape: TableShape, target: Table) -> list[Pair]:
    if settings.mode == "upsert" and not target.primary_key:
        message = Message("An upsert needs a primary key, and %(table)s has none.", table=target)
        raise Refused(message, at="mode")
    mapping = settings.mapping or by_name(shape.fields, target.columns)
    columns = columns_to_map(settings, target, mapping)
    with inside("mapping"):
        return paired(shape.fields, columns, mapping)
