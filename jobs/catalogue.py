"""Finding, handing over and deleting the jobs of a space."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Length
from django.http import Http404

from headrace.core.errors import Conflict, Refused
from headrace.core.messages import Message
from headrace.spaces import permissions
from headrace.spaces.access import Action, Actor
from headrace.spaces.models import User
from headrace.spaces.registry import Link
from jobs import drafts, rights, signals
from jobs.engine import retention
from jobs.models import Job, Revision, Run
from jobs.states import UNFINISHED, Status


def jobs_of(actor: Actor) -> QuerySet[Job]:
    return actor.space.jobs.select_related("owner", "run_as", "updated_by", "queue")


def matching(jobs: QuerySet[Job], words: str) -> QuerySet[Job]:
    return jobs.filter(
        Q(name__icontains=words) | Q(description__icontains=words) | Q(tags__icontains=words)
    )


def search(actor: Actor, words: str, limit: int) -> Iterator[Link]:
    found = matching(actor.space.jobs.defer("draft"), words).order_by(Length("name"), "name")
    for job in found[:limit]:
        yield Link("job", job.name, job.get_absolute_url(), job.description[:200])


def delete_job(actor: Actor, job: Job) -> None:
    delete_jobs(actor, [job])


@transaction.atomic
def delete_jobs(actor: Actor, jobs: Sequence[Job]) -> None:
    """All or none, with their revisions and the history of their runs."""
    for job in jobs:
        rights.require(actor, Action.DEVELOP, job)
    drafts.lock_space(actor.space)
    ids = {job.pk for job in jobs}
    rows = Job.objects.filter(pk__in=ids).order_by("pk")
    current = list(rows.select_for_update(no_key=True))
    if len(current) < len(ids):
        raise Http404
    runs = Run.objects.filter(job__in=ids)
    running = set(runs.filter(state__in=UNFINISHED).values_list("job", flat=True))
    for job in current:
        if job.status == Status.ONLINE:
            raise Conflict(Message("%(job)s is online. Take it offline first.", job=job))
        if job.pk in running:
            raise Conflict(Message("%(job)s has unfinished runs. Stop them first.", job=job))
        signals.job_deleting.send(Job, job=job, together=ids)
        permissions.forget(actor.space, rights.JOB.key, job.name)
    digests = set(Revision.objects.filter(job__in=ids).values_list("snapshot_id", flat=True))
    # A job at a time, so that memory is bounded by the longest history.
    for pk in list(runs.order_by().values_list("job", flat=True).distinct()):
        retention.forget_runs(Run.objects.filter(job=pk))
    rows.delete()
    retention.forget_snapshots(digests)
    signals.jobs_deleted.send(Job, actor=actor, ids=ids)


def hand_over(actor: Actor, successor: User | None, **_: Any) -> None:
    """Give the jobs that the member owns, or that run as them, to their successor."""
    jobs = actor.space.jobs.filter(Q(owner=actor.user) | Q(run_as=actor.user))
    if successor is None and (count := jobs.count()):
        message = Message(
            "Choose who takes over the jobs that %(user)s owns or runs (%(count)s in all).",
            user=actor.user,
            count=count,
        )
        raise Refused(message, at="successor")
    if successor:
        rights.pass_on(jobs.filter(run_as=actor.user), actor, successor)
        for duty in ("owner", "run_as"):
            jobs.filter(**{duty: actor.user}).update(**{duty: successor}, version=F("version") + 1)
        unfinished = actor.space.runs.filter(run_as=actor.user, state__in=UNFINISHED)
        unfinished.filter(queue__isnull=False).update(run_as=successor)
