"""The jobs of a space with their flows, and the flows that Operations shows."""

from django.db.models import Count, F, Q, QuerySet
from django_filters import CharFilter, ChoiceFilter, FilterSet, NumberFilter

from headrace.spaces.access import Actor
from jobs.models import Job, Status
from workflows.models import Flow


class JobFilter(FilterSet):  # type: ignore[misc]
    flow = NumberFilter(method="in_flow", min_value=0, max_value=10**18)
    status = ChoiceFilter(choices=Status.choices)
    owner = CharFilter("owner__username")
    queue = CharFilter("queue__name")
    tag = CharFilter(method="tagged")

    def in_flow(self, jobs: QuerySet[Job], name: str, flow: int) -> QuerySet[Job]:
        """0 stands for the jobs that are in none."""
        return jobs.filter(flow_member__flow=flow or None)

    def tagged(self, jobs: QuerySet[Job], name: str, tag: str) -> QuerySet[Job]:
        return jobs.filter(tags__contains=[tag])


def jobs_with_flows(actor: Actor) -> QuerySet[Job]:
    jobs: QuerySet[Job] = actor.space.jobs.select_related("owner", "queue", "schedule")
    return jobs.annotate(flow_name=F("flow_member__flow__name"))


def tags_of(actor: Actor) -> list[str]:
    used = actor.space.jobs.order_by().values_list("tags", flat=True).distinct()
    return sorted({tag for tags in used for tag in tags})


def submitted_flows(actor: Actor) -> QuerySet[Flow]:
    """Each with `job_count`, and under the name of each status the number of jobs that have it."""
    counts = {one: Count("members", filter=Q(members__job__status=one)) for one in Status.values}
    flows: QuerySet[Flow] = actor.space.flows.filter(submitted_at__isnull=False)
    return flows.annotate(job_count=Count("members"), **counts)
