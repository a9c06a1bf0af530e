"""Finding an index, getting it ready for an export, and giving it its alias."""

import secrets
from contextlib import closing, suppress
from copy import deepcopy
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import quote

from headrace.core.errors import HeadraceError, Refused
from headrace.core.messages import Message
from headrace.transfer.connectors.elasticsearch.cluster import Cluster, Objection, not_a_cluster
from headrace.transfer.connectors.elasticsearch.fields import (
    Json,
    definitions_in,
    usual_definition,
    with_attributes,
)
from headrace.transfer.connectors.elasticsearch.options import IndexOptions, name_problem
from headrace.transfer.connectors.writing import Order
from headrace.transfer.ledger import Ledger

# Settings that belong to one life of an index, or that contradict the options.
_NOT_INHERITED = (
    *("index.uuid", "index.version.", "index.creation_date", "index.provided_name"),
    *("index.history.uuid", "index.verified_before_close", "index.resize.", "index.shrink."),
    *("index.routing.allocation.initial_recovery.", "index.number_of_routing_shards"),
    *("index.auto_expand_replicas", "index.remote_store.", "index.blocks."),
)
_BLOCKS = ("write", "read_only", "read_only_allow_delete")


@dataclass(frozen=True)
class Index:
    """`name` is its own, also when it was found by an alias."""

    name: str
    mappings: Json
    settings: Json
    aliases: Json

    @property
    def blocked(self) -> bool:
        return any(self.settings.get(f"index.blocks.{one}") == "true" for one in _BLOCKS)

    @property
    def maps_dynamically(self) -> bool:
        return str(self.mappings.get("dynamic", "true")).lower() not in ("false", "strict")


def path_of(name: str) -> str:
    if problem := name_problem(name, alias=True):
        raise Refused(problem, at="table")
    return f"/{quote(name, safe='')}"


def find_index(cluster: Cluster, name: str) -> Index | None:
    """For an alias, the index that writes to it would reach."""
    found = _indices_named(cluster, name)
    if any(one.get("data_stream") for one in found.values()):
        message = Message("%(name)s is a data stream. Choose an index.", name=name)
        raise Refused(message, at="table")
    indices = [
        Index(own, one.get("mappings", {}), one["settings"], one.get("aliases", {}))
        for own, one in found.items()
    ]
    if len(indices) > 1:
        indices = [one for one in indices if one.aliases.get(name, {}).get("is_write_index")]
        if not indices:
            message = Message(
                "%(name)s is an alias of several indices. Choose one: %(choices)s.",
                name=name,
                choices=", ".join(sorted(found)),
            )
            raise Refused(message, at="table")
    return indices[0] if indices else None


def _indices_named(cluster: Cluster, name: str) -> Json:
    try:
        found = cluster.call("GET", f"{path_of(name)}?flat_settings=true")
    except Objection as objection:
        if objection.status == HTTPStatus.NOT_FOUND:
            return {}
        raise
    if not all(isinstance(one, dict) and "settings" in one for one in found.values()):
        raise not_a_cluster(cluster.address)
    return found


def prepare(cluster: Cluster, order: Order[IndexOptions], ledger: Ledger) -> None:
    """Create the index, recreate it, or give it the fields that it lacks."""
    name = order.target.path[0]
    index = find_index(cluster, name)
    if index is None:
        _create(cluster, name, _definition(order, None))
        _tell(ledger, Message("The index %(name)s was created.", name=name))
    elif order.mode == "insert":
        _extend(cluster, index, _changes(order, index), ledger)
        _note_unused_counts(order.options, index, ledger)
    elif order.trial:
        _rehearse(cluster, name, _definition(order, index), ledger)
        known = dict(definitions_in(index.mappings))
        added = {key: one for key, one in _changes(order, index).items() if key not in known}
        _extend(cluster, index, added, ledger)
    else:
        _recreate(cluster, order, index, ledger)


def _changes(order: Order[IndexOptions], index: Index | None) -> dict[str, Json]:
    """The definitions of the mapped fields that are new, or that their attributes change."""
    known = dict(definitions_in(index.mappings)) if index else {}
    changes = {}
    for pair in order.pairs:
        attributes = order.options.attributes.get(pair.column, {})
        present = known.get(pair.column)
        if attributes or not (present or order.options.dynamic):
            wanted = with_attributes(present or usual_definition(pair.field), attributes)
            if wanted != present:
                changes[pair.column] = wanted
    return changes


def _placed(mappings: Json, changes: dict[str, Json]) -> Json:
    mappings = deepcopy(mappings)
    for name, definition in changes.items():
        *parents, key = name.split(".")
        holder = mappings
        for parent in parents:
            holder = holder.setdefault("properties", {}).setdefault(parent, {})
        holder.setdefault("properties", {})[key] = definition
    return mappings


def _definition(order: Order[IndexOptions], old: Index | None) -> Json:
    """A recreated index keeps its fields, analysers and other settings."""
    options = order.options
    settings = {
        key: value
        for key, value in (old.settings if old else {}).items()
        if not key.startswith(_NOT_INHERITED)
    } | {"index.number_of_shards": options.shards, "index.number_of_replicas": options.replicas}
    mappings = _placed(old.mappings if old else {}, _changes(order, old))
    if options.dynamic:
        mappings["dynamic"] = True
    return {"settings": settings, "mappings": mappings}


def _create(cluster: Cluster, name: str, definition: Json, query: str = "") -> None:
    try:
        cluster.call("PUT", path_of(name) + query, definition)
    except Objection as objection:
        if objection.status != HTTPStatus.BAD_REQUEST:
            raise
        message = Message(
            "The index cannot be created with these fields and settings: %(reason)s",
            reason=objection.reason,
        )
        raise Refused(message, at="options") from None


def _extend(cluster: Cluster, index: Index, changes: dict[str, Json], ledger: Ledger) -> None:
    if not changes:
        return
    # Whole top-level fields, or a nested one would be taken for a plain object.
    fields = _placed(index.mappings, changes)["properties"]
    touched = {top: fields[top] for top in (name.partition(".")[0] for name in changes)}
    try:
        cluster.call("PUT", f"{path_of(index.name)}/_mapping", {"properties": touched})
    except Objection as objection:
        if objection.status != HTTPStatus.BAD_REQUEST:
            raise
        message = Message(
            "The index refused these fields. Most attributes of a field that exists change only "
            "when the index is overwritten. %(reason)s",
            reason=objection.reason,
        )
        raise Refused(message, at=("options", "attributes")) from None
    _tell(ledger, Message("Fields set in the index: %(names)s.", names=", ".join(changes)))


def _rehearse(cluster: Cluster, name: str, definition: Json, ledger: Ledger) -> None:
    """Create and delete an empty twin: only so does a cluster say that it would refuse one."""
    twin = f"{name.encode()[:200].decode(errors='ignore')}-check-{secrets.token_hex(8)}"
    hidden = definition | {"settings": definition["settings"] | {"index.hidden": True}}
    try:
        _create(cluster, twin, hidden, "?wait_for_active_shards=0")
    except Objection as objection:
        if objection.status != HTTPStatus.FORBIDDEN:
            raise
        message = Message(
            "The new index could not be tried out first. %(why)s", why=objection.message
        )
        ledger.log(message, "warning")
    finally:
        cluster.close()
        # A connection of its own, which a stop request does not cut.
        with suppress(HeadraceError), closing(Cluster(cluster.address)) as sweeper:
            sweeper.call("DELETE", path_of(twin))


def _recreate(cluster: Cluster, order: Order[IndexOptions], old: Index, ledger: Ledger) -> None:
    definition = _definition(order, old)
    _rehearse(cluster, old.name, definition, ledger)
    ledger.leaves(doubt := Message("The index %(name)s may have been deleted.", name=old.name))
    # Nor is a stop request heeded between these two, which would lose the index's fields.
    with closing(Cluster(cluster.address, timeout=order.options.timeout)) as steady:
        try:
            steady.call("DELETE", path_of(old.name))
        except Objection as objection:
            if objection.status < HTTPStatus.INTERNAL_SERVER_ERROR:
                ledger.remains.remove(doubt)
            raise
        _create(steady, old.name, definition | {"aliases": old.aliases})
    ledger.remains.remove(doubt)
    _tell(ledger, Message("The index %(name)s was deleted and created again.", name=old.name))


def _note_unused_counts(options: IndexOptions, index: Index, ledger: Ledger) -> None:
    shards = index.settings.get("index.number_of_shards")
    replicas = index.settings.get("index.number_of_replicas")
    if (shards, replicas) != (str(options.shards), str(options.replicas)):
        message = Message(
            "The index keeps its own shards (%(shards)s) and replicas (%(replicas)s).",
            shards=shards,
            replicas=replicas,
        )
        ledger.log(message)


def _tell(ledger: Ledger, change: Message) -> None:
    ledger.log(change)
    ledger.leaves(change)


def set_alias(cluster: Cluster, name: str, options: IndexOptions, ledger: Ledger) -> None:
    """In one request, so that readers of the alias never find it empty."""
    holders = _indices_named(cluster, options.alias)
    others = sorted(holders.keys() - {name}) if options.alias_mode == "exclusive" else []
    actions = [{"remove": {"index": one, "alias": options.alias}} for one in others]
    if name not in holders:  # adding it again would drop its filter
        actions.append({"add": {"index": name, "alias": options.alias}})
    if actions:
        cluster.call("POST", "/_aliases", {"actions": actions})
    names = ", ".join(sorted({name, *holders} - set(others)))
    ledger.log(Message("The alias %(alias)s names: %(names)s.", alias=options.alias, names=names))


def require_free_alias(cluster: Cluster, name: str, alias: str) -> None:
    if alias and (alias == name or alias in _indices_named(cluster, alias)):
        message = Message("%(name)s is the name of an index, so it cannot be an alias.", name=alias)
        raise Refused(message, at=("options", "alias"))
