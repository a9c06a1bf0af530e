"""Which jobs, flows and dependencies the dependency view shows around a job or a flow."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from workflows.dependencies.network import End, Link, Network

MAX_JOBS = 2000


@dataclass
class Picture:
    jobs: set[int] = field(default_factory=set)
    whole_flows: set[int] = field(default_factory=set)
    links: set[Link] = field(default_factory=set)
    truncated: bool = False


def around(network: Network, focus: End, depth: int) -> Picture:
    """Up to `depth` dependencies away, upstream and downstream."""
    picture = Picture()
    _show(network, picture, focus)
    seen = {side: {focus} for side in ("upstream", "owner")}
    fronts = {side: [focus] for side in seen}
    for _ in range(depth):
        for side, links in ("upstream", network.up), ("owner", network.down):
            found = [link for end in fronts[side] for link in _links_at(network, end, links)]
            fronts[side] = []
            for link in found:
                end = getattr(link, side)
                if end not in seen[side]:
                    if not _show(network, picture, end):
                        continue
                    seen[side].add(end)
                    fronts[side].append(end)
                picture.links.add(link)
    picture.links.update(
        link
        for link in network.links
        if all(end.kind == "job" and end.id in picture.jobs for end in (link.owner, link.upstream))
    )
    return picture


def _links_at(network: Network, end: End, links: Mapping[End, list[Link]]) -> list[Link]:
    """What holds for a flow holds for each of its jobs, and the other way round."""
    if end.kind == "flow":
        related = [End("job", job) for job in network.members[end.id]]
    else:
        flow = network.flow_around(end)
        related = [] if flow is None else [End("flow", flow)]
    return [link for one in (end, *related) for link in links.get(one, ())]


def _show(network: Network, picture: Picture, end: End) -> bool:
    new = set(network.jobs_in(end)) - picture.jobs
    if len(picture.jobs) + len(new) > MAX_JOBS:
        picture.truncated = True
        return False
    picture.jobs |= new
    if end.kind == "flow":
        picture.whole_flows.add(end.id)
    return True
