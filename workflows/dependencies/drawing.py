"""The dependency view of a job or a flow, with the names and states that it shows."""

from typing import Any

from pydantic import Field

from headrace.spaces.access import Actor
from workflows.dependencies import declared, picture, reading
from workflows.dependencies.models import end_of
from workflows.dependencies.network import End


class GraphQuery(declared.Dependant):
    depth: int = Field(1, ge=1, le=1000, description="How many dependencies away to look.")


def graph(actor: Actor, query: GraphQuery) -> dict[str, Any]:
    """Of the drafts, so that it follows each save."""
    space, focus = actor.space, end_of(declared.find(actor, query.job, query.flow))
    network = reading.draft_network(space)
    shown = picture.around(network, focus, query.depth)
    in_force = set(reading.links_in(space.dependencies.filter(submitted=True)))
    submitted = reading.ever_submitted(shown.jobs)
    frames = shown.whole_flows | {
        network.flow_of[job] for job in shown.jobs & network.flow_of.keys()
    }
    return {
        "jobs": [
            {
                "id": job.pk,
                "name": job.name,
                "url": job.get_absolute_url(),
                "flow": network.flow_of.get(job.pk),
                "status": job.status,
                "submitted": job.pk in submitted,
                "focus": End("job", job.pk) == focus,
            }
            for job in space.jobs.filter(pk__in=shown.jobs).defer("draft").order_by("name")
        ],
        "flows": [
            {
                "id": flow.pk,
                "name": flow.name,
                "url": flow.get_absolute_url(),
                "whole": flow.pk in shown.whole_flows,
                "focus": End("flow", flow.pk) == focus,
            }
            for flow in space.flows.filter(pk__in=frames)
        ],
        "edges": [
            {
                "from": str(link.upstream),
                "to": str(link.owner),
                "rule": link.rule,
                "submitted": link in in_force,
            }
            for link in sorted(shown.links)
        ],
        "truncated": shown.truncated,
    }
