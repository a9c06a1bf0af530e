"""Keeping versions of a node's script, apart from the job's revisions."""

from uuid import UUID

from django.db.models import QuerySet
from pydantic import Field

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.core.specs import Description, Spec
from headrace.spaces.access import Action, Actor
from jobs import configs, drafts, graphs, rights
from jobs.graphs import Graph, Node
from jobs.models import Job, ScriptVersion
from jobs.node_types import node_type_named

MAX_LISTED = 100
MAX_LENGTH = 1_000_000


class OfNode(Spec):
    node: UUID = Field(description="The node's key.")


class NewScriptVersion(OfNode):
    script: str | None = Field(None, max_length=MAX_LENGTH, description="By default the draft's.")
    description: Description = ""


def latest(job: Job, node_key: UUID | str) -> QuerySet[ScriptVersion]:
    return job.script_versions.filter(node_key=node_key).select_related("author")[:MAX_LISTED]


def save(actor: Actor, job: Job, new: NewScriptVersion) -> ScriptVersion:
    rights.require(actor, Action.DEVELOP, job)
    with drafts.locked(job) as current:
        node = current.graph.by_key.get(str(new.node))
        if node is None:
            raise Refused(graphs.no_such_node(str(new.node)), at="node")
        if node_type_named(node.type).script_key is None:
            raise Refused(Message("Node %(node)s has no script.", node=node.name), at="node")
        script = _script_of(node) if new.script is None else new.script
        if not script.strip():
            raise Refused(Message("The script is empty, so there is nothing to keep."))
        return _add(actor, job, node, script, description=new.description)


def delete(actor: Actor, version: ScriptVersion) -> None:
    rights.require(actor, Action.DEVELOP, version.job)
    version.delete()


def save_changed(actor: Actor, job: Job, graph: Graph) -> None:
    """Add a version of each script that differs from its latest. The caller has locked the job."""
    newest = job.script_versions.order_by("node_key", "-number").distinct("node_key")
    kept = {str(key): script for key, script in newest.values_list("node_key", "script")}
    for node in graph.nodes:
        script = _script_of(node)
        if script.strip() and script != kept.get(node.key):
            _add(actor, job, node, script, automatic=True)


def _script_of(node: Node) -> str:
    key = node_type_named(node.type).script_key
    config = configs.shown(node) if key else None
    return (config.get(key) or "") if key and config else ""


def _add(actor: Actor, job: Job, node: Node, script: str, **fields: str | bool) -> ScriptVersion:
    last = job.script_versions.filter(node_key=node.key).values_list("number", flat=True).first()
    return job.script_versions.create(
        node_key=node.key, number=(last or 0) + 1, script=script, author=actor.user, **fields
    )
