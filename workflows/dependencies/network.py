"""What declared dependencies mean for each job. No database is read here."""

import graphlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from scheduling.upstream.periods import RuleName

SAME: RuleName = "same_period"
PREVIOUS: RuleName = "previous_period"


class End(NamedTuple):
    """A job or a flow, at either end of a dependency."""

    kind: Literal["job", "flow"]
    id: int

    def __str__(self) -> str:
        return f"{self.kind}:{self.id}"


class Link(NamedTuple):
    owner: End
    upstream: End
    rule: str


class Network:
    """`flow_of` has the jobs that count as members of their flow."""

    def __init__(self, flow_of: Mapping[int, int], links: Iterable[Link]) -> None:
        self.flow_of = flow_of
        self.links = list(links)
        self.members: dict[int, list[int]] = defaultdict(list)
        for job, flow in sorted(flow_of.items()):
            self.members[flow].append(job)
        self.up: dict[End, list[Link]] = defaultdict(list)
        self.down: dict[End, list[Link]] = defaultdict(list)
        for link in self.links:
            self.up[link.owner].append(link)
            self.down[link.upstream].append(link)
        # An edge to the previous period puts no order on the runs of one period.
        ordering = [one for one in self.links if self.on_canvas(one) and one.rule != PREVIOUS]
        self._following = {link.owner.id for link in ordering}
        self._followed = {link.upstream.id for link in ordering}

    def flow_around(self, end: End) -> int | None:
        return self.flow_of.get(end.id) if end.kind == "job" else None

    def on_canvas(self, link: Link) -> bool:
        flow = self.flow_around(link.owner)
        return link.owner != link.upstream and None is not flow == self.flow_around(link.upstream)

    def jobs_in(self, end: End) -> list[int]:
        return [end.id] if end.kind == "job" else self.members[end.id]

    def heads(self, end: End) -> list[int]:
        """The jobs that wait when `end` depends on something."""
        return [job for job in self.jobs_in(end) if end.kind == "job" or job not in self._following]

    def tails(self, end: End) -> list[int]:
        """The jobs that are waited for when something depends on `end`."""
        return [job for job in self.jobs_in(end) if end.kind == "job" or job not in self._followed]

    def inherited(self, job: int) -> list[Link]:
        flow = self.flow_of.get(job)
        return [] if flow is None or job in self._following else self.up[End("flow", flow)]

    def upstreams(self, job: int) -> set[tuple[int, str]]:
        """Each job that this one waits for, with the period rule."""
        links = [*self.up[End("job", job)], *self.inherited(job)]
        return {(tail, link.rule) for link in links for tail in self.tails(link.upstream)}

    def touched_by(self, flows: Iterable[int]) -> set[int]:
        """The jobs whose upstreams follow from the heads and tails of these flows."""
        jobs: set[int] = set()
        for end in (End("flow", flow) for flow in flows):
            jobs.update(self.members[end.id])
            for link in self.down[end]:
                jobs.update(self.jobs_in(link.owner))
        return jobs

    def cycle(self, first: Collection[int] = ()) -> list[int]:
        """Jobs that each wait for the next, if any, beginning and ending with one of `first`."""
        sorter = graphlib.TopologicalSorter[tuple[str, int]]()
        for waiting, awaited in self._steps():
            sorter.add(waiting, awaited)
        try:
            sorter.prepare()
        except graphlib.CycleError as error:
            jobs = [job for kind, job in reversed(error.args[1][1:]) if kind == "job"]
            start = jobs.index(min(jobs, key=lambda job: (job not in first, job)))
            return jobs[start:] + jobs[: start + 1]
        return []

    def _steps(self) -> Iterator[tuple[tuple[str, int], tuple[str, int]]]:
        """A flow has a point before its heads and one after its tails, which spares their pairs."""
        for flow in set(self.flow_of.values()):
            end = End("flow", flow)
            yield from ((("job", head), ("before", flow)) for head in self.heads(end))
            yield from ((("after", flow), ("job", tail)) for tail in self.tails(end))
        for owner, upstream, _ in self.links:
            if owner != upstream:
                yield (
                    owner if owner.kind == "job" else ("before", owner.id),
                    upstream if upstream.kind == "job" else ("after", upstream.id),
                )
