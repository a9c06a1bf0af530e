"""Making, finding and deleting packages."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Q, QuerySet
from pydantic import Field

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.core.specs import Description, Name, Spec
from headrace.spaces.access import Action, Actor
from headrace.spaces.registry import Link
from headrace.spaces.uniqueness import unique
from jobs import catalogue, revisions, rights
from jobs.groups import Id
from jobs.models import Job
from workflows.locking import locked
from workflows.models import Flow, Member
from workflows.publishing import packing
from workflows.publishing.contents import Contents
from workflows.publishing.models import Package

MAX_JOBS = 1000


class NewPackage(Spec):
    name: Name
    description: Description = ""
    flows: list[Id] = Field([], max_length=MAX_JOBS, description="Each replaces the target's.")
    jobs: list[Id] = Field([], max_length=MAX_JOBS, description="In a flow or not.")


def packages_of(actor: Actor) -> QuerySet[Package]:
    return actor.space.packages.filter(is_backup=False).select_related("author").defer("stored")


def search(actor: Actor, words: str, limit: int) -> Iterator[Link]:
    found = packages_of(actor).filter(Q(name__icontains=words) | Q(description__icontains=words))
    for package in found[:limit]:
        yield Link("package", package.name, package.get_absolute_url(), package.description[:200])


def candidates(actor: Actor) -> dict[str, Any]:
    actor.require(Action.DEVELOP)
    may = rights.operable(actor)
    jobs = [job for job in actor.space.jobs.order_by("name") if may(job.pk)]
    latest, edited = revisions.latest_of([job.pk for job in jobs]), revisions.unsubmitted(jobs)
    flows = dict(Member.objects.filter(flow__space=actor.space).values_list("job", "flow"))
    return {
        "flows": actor.space.flows.all(),
        "jobs": [
            {
                "id": job.pk,
                "name": job.name,
                "flow": flows.get(job.pk),
                "revision": latest[job.pk].number,
                "edited": job.pk in edited,
            }
            for job in jobs
            if job.pk in latest
        ],
    }


def create_package(actor: Actor, new: NewPackage) -> Package:
    actor.require(Action.DEVELOP)
    # Submitting takes this lock too, so the package is of one moment.
    with locked(actor.space):
        whole = _whole_flows(actor, new.flows)
        jobs = _jobs(actor, new)
        with unique(Message("Another package is named %(name)s.", name=new.name)):
            package = actor.space.packages.create(
                name=new.name, description=new.description, author=actor.user, stored={}
            )
        packed = packing.pack_jobs(actor, jobs)
        for job in packed:
            if job.flow is None and job.graph.flow_params:  # it was submitted in a flow
                raise Refused(_unsubmitted(job.name), at="jobs")
        flows = list(actor.space.flows.filter(members__job__in=jobs).distinct())
        contents = Contents(
            flows=[packing.as_submitted(one, packed) for one in packing.pack_flows(actor, flows)],
            jobs=packed,
            cargo=packing.pack_cargo(actor, [job.pk for job in jobs], package),
        )
        for flow in contents.flows:
            if flow.origin in whole:
                never = whole[flow.origin].jobs.filter(revisions=None)
                flow.whole, flow.left_out = True, list(never.values_list("name", flat=True))
        package.keep(contents)
    return package


def delete_package(actor: Actor, package: Package) -> None:
    actor.require(Action.DEVELOP)
    if package.author != actor.user:
        actor.require(Action.ADMINISTER)
    package.delete()


def _whole_flows(actor: Actor, ids: list[int]) -> dict[int, Flow]:
    flows = actor.space.flows.in_bulk(ids)
    for pk in ids:
        if pk not in flows:
            raise Refused(Message("This flow no longer exists."), at="flows")
        if not (flows[pk].submitted and flows[pk].jobs.exclude(revisions=None).exists()):
            message = Message("Submit flow %(flow)s before publishing it whole.", flow=flows[pk])
            raise Refused(message, at="flows")
    return flows


def _jobs(actor: Actor, new: NewPackage) -> list[Job]:
    chosen = catalogue.jobs_of(actor).filter(
        Q(pk__in=new.jobs) | Q(flow_member__flow__in=new.flows)
    )
    submitted = chosen.exclude(revisions=None)
    if submitted.count() > MAX_JOBS:
        message = Message("A package holds at most %(limit)s jobs.", limit=MAX_JOBS)
        raise Refused(message, at="jobs")
    if never := chosen.filter(pk__in=new.jobs, revisions=None).first():
        raise Refused(_unsubmitted(never.name), at="jobs")
    jobs = list(submitted.order_by("pk"))
    if set(new.jobs) - {job.pk for job in jobs}:
        raise Refused(Message("This job no longer exists."), at="jobs")
    if not jobs:
        raise Refused(Message("Choose at least one flow or job."), at="jobs")
    for job in jobs:
        rights.require(actor, Action.DEVELOP, job)
    return jobs


def _unsubmitted(name: str) -> Message:
    return Message("Submit %(job)s before publishing it.", job=name)
