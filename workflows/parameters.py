"""A flow's parameters are written into the draft of each of its jobs.

So every kind of run finds them in its graph, a revision keeps the values it was checked with,
and changing one needs the same rights as editing the job.
"""

import json
import re
from collections.abc import Mapping

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.spaces.access import Actor
from jobs import drafts, revisions, wiring
from jobs.graphs import Graph
from jobs.models import Job

# As #{name}, or as a script reads a variable: $name, ${name}, environ["name"], getenv("name").
_USE = r"""#\{%(name)s\}|(\$\{?|(environ(\[|\.get\()|getenv\()\\?["'])%(name)s\b"""


def hand_down(actor: Actor, job: Job, params: Mapping[str, str]) -> None:
    """Make these the flow parameters of the job, which is locked and freshly read."""
    old = job.graph
    new = old.with_params(of_flow=params)
    if new.digest == old.digest:
        return
    with revisions.naming(job):
        _require_unused(old, [name for name in old.params if name not in new.params])
        wiring.require_unique_outputs(new, [])
        drafts.save(actor, job, new)


def _require_unused(graph: Graph, names: list[str]) -> None:
    for node in graph.nodes if names else ():
        config = json.dumps(node.config, ensure_ascii=False)
        for name in names:
            if re.search(_USE % {"name": name}, config):
                message = Message(
                    "Node %(node)s uses the flow's parameter %(name)s. Change the node, or give "
                    "the job a parameter of that name.",
                    node=node.name,
                    name=name,
                )
                raise Refused(message)
