"""What the dependency dialog shows: the list, and what may be added to it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Length
from pydantic import Field

from headrace.core.messages import Message
from headrace.spaces.access import Actor
from jobs.groups import Id
from jobs.models import Job, Revision
from workflows import members
from workflows.dependencies import cycles, declared, reading
from workflows.dependencies.models import Dependency, Subject, end_of
from workflows.dependencies.network import PREVIOUS, End
from workflows.models import Flow, Member

MAX_OFFERED = 500

Type = Literal["job", "flow_job", "flow", "self"]


class CandidateQuery(declared.Dependant):
    upstream_flow: Id | None = Field(None, description="Offer its jobs, not those in no flow.")
    search: str = Field("", max_length=100, description="A part of the job's name.")


@dataclass(frozen=True)
class Row:
    id: int
    type: Type
    upstream_job: Job | None
    upstream_flow: Flow | None
    rule: str
    on_canvas: bool
    submitted: bool
    upstream_submitted: bool


@dataclass(frozen=True)
class Listing:
    dependencies: list[Row]
    inherited: list[Row]
    submitted: bool
    cycle: Message | None


def listing(actor: Actor, owner: Subject) -> Listing:
    end = end_of(owner)
    together = [end]
    if isinstance(owner, Flow):
        together += [End("job", job) for job in owner.members.values_list("job", flat=True)]
    network = reading.submitted_network(actor.space, including=together)
    return Listing(
        dependencies=rows_of(owner),
        inherited=_inherited(owner) if isinstance(owner, Job) else [],
        submitted=not reading.changed(Dependency.objects.filter(reading.owned_by([end]))),
        cycle=cycles.cycle_in(network, reading.ids_of(together, "job")),
    )


def rows_of(owner: Subject, only: Iterable[Dependency] | None = None) -> list[Row]:
    drafts = reading.drafts_of(owner)
    if only is not None:
        drafts = drafts.filter(pk__in=[row.pk for row in only])
    theirs = Dependency.objects.filter(reading.owned_by([end_of(owner)]), submitted=True)
    in_force = set(reading.links_in(theirs))
    missing = set(drafts.filter(reading.UPSTREAM_UNSUBMITTED).values_list("pk", flat=True))
    held = Member.objects.filter(job__in=drafts.values("upstream_job")).select_related("flow")
    flow_of = {member.job_id: member.flow for member in held}
    own = members.flow_of(owner) if isinstance(owner, Job) else None
    rows = []
    for row in drafts.select_related("upstream_job__space", "upstream_flow").defer(
        "upstream_job__draft"
    ):
        flow = row.upstream_flow or flow_of.get(row.upstream_job_id or 0)
        kind = _type(row, flow)
        rows.append(
            Row(
                id=row.pk,
                type=kind,
                upstream_job=row.upstream_job,
                upstream_flow=flow,
                rule=row.rule,
                on_canvas=kind == "flow_job" and flow == own,
                submitted=row.link in in_force,
                upstream_submitted=kind == "self" or row.pk not in missing,
            )
        )
    return rows


def _type(row: Dependency, flow: Flow | None) -> Type:
    if row.upstream_job_id is None:
        return "flow"
    if row.upstream_job_id == row.job_id:
        return "self"
    return "flow_job" if flow else "job"


def _inherited(job: Job) -> list[Row]:
    flow = members.flow_of(job)
    if flow is None or reading.on_canvas(flow.pk).filter(job=job).exclude(rule=PREVIOUS).exists():
        return []
    return rows_of(flow)


def candidates(actor: Actor, query: CandidateQuery) -> dict[str, Any]:
    """The owner's own flow is not offered: its edges are drawn on its canvas."""
    owner = declared.find(actor, query.job, query.flow)
    own = owner if isinstance(owner, Flow) else members.flow_of(owner)
    drafts = reading.drafts_of(owner)
    whole = drafts.filter(upstream_flow__isnull=False).values("upstream_flow")
    named = drafts.filter(upstream_job__isnull=False).values("upstream_job")
    flows = actor.space.flows.exclude(pk__in=whole).exclude(pk=own.pk if own else 0)
    partly = set(Member.objects.filter(job__in=named).values_list("flow", flat=True))
    jobs = actor.space.jobs.exclude(pk__in=named).exclude(pk=query.job or 0)
    if query.upstream_flow:
        jobs = jobs.filter(flow_member__flow__in=flows.filter(pk=query.upstream_flow))
    else:
        jobs = jobs.filter(flow_member=None)
    offered = _offered(jobs, query.search.strip())
    return {
        "flows": [
            {"id": pk, "name": name, "submitted": at is not None, "job_required": pk in partly}
            for pk, name, at in flows.values_list("pk", "name", "submitted_at")
        ],
        "jobs": offered[:MAX_OFFERED],
        "more": len(offered) > MAX_OFFERED,
    }


def _offered(jobs: QuerySet[Job], words: str) -> list[Any]:
    jobs = jobs.order_by("name")
    if words:
        jobs = jobs.filter(name__icontains=words).order_by(Length("name"), "name")
    submitted = Exists(Revision.objects.filter(job=OuterRef("pk")))
    return list(jobs.values("id", "name", submitted=submitted)[: MAX_OFFERED + 1])
