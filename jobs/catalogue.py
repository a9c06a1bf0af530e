"""Finding, handing over and deleting the jobs of a space."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Length

from headrace.core.errors import Conflict, Refused
from headrace.core.messages import Message
from headrace.spaces import permissions
from headrace.spaces.access import Action, Actor
from headrace.spaces.models import User
from headrace.spaces.registry import Link
from jobs import drafts, rights, signals
from jobs.engine import retention
from jobs.models import Job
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
    for job in sorted(jobs, key=lambda job: job.pk):
        _delete(actor, job, ids)
    signals.jobs_deleted.send(Job, actor=actor, ids=ids)


def _delete(actor: Actor, job: Job, together: set[int]) -> None:
    with drafts.locked(job) as current:
        if current.status == Status.ONLINE:
            raise Conflict(Message("%(job)s is online. Take it offline first.", job=job))
        if job.runs.filter(state__in=UNFINISHED).exists():
            raise Conflict(Message("%(job)s is running. Stop it first.", job=job))
        signals.job_deleting.send(Job, job=current, together=together)
        digests = list(job.revisions.values_list("snapshot_id", flat=True))
        retention.forget_runs(job.runs.all())
        permissions.forget(actor.space, rights.JOB.key, current.name)
        job.delete()
        retention.forget_snapshots(digests)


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
