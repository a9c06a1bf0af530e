"""Exporting to a collection."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from headrace.core.cancellation import Cancellation
from headrace.core.errors import Refused, inside
from headrace.core.messages import Message
from headrace.core.specs import Spec
from headrace.transfer.connectors.mongodb.fields import KEY, MIXED, WAREHOUSE_TYPES, field_of
from headrace.transfer.connectors.writing import Exporter, Order, Target, run_statements
from headrace.transfer.ledger import Ledger
from headrace.transfer.rows import Chunk
from headrace.transfer.shapes import Field, Pair
from headrace.transfer.types import ColumnType, Family, compatible

if TYPE_CHECKING:
    from headrace.transfer.connectors.mongodb import MongoDB

_COLLECTION = re.compile(r"(?!system\.)[^$.\0]+(\.[^$.\0]+)*")
_LONGEST_NAMESPACE = 255
# What a column becomes in a field that has no type yet. The others become strings.
_TYPES = {
    Family.INTEGER: "int",
    Family.DECIMAL: "decimal",
    Family.FLOAT: "double",
    Family.BOOLEAN: "bool",
    Family.BINARY: "binData",
    Family.DATE: "date",
    Family.TIMESTAMP: "date",
    Family.INSTANT: "date",
    Family.UUID: "uuid",
    Family.JSON: "object",
    Family.ARRAY: "array",
}


class MongoOptions(Spec):
    cut_to_milliseconds: bool = False


class MongoExporter(Exporter[MongoOptions]):
    connector: "MongoDB"
    options_class = MongoOptions
    takes_sql = True
    custom_fields = True
    creates_targets = True
    parallel = True
    editor = "js/nodes/table_export/mongodb.js"
    modes = {
        "insert": Message("Add to the documents that are there."),
        "overwrite": Message("Update documents with the same _id; add the rest."),
    }
    listed_columns = [field_of(name, name) for name in WAREHOUSE_TYPES if name != MIXED]

    def describe(self, table: str, options: MongoOptions, cancellation: Cancellation) -> Target:
        namespace = f"{self.address.database}.{table}".encode()
        if not _COLLECTION.fullmatch(table) or len(namespace) > _LONGEST_NAMESPACE:
            message = Message("MongoDB does not allow a collection named %(name)s.", name=table)
            raise Refused(message, at="table")
        with self.connector.linked(cancellation, writing=True) as link:
            kind = link.collections().get(table)
            if kind == "view":
                message = Message("%(name)s is a view. Choose a collection.", name=table)
                raise Refused(message, at="table")
            sampled = link.sample(table, keyed=kind == "collection") if kind else ()
        key = () if kind == "timeseries" else (KEY,)
        return Target(table, sampled or (field_of(KEY, MIXED),), key)

    @classmethod
    def accepts(cls, field: Field, column: Field) -> bool:
        family = ColumnType.parse(field.warehouse_type).family
        if column.type == "objectId":
            return family is Family.TEXT
        is_json = family is Family.ARRAY and column.warehouse_type == "jsonb"
        return is_json or compatible(field, column.warehouse_type)

    def custom_column(self, name: str, field: Field, options: MongoOptions) -> Field:
        held = ColumnType.parse(field.warehouse_type)
        is_long = held.family is Family.INTEGER and held.base == "bigint"
        return field_of(name, "long" if is_long else _TYPES.get(held.family, "string"))

    def check(self, order: Order[MongoOptions]) -> None:
        names = set(order.columns)
        for name in order.columns:
            steps = name.split(".")
            if any(not step or step.startswith("$") for step in steps):
                message = Message(
                    "%(name)s cannot be a field's name: no level may be empty or begin with $.",
                    name=name,
                )
                raise Refused(message, at=("mapping", name))
            around = {".".join(steps[:depth]) for depth in range(1, len(steps))}
            if outer := around & (names | {KEY}):
                message = Message(
                    "%(inner)s lies inside %(outer)s, which is written as a whole.",
                    inner=name,
                    outer=min(outer),
                )
                raise Refused(message, at=("mapping", name))
        from headrace.transfer.connectors.mongodb.statements import Statement

        for place, statements in (("pre_sql", order.pre_sql), ("post_sql", order.post_sql)):
            with inside(place):
                for text in statements:
                    Statement.read(text, order.time_zone)

    def selected(self, order: Order[MongoOptions], pair: Pair, column: str) -> str:
        family = ColumnType.parse(pair.field.warehouse_type).family
        written = self._typed(order, pair).type
        if family is Family.ARRAY and written in ("array", "object"):
            return f"to_json({column})"
        is_time = family in (Family.TIMESTAMP, Family.INSTANT) and written == "date"
        if is_time and order.options.cut_to_milliseconds:
            return f"date_trunc('milliseconds', {column})"
        return column

    def export(
        self,
        order: Order[MongoOptions],
        chunks: Iterator[Chunk],
        ledger: Ledger,
        stop: Cancellation,
    ) -> None:
        with self.connector.linked(stop, None, order.streams, writing=True) as link:
            from headrace.transfer.connectors.mongodb.statements import Statement
            from headrace.transfer.connectors.mongodb.writer import write

            def run(text: str) -> None:
                ledger.leaves(Message("The SQL statements that were run are not undone."))
                changed = Statement.read(text, order.time_zone).run(link)
                ledger.log(Message("Documents changed: %(count)s.", count=changed))

            run_statements(order.pre_sql, "pre_sql", run, ledger, stop)
            fields = [self._typed(order, pair) for pair in order.pairs]
            write(link, order, fields, chunks, ledger, stop)
            ledger.require_balance()
            run_statements(order.post_sql, "post_sql", run, ledger, stop)

    def _typed(self, order: Order[MongoOptions], pair: Pair) -> Field:
        """A field keeps the type that its documents agree on. Any other takes its column's."""
        field = order.target.column(pair.column)
        if field.type in WAREHOUSE_TYPES and field.type != MIXED:
            return field
        typed = self.custom_column(field.name, pair.field, order.options)
        return replace(typed, nullable=field.nullable)
