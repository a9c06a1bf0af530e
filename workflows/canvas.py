"""All that a flow's canvas shows, in a number of queries that does not grow with the flow."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from headrace.spaces.access import Actor
from jobs import revisions, rights
from scheduling.models import Schedule
from workflows import flows
from workflows.models import Flow

# Each gives edges between a flow's jobs: `id`, `upstream` and `job` as ids, and `rule`.
edge_finders: list[Callable[[Flow], Iterable[Mapping[str, Any]]]] = []


@dataclass(frozen=True)
class Block:
    id: int
    name: str
    type: str | None
    node_count: int
    configured: bool
    x: int
    y: int
    status: str
    scheduled: bool
    revision: int | None
    submitted: bool
    version: int
    may_operate: bool


@dataclass(frozen=True)
class Canvas:
    flow: Flow
    jobs: list[Block]
    edges: list[Mapping[str, Any]]
    changed: bool


def read(actor: Actor, flow: Flow) -> Canvas:
    jobs = list(flows.jobs_in(actor, flow).select_related("flow_member"))
    ids = [job.pk for job in jobs]
    latest, changed = revisions.latest_of(ids), revisions.unsubmitted(jobs)
    scheduled = set(Schedule.objects.filter(job__in=ids).values_list("job", flat=True))
    operable = rights.operable(actor)
    blocks = []
    for job in jobs:
        nodes = job.graph.nodes
        blocks.append(
            Block(
                id=job.pk,
                name=job.name,
                type=nodes[0].type if len(nodes) == 1 else None,
                node_count=len(nodes),
                configured=bool(nodes) and all(n.skip or n.config is not None for n in nodes),
                x=job.flow_member.x,
                y=job.flow_member.y,
                status=job.status,
                scheduled=job.pk in scheduled,
                revision=latest[job.pk].number if job.pk in latest else None,
                submitted=job.pk not in changed,
                version=job.version,
                may_operate=operable(job.pk),
            )
        )
    edges = [edge for find in edge_finders for edge in find(flow)]
    pending = not flow.submitted or any(find(flow) for find in flows.change_finders)
    return Canvas(flow, blocks, edges, changed=bool(changed) or pending)
