"""A node's config, between the shape it is stored in and its node type's model."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from django.utils import timezone

from headrace.core.errors import Forbidden, HeadraceError, Refused
from headrace.core.messages import Message
from headrace.core.specs import Spec, parse
from headrace.spaces.access import Actor
from headrace.spaces.models import Role
from jobs import parameters, wiring
from jobs.graphs import Graph, Node
from jobs.node_types import Scope, Use, node_type_named


def scopes_of(
    actor: Actor, graph: Graph, values: Mapping[str, str] | None = None
) -> dict[str, Scope]:
    """By node key. Without `values`, the job's parameters are valued for now."""
    if values is None:
        values = parameters.texts(graph.params, timezone.localtime(timezone=actor.space.zone))
    return wiring.scopes(graph, Scope(actor, values, timed=parameters.timed(graph.params)))


def load(node: Node) -> Spec:
    if node.config is None:
        raise Refused(Message("This node has not been configured yet."))
    config: Spec = node_type_named(node.type).load(node.config, node.config_version)
    return config


def shown(node: Node, *, defaults: bool = True) -> dict[str, Any] | None:
    """The config in its type's present version."""
    if node.config is None:
        return None
    return load(node).model_dump(mode="json", by_alias=True, exclude_defaults=not defaults)


def configured(node: Node, given: object, earlier: Node | None) -> tuple[Node, bool]:
    """The node with the given config, and whether that is new to it and so has to be checked."""
    node_type = node_type_named(node.type)
    if given is None:
        return node, False
    config = parse(node_type.config_class, given)
    if (
        earlier
        and earlier.type == node.type
        and earlier.config is not None
        and load(earlier) == config
    ):
        return replace(node, config=earlier.config, config_version=earlier.config_version), False
    # Stored with its defaults, so that a later release may change those.
    stored = config.model_dump(mode="json", by_alias=True)
    return replace(node, config=stored, config_version=node_type.config_version), True


def check(node: Node, scope: Scope) -> None:
    node_type_named(node.type).check(load(node), scope)


def uses(node: Node, scope: Scope) -> set[Use]:
    if node.config is None:
        return set()
    # What a node uses does not depend on who asks.
    scope = replace(scope, actor=replace(scope.actor, role=Role.OWNER))
    with naming(node):
        return set(node_type_named(node.type).uses(load(node), scope))


def require_runnable(graph: Graph) -> list[Node]:
    """The nodes that a run would execute."""
    if not graph.nodes:
        raise Refused(Message("This job has no nodes yet."))
    executed = [node for node in graph.nodes if not node.skip]
    for node in executed:
        with naming(node):
            node_type_named(node.type).require_complete(load(node))
    wiring.require_unique_outputs(graph, executed)
    return executed


def check_all(actor: Actor, graph: Graph) -> None:
    scopes = scopes_of(actor, graph)
    for node in require_runnable(graph):
        with naming(node):
            check(node, scopes[node.key])


@contextmanager
def naming(node: Node) -> Iterator[None]:
    """For problems that are found while the user is not looking at the node."""
    try:
        yield
    except HeadraceError as error:
        kind = Forbidden if isinstance(error, Forbidden) else Refused
        raise kind(of_node(node.name, error.message)) from None


def of_node(name: str, problem: Message) -> Message:
    return Message("Node %(node)s: %(problem)s", node=name, problem=problem)
