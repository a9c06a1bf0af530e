"""An export to an index, from checking its options to setting its alias."""

from collections.abc import Iterator
from contextlib import closing

from headrace.core.cancellation import Cancellation
from headrace.core.errors import Problem, Refused
from headrace.core.messages import Message
from headrace.transfer.connectors.elasticsearch import fields, indices
from headrace.transfer.connectors.elasticsearch.bulk import Sender, batches
from headrace.transfer.connectors.elasticsearch.cluster import Cluster, Objection
from headrace.transfer.connectors.elasticsearch.options import IndexOptions, name_problem
from headrace.transfer.connectors.writing import Exporter, Order, Target
from headrace.transfer.ledger import Ledger
from headrace.transfer.parallel import fan_out
from headrace.transfer.rows import Chunk
from headrace.transfer.shapes import Field, Pair

_RESERVED = {
    *("_id", "_index", "_source", "_routing", "_type", "_version", "_seq_no", "_primary_term"),
    *("_field_names", "_ignored", "_doc_count", "_nested_path", "_tier"),
}


class IndexExporter(Exporter[IndexOptions]):
    """A target's `path` holds the index's own name."""

    options_class = IndexOptions
    custom_fields = True
    creates_targets = True
    parallel = True
    editor = "js/nodes/table_export/elasticsearch.js"
    modes = {
        "insert": Message("Keep the index and its documents."),
        "overwrite": Message("Delete the index with all its documents, and create it again."),
    }
    listed_columns = [fields.field_of(kind, {"type": kind}) for kind in fields.LISTED]

    def describe(self, table: str, options: IndexOptions, cancellation: Cancellation) -> Target:
        with closing(Cluster(self.address, cancellation)) as cluster:
            index = indices.find_index(cluster, table)
        if index is None:
            if problem := name_problem(table):
                raise Refused(problem, at="table")
            return Target(table, (), tuple(options.key), path=(table,))
        columns = [
            fields.field_of(name, fields.with_attributes(one, options.attributes.get(name, {})))
            for name, one in fields.definitions_in(index.mappings)
        ]
        return Target(table, tuple(columns), tuple(options.key), path=(index.name,))

    @classmethod
    def accepts(cls, field: Field, column: Field) -> bool:
        return fields.accepts(field, column)

    def custom_column(self, name: str, field: Field, options: IndexOptions) -> Field:
        usual = fields.usual_definition(field)
        attributes = options.attributes.get(name, {})
        return fields.field_of(name, fields.with_attributes(usual, attributes))

    def check(self, order: Order[IndexOptions]) -> None:
        if problems := [*_field_problems(order.columns), *_option_problems(order)]:
            raise Refused.for_all(problems)
        name = order.target.path[0]
        with closing(Cluster(self.address)) as cluster:
            indices.require_free_alias(cluster, name, order.options.alias)
            index = indices.find_index(cluster, name)
        if index and (problems := list(_index_problems(order, index))):
            raise Refused.for_all(problems)

    def repeatable(self, order: Order[IndexOptions]) -> bool:
        return order.mode == "overwrite" or bool(order.options.key)

    def selected(self, order: Order[IndexOptions], pair: Pair, column: str) -> str:
        return fields.selected(pair.field, order.target.column(pair.column), column)

    def export(
        self,
        order: Order[IndexOptions],
        chunks: Iterator[Chunk],
        ledger: Ledger,
        stop: Cancellation,
    ) -> None:
        options = order.options
        with closing(Cluster(self.address, stop, options.timeout)) as cluster:
            indices.prepare(cluster, order, ledger)
        sender = Sender(self.address, order, ledger, stop)
        writers = order.streams if options.multi_thread else 1
        fan_out(batches(chunks, options.batch_size), writers, sender.work, stop)
        if sender.replaced:
            message = Message(
                "Rows that went into a document with the same id: %(count)s.", count=sender.replaced
            )
            # In a new index, that means that the key is not unique.
            ledger.log(message, "info" if order.mode == "insert" or order.trial else "warning")
        ledger.require_balance()
        with closing(Cluster(self.address, stop, options.timeout)) as cluster:
            _publish(cluster, order, ledger)


def _publish(cluster: Cluster, order: Order[IndexOptions], ledger: Ledger) -> None:
    name = order.target.path[0]
    try:
        cluster.call("POST", f"{indices.path_of(name)}/_refresh")
    except Objection as objection:
        message = Message(
            "Searches will find the documents after the index's next refresh. %(why)s",
            why=objection.message,
        )
        ledger.log(message, "warning")
    if not order.options.alias or order.trial:
        return
    if ledger.rejected and not ledger.written:
        ledger.log(Message("Every row was rejected, so the alias was left as it is."), "warning")
    else:
        indices.set_alias(cluster, name, order.options, ledger)


def _field_problems(names: list[str]) -> Iterator[Problem]:
    for name in names:
        parts = name.split(".")
        parents = {".".join(parts[:end]) for end in range(1, len(parts))}
        if parts[0] in _RESERVED:
            message = Message(
                "The server keeps the name %(name)s for itself. Give the field another. To set "
                "a document's id, choose it in primaryKeyInfo.",
                name=parts[0],
            )
        elif not all(part.strip() for part in parts):
            message = Message("A field's name needs a word on each side of every dot.")
        elif both := parents.intersection(names):
            message = Message(
                "%(inner)s is part of %(outer)s. Map only one of them.", inner=name, outer=min(both)
            )
        else:
            continue
        yield Problem(message, ("mapping", name))


def _option_problems(order: Order[IndexOptions]) -> Iterator[Problem]:
    options = order.options
    named = [
        *((name, ("primaryKeyInfo",)) for name in options.key),
        *((name, ("esPartitionColumn",)) for name in options.es_partition_column),
        *((name, ("attributes", name)) for name in options.attributes),
    ]
    for name, place in named:
        if name not in order.columns:
            message = Message("No column is mapped to the field %(name)s.", name=name)
            yield Problem(message, ("options", *place))
    if options.action_type == "update" and not options.key:
        message = Message("An update finds its document by the id. Choose the fields that make it.")
        yield Problem(message, ("options", "primaryKeyInfo"))


def _index_problems(order: Order[IndexOptions], index: indices.Index) -> Iterator[Problem]:
    if index.blocked:
        message = Message("The index %(name)s is blocked for writing.", name=index.name)
        yield Problem(message, ("target",))
    if order.mode == "overwrite" and order.target.name != index.name:
        message = Message(
            "%(alias)s is an alias. To delete and recreate its index, choose %(name)s.",
            alias=order.target.name,
            name=index.name,
        )
        yield Problem(message, ("target",))
    if order.mode == "insert" and order.options.dynamic and not index.maps_dynamically:
        message = Message("Dynamic mapping is turned off in the index %(name)s.", name=index.name)
        yield Problem(message, ("options", "dynamic"))
    routes = index.mappings.get("_routing", {}).get("required")
    if routes and not order.options.es_partition_column:
        message = Message("The index requires routing. Choose the fields to route by.")
        yield Problem(message, ("options", "esPartitionColumn"))
