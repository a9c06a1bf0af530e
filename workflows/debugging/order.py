"""Which jobs a debug run takes, and in what order."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from graphlib import TopologicalSorter
from typing import Literal

Scope = Literal["all", "this", "from", "up_to"]
Edge = tuple[int, int]  # upstream, job


def chosen(
    jobs: Collection[int], edges: Collection[Edge], scope: Scope, start: int | None
) -> dict[int, list[int]]:
    """Upstream first, each with those among them that it follows."""
    taken = set(jobs) if start is None else {start}
    if scope == "from":
        taken = reached(taken, edges)
    elif scope == "up_to":
        taken = reached(taken, [(job, upstream) for upstream, job in edges])
    after: dict[int, list[int]] = {job: [] for job in sorted(taken)}
    for upstream, job in sorted(set(edges)):
        if upstream != job and upstream in taken and job in taken:
            after[job].append(upstream)
    return {job: after[job] for job in TopologicalSorter(after).static_order()}


def reached(starts: Iterable[int], edges: Iterable[Edge]) -> set[int]:
    following = defaultdict(list)
    for first, second in edges:
        following[first].append(second)
    found = set(starts)
    pending = list(found)
    while pending:
        new = set(following[pending.pop()]) - found
        found |= new
        pending += new
    return found
