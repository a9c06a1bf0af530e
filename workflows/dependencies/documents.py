"""`depends_on` of jobs and flows in the YAML document."""

from collections import defaultdict
from functools import partial
from typing import Any

from pydantic import Field

from headrace.core.errors import Refused, inside
from headrace.core.messages import Message
from headrace.core.specs import Name, Spec, parse
from headrace.spaces.access import Actor
from headrace.spaces.documents import later
from headrace.spaces.models import Space
from jobs import documents as job_documents
from scheduling.upstream.periods import RuleName
from workflows import documents as flow_documents
from workflows import flows
from workflows.dependencies import declared, reading
from workflows.dependencies.models import Subject, end_of, link_of
from workflows.dependencies.network import SAME, End
from workflows.locking import locked

KEY = "depends_on"


class Entry(Spec):
    job: Name | None = None
    flow: Name | None = Field(None, description="As a whole, or else the one that holds `job`.")
    rule: RuleName | None = None


def entries(space: Space, *, submitted: bool = False) -> dict[End, list[dict[str, str]]]:
    """By the job or flow that has them, in the order of their names."""
    found = defaultdict(list)
    rows = space.dependencies.filter(submitted=submitted)
    rows = rows.order_by("upstream_job__name", "upstream_flow__name")
    for job, flow, upstream_job, upstream_flow, rule, job_name, flow_name in rows.values_list(
        *("job", "flow", "upstream_job", "upstream_flow", "rule"),
        *("upstream_job__name", "upstream_flow__name"),
    ):
        link = link_of(job, flow, upstream_job, upstream_flow, rule)
        entry = {str(link.upstream.kind): job_name or flow_name}
        found[link.owner].append(entry if rule == SAME else entry | {"rule": rule})
    return dict(found)


def replace(actor: Actor, owner: Subject, data: Any) -> None:
    """Make the owner's drafts those that `data` lists."""
    with locked(actor.space):
        listed = _parsed(data)
        _keep_only(actor, owner, listed)
        _add_missing(actor, owner, listed)


def _apply(actor: Actor, owner: Subject, data: Any) -> None:
    """All removals come before any addition, so that one document can turn an edge round."""
    listed = _parsed(data)
    _keep_only(actor, owner, listed)

    def add() -> None:
        with inside(KEY):
            _add_missing(actor, owner, listed)

    later(add)


def _prepare(actor: Actor, job: Subject, data: Any) -> None:
    """A dependency that goes must not keep the job out of the flow that its entry names."""
    _keep_only(actor, job, _parsed(data))


def _parsed(data: Any) -> list[Entry]:
    items = [data] if isinstance(data, str | int | dict) else [] if data is None else data
    if not isinstance(items, list):
        raise Refused(Message("A list is expected here."))
    if len(items) > declared.MAX_DEPENDENCIES:
        raise Refused(Message("Give at most %(limit)s entries.", limit=declared.MAX_DEPENDENCIES))
    listed = []
    for index, item in enumerate(items):
        with inside(index):
            entry = parse(Entry, {"job": item} if isinstance(item, str | int) else item)
            if entry.job is None and entry.flow is None:
                raise Refused(Message("Choose a job or a flow to depend on."))
        listed.append(entry)
    return listed


def _keep_only(actor: Actor, owner: Subject, listed: list[Entry]) -> None:
    dropped = (
        reading.drafts_of(owner)
        .exclude(upstream_job__name__in=[entry.job for entry in listed if entry.job])
        .exclude(upstream_flow__name__in=[entry.flow for entry in listed if not entry.job])
    )
    if dropped.exists():
        declared.require_right(actor, owner)
        dropped.delete()


def _add_missing(actor: Actor, owner: Subject, listed: list[Entry]) -> None:
    names = [entry.job for entry in listed if entry.job]
    jobs = {job.name: job for job in actor.space.jobs.filter(name__in=names).defer("draft")}
    rules: dict[Subject, RuleName] = {}
    for index, entry in enumerate(listed):
        with inside(index):
            upstream = _upstream(actor, entry, jobs.get(entry.job or ""))
            if upstream in rules:
                raise Refused(Message("%(name)s is listed twice.", name=upstream))
            rules[upstream] = declared.checked_rule(owner, upstream, entry.rule)
    stored = {row.link.upstream: row for row in reading.drafts_of(owner)}
    new = {one: rule for one, rule in rules.items() if end_of(one) not in stored}
    altered = [
        (row, rule)
        for one, rule in rules.items()
        if (row := stored.get(end_of(one))) and row.rule != rule
    ]
    if new or altered:
        declared.require_right(actor, owner)
        for row, rule in altered:
            row.rule = rule
            row.save(update_fields=["rule"])
        declared.store(actor, owner, new)


def _upstream(actor: Actor, entry: Entry, job: Subject | None) -> Subject:
    if entry.job and job is None:
        raise Refused(Message("There is no job %(name)s.", name=entry.job), at="job")
    if job and entry.flow is None:
        return job
    with inside("flow"):
        flow = flows.flow_named(actor, str(entry.flow))
        if job and not flow.members.filter(job=job.pk).exists():
            raise Refused(Message("%(job)s is not in this flow.", job=job))
    return job or flow


def _export(kind: str, actor: Actor) -> dict[int, Any]:
    return {end.id: listed for end, listed in entries(actor.space).items() if end.kind == kind}


JOB_PART = job_documents.Part(KEY, _apply, partial(_export, "job"), prepare=_prepare)
FLOW_PART = flow_documents.Part(KEY, _apply, partial(_export, "flow"))
