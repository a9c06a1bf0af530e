"""Which runs a dependency would wait for, between jobs or between heads and tails."""

from itertools import islice, product
from typing import Any

from headrace.spaces.access import Actor
from jobs.groups import Id
from jobs.models import Job
from scheduling.upstream import explaining
from scheduling.upstream.periods import RuleName
from workflows.dependencies import declared, reading
from workflows.dependencies.models import end_of
from workflows.dependencies.network import SAME

SHOWN_PAIRS = 5


class MeaningQuery(declared.Dependant):
    upstream_job: Id | None = None
    upstream_flow: Id | None = None
    rule: RuleName = SAME


def meaning(actor: Actor, query: MeaningQuery) -> dict[str, Any]:
    owner = declared.find(actor, query.job, query.flow)
    upstream = declared.find(actor, query.upstream_job, query.upstream_flow, prefix="upstream_")
    network = reading.draft_network(actor.space)
    heads, tails = network.heads(end_of(owner)), network.tails(end_of(upstream))
    shown = list(islice(product(heads, tails), SHOWN_PAIRS))
    jobs = actor.space.jobs.defer("draft").in_bulk({pk for pair in shown for pk in pair})
    return {
        "pairs": [_pair(jobs[head], jobs[tail], query.rule) for head, tail in shown],
        "more": len(heads) * len(tails) - len(shown),
    }


def _pair(job: Job, upstream: Job, rule: RuleName) -> dict[str, Any]:
    meant = explaining.meaning(job, upstream, rule)
    return {
        "job": job.name,
        "upstream": upstream.name,
        "plan_time": meant.plan_time,
        "count": meant.count,
        "first": meant.times[0] if meant.times else None,
        "last": meant.last,
        "summary": meant.summary,
    }
