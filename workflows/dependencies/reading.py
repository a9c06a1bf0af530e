"""Reading declared dependencies, as drafts or as submitted."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from headrace.spaces.models import Space
from jobs.models import Job, Revision
from workflows.dependencies.models import Dependency, Subject, end_of, link_of
from workflows.dependencies.network import End, Link, Network
from workflows.models import Flow, Member

UPSTREAM_UNSUBMITTED = Q(upstream_flow__isnull=False, upstream_flow__submitted_at=None) | Q(
    ~Exists(Revision.objects.filter(job=OuterRef("upstream_job"))), upstream_job__isnull=False
)


class Edge(NamedTuple):
    id: int
    upstream: int
    job: int
    rule: str


def drafts_of(owner: Subject) -> QuerySet[Dependency]:
    return Dependency.objects.filter(Q((end_of(owner).kind, owner.pk)), submitted=False)


def owned_by(ends: Collection[End]) -> Q:
    return Q(job__in=ids_of(ends, "job")) | Q(flow__in=ids_of(ends, "flow"))


def on_canvas(flow: int, *, submitted: bool = False) -> QuerySet[Dependency]:
    return Dependency.objects.filter(
        job__flow_member__flow=flow, upstream_job__flow_member__flow=flow, submitted=submitted
    ).exclude(job=F("upstream_job"))


def edges_of(flow: Flow, *, submitted: bool = False) -> list[Edge]:
    rows = on_canvas(flow.pk, submitted=submitted)
    return [Edge(*row) for row in rows.values_list("id", "upstream_job", "job", "rule")]


def links_in(rows: QuerySet[Dependency]) -> list[Link]:
    columns = rows.values_list("job", "flow", "upstream_job", "upstream_flow", "rule")
    return [link_of(*row) for row in columns]


def draft_network(space: Space) -> Network:
    members = Member.objects.filter(flow__space=space).values_list("job", "flow")
    return Network(dict(members), links_in(space.dependencies.filter(submitted=False)))


def submitted_network(space: Space, *, including: Collection[End] = ()) -> Network:
    """As it is in force, or as it would be once `including` were submitted.

    A job that was never submitted is neither a head nor a tail of its flow.
    """
    jobs, theirs = ids_of(including, "job"), owned_by(including)
    members = Member.objects.filter(flow__space=space).filter(
        Exists(Revision.objects.filter(job=OuterRef("job"))) | Q(job__in=jobs)
    )
    rows = space.dependencies.filter((theirs & Q(submitted=False)) | (~theirs & Q(submitted=True)))
    return Network(dict(members.values_list("job", "flow")), links_in(rows))


def changed(rows: QuerySet[Dependency]) -> set[End]:
    """The jobs and flows whose drafts among `rows` differ from what they last submitted."""
    states: dict[bool, set[Link]] = {False: set(), True: set()}
    columns = ("submitted", "job", "flow", "upstream_job", "upstream_flow", "rule")
    for submitted, job, flow, upstream_job, upstream_flow, rule in rows.values_list(*columns):
        states[submitted].add(link_of(job, flow, upstream_job, upstream_flow, rule))
    return {link.owner for link in states[False] ^ states[True]}


def changed_jobs(ids: Collection[int]) -> list[int]:
    return [end.id for end in changed(Dependency.objects.filter(job__in=ids))]


def flow_has_changed(flow: Flow) -> bool:
    return bool(changed(Dependency.objects.filter(flow=flow)))


def ids_of(ends: Iterable[End], kind: str) -> list[int]:
    return [end.id for end in ends if end.kind == kind]


def ever_submitted(jobs: Iterable[int]) -> set[int]:
    return set(
        Revision.objects.filter(job__in=jobs).order_by().values_list("job", flat=True).distinct()
    )


def names_of(jobs: Iterable[int]) -> dict[int, str]:
    return dict(Job.objects.filter(pk__in=jobs).values_list("pk", "name"))
