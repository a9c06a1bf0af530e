"""File-sync jobs: the ordinary jobs whose only node is a file sync."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django.db.models import QuerySet
from django.dispatch import receiver
from django_filters import CharFilter, ChoiceFilter, FilterSet

from headrace.core.errors import Conflict, Refused
from headrace.core.messages import Message
from headrace.spaces.access import Actor
from jobs import catalogue, groups, signals
from jobs.graphs import Graph
from jobs.models import Job, Status
from scheduling.listing import LAST_STATES, latest_runs

NODE_TYPE = "file_sync"
UNGROUPED = "none"
# Who runs a job and how belongs with its schedule, which may change while it is online.
_RUN_SETTINGS = {"owner", "run_as", "queue", "priority", "timeout_minutes", "max_wait_minutes"}


def is_file_sync(graph: Graph) -> bool:
    return [node.type for node in graph.nodes] == [NODE_TYPE]


def jobs_of(actor: Actor) -> QuerySet[Job]:
    return catalogue.jobs_of(actor).filter(
        draft__nodes__0__type=NODE_TYPE, draft__nodes__1__isnull=True
    )


def listed(actor: Actor) -> QuerySet[Job]:
    """Each with its schedule and its latest run."""
    jobs: QuerySet[Job] = jobs_of(actor).annotate(**latest_runs(actor, "pk"))
    return jobs.select_related("schedule").order_by("name")


class JobFilter(FilterSet):  # type: ignore[misc]
    search = CharFilter(method="matching", help_text="A part of its name, description or tags.")
    status = ChoiceFilter(choices=Status.choices)
    last_run_state = ChoiceFilter(choices=LAST_STATES)
    group = CharFilter(
        method="in_group", help_text=f"A group's id, which covers its subgroups, or `{UNGROUPED}`."
    )

    def matching(self, jobs: QuerySet[Job], name: str, words: str) -> QuerySet[Job]:
        return catalogue.matching(jobs, words)

    def in_group(self, jobs: QuerySet[Job], name: str, chosen: str) -> QuerySet[Job]:
        if chosen == UNGROUPED:
            return jobs.filter(group=None)
        first = jobs.first()
        paths = groups.paths(first.space) if first else {}
        ends = {str(pk): path + groups.SEPARATOR for pk, path in paths.items()}
        if chosen not in ends:
            return jobs.none()
        return jobs.filter(group__in=[pk for pk in ends if ends[pk].startswith(ends[chosen])])


@receiver(signals.job_changing)
def refuse_change_unless_offline(
    job: Job, graph: Graph, fields: Mapping[str, Any], **_: Any
) -> None:
    edited = fields.keys() - _RUN_SETTINGS or _own(graph) != _own(job.graph)
    if edited and _is_held(job):
        # Not a Conflict, which clients take for someone else's save.
        raise Refused(
            Message(
                "%(job)s is a file-sync job, which can be edited only while it is offline. "
                "Take it offline first.",
                job=job,
            )
        )


@receiver(signals.job_deleting)
def refuse_deletion_unless_offline(job: Job, **_: Any) -> None:
    if _is_held(job):
        raise Conflict(Message("%(job)s is frozen. Take it offline first.", job=job))


def _is_held(job: Job) -> bool:
    """By what its schedule runs: a larger job's draft may have one node in the midst of an edit."""
    revision = job.revisions.first() if job.status != Status.OFFLINE else None
    return revision is not None and is_file_sync(revision.graph)


def _own(graph: Graph) -> Graph:
    """Neither moving its node nor a change to its flow's parameters is editing the job."""
    nodes = tuple(replace(node, x=0, y=0) for node in graph.nodes)
    return replace(graph, nodes=nodes).with_params(of_flow={})
