"""The space's SQL rules, held against the SQL nodes of a job."""

from collections.abc import Iterator

from headrace.core.errors import Forbidden, Problem
from headrace.core.messages import Message
from headrace.spaces.access import Action, Actor
from headrace.warehouse.models import RuleLevel
from headrace.warehouse.sql.rules.services import Finding, Levels, findings_in, levels_of
from jobs import configs
from jobs.graphs import Graph, Node
from jobs.models import Job


def findings_of(actor: Actor, graph: Graph, levels: Levels) -> Iterator[tuple[Node, Finding]]:
    scripts = _scripts(graph) if levels else {}
    scopes = configs.scopes_of(actor, graph) if scripts else {}
    for key, script in scripts.items():
        for finding in findings_in(script, scopes[key].params, actor.space, levels):
            yield graph.by_key[key], finding


def located(finding: Finding) -> Message:
    return Problem(finding.message, line=finding.line).located()


def require_unblocked(actor: Actor, job: Job, graph: Graph) -> None:
    """A script that is submitted already passes, so a new rule takes no job from its team."""
    if actor.can(Action.ADMINISTER):
        return
    blocking = {k: level for k, level in levels_of(actor.space).items() if level == RuleLevel.BLOCK}
    found = list(findings_of(actor, graph, blocking))
    if not found:
        return
    latest = job.revisions.first()
    submitted, scripts = _scripts(latest.graph) if latest else {}, _scripts(graph)
    for node, finding in found:
        if submitted.get(node.key) != scripts[node.key]:
            raise Forbidden(
                Message(
                    "A SQL rule of this space blocks this job. %(problem)s "
                    "An administrator or owner may go ahead anyway.",
                    problem=configs.of_node(node.name, located(finding)),
                )
            )


def _scripts(graph: Graph) -> dict[str, str]:
    """Of the SQL nodes that a run would execute, by key."""
    nodes = (one for one in graph.nodes if one.type == "sql" and one.config and not one.skip)
    return {node.key: configs.load(node).model_dump()["script"] for node in nodes}
