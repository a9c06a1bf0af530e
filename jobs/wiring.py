"""Which output parameters reach which nodes.

An output reaches its node's direct successors, and goes further only through nodes that pass it.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

from headrace.core.errors import Refused
from headrace.core.messages import Message
from jobs.graphs import Graph, Node
from jobs.node_types import OutputParameter, Scope, node_type_named

# Stands in while a job is checked. It is a number, a text and a part of a name alike.
PLACEHOLDER = "0"


@dataclass(frozen=True)
class Input:
    origin: Node
    secret: bool


def outputs_of(node: Node) -> list[OutputParameter]:
    if node.config is None:
        return []
    node_type = node_type_named(node.type)
    return list(node_type.outputs(node_type.load(node.config, node.config_version)))


def inputs(graph: Graph) -> dict[str, dict[str, Input]]:
    """By node key, and then by the parameter's name."""
    received: dict[str, dict[str, Input]] = {}
    offered: dict[str, dict[str, Input]] = {}
    for node in graph.in_order:
        own = {name: one for key in node.after for name, one in offered[key].items()}
        received[node.key] = own
        offered[node.key] = {name: own[name] for name in node.passes if name in own} | {
            output.name: Input(node, output.secret) for output in outputs_of(node)
        }
    return received


def successors(graph: Graph) -> dict[str, list[Node]]:
    following: dict[str, list[Node]] = defaultdict(list)
    for node in graph.nodes:
        for key in node.after:
            following[key].append(node)
    return following


def scopes(graph: Graph, of_job: Scope) -> dict[str, Scope]:
    following = successors(graph)
    return {
        key: replace(
            of_job,
            params={**dict.fromkeys(received, PLACEHOLDER), **of_job.params},
            unknown=frozenset(received),
            downstream=[node.name for node in following[key]],
        )
        for key, received in inputs(graph).items()
    }


def require_unique_outputs(graph: Graph, nodes: list[Node]) -> None:
    """Only `nodes` are held to it, since a copy keeps its original's names until it is changed."""
    producers: dict[str, list[Node]] = defaultdict(list)
    for node in graph.nodes:
        for output in outputs_of(node):
            producers[output.name].append(node)
    checked = {node.key for node in nodes}
    for name, (first, *others) in producers.items():
        if name in graph.params:
            message = Message(
                "%(name)s is both a parameter of the job and an output of node %(node)s.",
                name=name,
                node=first.name,
            )
            raise Refused(message)
        if others and checked.intersection(node.key for node in (first, *others)):
            message = Message(
                "Nodes %(first)s and %(second)s both output %(name)s. Give each its own name.",
                first=first.name,
                second=others[0].name,
                name=name,
            )
            raise Refused(message)


def following_names(node: Node, names: Mapping[str, str]) -> Node:
    """The node with a config that knows its successors by their new names, and no others."""
    if node.config is None:
        return node
    node_type = node_type_named(node.type)
    config = node_type.load(node.config, node.config_version)
    changed = node_type.rewired(config, names)
    if changed == config:
        return node
    stored = changed.model_dump(mode="json", by_alias=True)
    return replace(node, config=stored, config_version=node_type.config_version)
