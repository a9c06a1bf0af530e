"""Places on the canvas for the jobs that a document brings without any."""

import graphlib
from collections.abc import Sequence

from workflows import canvas
from workflows.grid import Grid
from workflows.models import Flow, Member


def arrange(jobs: Sequence[int]) -> None:
    """Each goes below the jobs that it waits for. The flows' other jobs stay where they are."""
    for flow in Flow.objects.filter(members__job__in=jobs).distinct():
        _arrange(flow, set(jobs))


def _arrange(flow: Flow, unplaced: set[int]) -> None:
    members = {member.job_id: member for member in flow.members.order_by("job_id")}
    upstreams: dict[int, list[int]] = {job: [] for job in members}
    for find in canvas.edge_finders:
        for edge in find(flow):
            upstreams[edge["job"]].append(edge["upstream"])
    grid = Grid((one.x, one.y) for job, one in members.items() if job not in unplaced)
    for job in graphlib.TopologicalSorter(upstreams).static_order():
        if job in unplaced:
            above = [(members[one].x, members[one].y) for one in upstreams[job]]
            members[job].x, members[job].y = grid.take_below(above)
    Member.objects.bulk_update([members[job] for job in unplaced & members.keys()], ["x", "y"])
