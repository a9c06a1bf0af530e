"""Which jobs use which sources and tables."""

from collections.abc import Iterator, Mapping
from typing import Any

from django.utils.translation import gettext as _

from headrace.core.errors import HeadraceError
from headrace.sources.services import RESOURCE_KIND as SOURCE_KIND
from headrace.spaces.access import Actor
from headrace.spaces.models import Resource
from headrace.spaces.registry import Link
from jobs import configs
from jobs.graphs import Graph
from jobs.models import Job, Reference, Status
from jobs.node_types import Scope, Use

Uses = dict[str, set[Use]]


def changed_uses(old: Graph, new: Graph, scopes: Mapping[str, Scope]) -> Uses:
    """By node key, what is used by each node that differs. A removed node uses nothing."""
    uses: Uses = {key: set() for key in old.by_key.keys() - new.by_key.keys()}
    for node in new.nodes:
        earlier = old.by_key.get(node.key)
        if earlier is None or earlier.config != node.config or old.params != new.params:
            uses[node.key] = configs.uses(node, scopes[node.key])
    return uses


def record(job: Job, uses: Uses, submitted: bool = False) -> None:
    names = {(use.kind, use.name) for used in uses.values() for use in used}
    resources = {name: Resource.named(job.space, *name) for name in sorted(names)}
    job.references.filter(submitted=submitted, node_key__in=uses).delete()
    Reference.objects.bulk_create(
        Reference(
            job=job,
            submitted=submitted,
            node_key=key,
            resource=resources[use.kind, use.name],
            writes=use.writes,
        )
        for key, used in uses.items()
        for use in used
    )


def refresh(actor: Actor, kind: str, name: str, **_kwargs: Any) -> None:
    """The nodes that use this resource may now reach others through it."""
    used = Reference.objects.filter(
        resource__space=actor.space, resource__kind=kind, resource__name=name
    )
    jobs = Job.objects.filter(pk__in=used.values("job")).order_by("pk")
    for job in jobs.select_for_update(no_key=True):
        for submitted, key in set(used.filter(job=job).values_list("submitted", "node_key")):
            graph = job.revisions.latest("number").graph if submitted else job.graph
            node = graph.by_key[str(key)]
            try:
                uses = configs.uses(node, configs.scopes_of(actor, graph)[node.key])
            except HeadraceError:  # broken for another reason, and recorded when it is mended
                continue
            record(job, {node.key: uses}, submitted)


def submit(job: Job) -> None:
    """The draft has become the latest revision."""
    job.references.filter(submitted=True).delete()
    rows = job.references.values("node_key", "resource_id", "writes")
    Reference.objects.bulk_create(Reference(job=job, submitted=True, **row) for row in rows)


def jobs_using(resource: Resource) -> Iterator[Link]:
    writers = set(resource.references.filter(writes=True).values_list("job", flat=True))
    jobs = Job.objects.filter(pk__in=resource.references.values("job")).order_by("name")
    # A use of a source does not say which way the rows go.
    otherwise = _("Uses it") if resource.kind == SOURCE_KIND else _("Reads it")
    for job in jobs.select_related("space").defer("draft"):
        detail = _("Writes it") if job.pk in writers else otherwise
        yield Link("job", job.name, job.get_absolute_url(), detail)


def online_jobs_using(resource: Resource) -> list[str]:
    used = resource.references.filter(submitted=True)
    jobs = Job.objects.filter(pk__in=used.values("job"), status=Status.ONLINE)
    return list(jobs.order_by("name").values_list("name", flat=True))
