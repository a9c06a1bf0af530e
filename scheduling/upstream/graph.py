"""The job-to-job dependencies in force: replacing them, walking them, and guarding them."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from django.db import transaction

from headrace.core.errors import Conflict
from headrace.core.messages import Message
from jobs.engine import holding
from jobs.models import Job, Status, Wait
from scheduling.models import Dependency

_MOST_NAMED = 20

Link = tuple[int, int, str]  # job, upstream job, rule


@transaction.atomic
def replace(job_ids: Collection[int], links: Iterable[Link]) -> None:
    """Make `links` all that these jobs depend on. The caller has ruled out cycles.

    Their runs that are waiting for upstream jobs are matched again.
    """
    rows = Dependency.objects.filter(job__in=job_ids).values_list("job", "upstream", "rule", "pk")
    stored = {(job, upstream, rule): pk for job, upstream, rule, pk in rows}
    wanted = set(links)
    Dependency.objects.filter(pk__in=[stored[link] for link in stored.keys() - wanted]).delete()
    Dependency.objects.bulk_create(
        (
            Dependency(job_id=job, upstream_id=upstream, rule=rule)
            for job, upstream, rule in sorted(wanted - stored.keys())
        ),
        batch_size=5000,
    )
    if changed := {job for job, _, _ in wanted ^ stored.keys()}:
        holding.wake(Wait.objects.filter(kind=Wait.PLANNED_TIME, run__job__in=changed))


def upstream_of(job_ids: Collection[int]) -> set[int]:
    """The other jobs that these depend on, directly or not."""
    return _reached(job_ids, "job_id", "upstream_id")


def downstream_of(job_ids: Collection[int]) -> set[int]:
    """The other jobs that depend on these, directly or not."""
    return _reached(job_ids, "upstream_id", "job_id")


def online_dependants(job_ids: Collection[int]) -> list[str]:
    online = Job.objects.filter(pk__in=downstream_of(job_ids), status=Status.ONLINE)
    return list(online.order_by("name").values_list("name", flat=True))


def require_unneeded(job: Job, together: Collection[int] = (), **_: Any) -> None:
    """No online job may depend on it, but for those that go together with it."""
    needing = downstream_of([job.pk]).difference(together)
    online = Job.objects.filter(pk__in=needing, status=Status.ONLINE).order_by("name")
    if names := list(online.values_list("name", flat=True)):
        listed = Message.verbatim(", ".join(names[:_MOST_NAMED]))
        if (more := len(names) - _MOST_NAMED) > 0:
            listed = Message("%(names)s and %(count)s more", names=listed, count=more)
        raise Conflict(
            Message(
                "Online jobs depend on %(job)s: %(names)s. Take them offline first.",
                job=job,
                names=listed,
            )
        )


def _reached(job_ids: Collection[int], near: str, far: str) -> set[int]:
    """Two queries however long the chain, and one for jobs that have no neighbour."""
    if not Dependency.objects.filter(**{f"{near}__in": job_ids}).exists():
        return set()
    spaces = Job.objects.filter(pk__in=job_ids).values("space")
    neighbours = defaultdict(list)
    for one, other in Dependency.objects.filter(job__space__in=spaces).values_list(near, far):
        neighbours[one].append(other)
    seen, edge = set(job_ids), set(job_ids)
    while edge := {other for one in edge for other in neighbours[one]} - seen:
        seen |= edge
    return seen.difference(job_ids)
