"""The list of runs, and the page of one."""

from datetime import timedelta
from typing import Any

import django_filters
from django.db.models import Count, DateField, F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Cast, Coalesce, Now, TruncDate
from django.shortcuts import get_object_or_404
from django.views.generic import TemplateView

from headrace.spaces.pages import SpacePage
from headrace.spaces.views.lists import ListPage
from jobs.models import Kind, NodeRun, Run
from jobs.runs import visible_runs
from jobs.states import PASSED, RUN_STATES

STATES = [(state.value, state.label) for state in RUN_STATES]
KINDS = [(kind.value, kind.label) for kind in Kind if kind != Kind.TRIAL]


def with_duration(runs: QuerySet[Run]) -> QuerySet[Run]:
    return runs.annotate(duration=Coalesce("finished_at", Now()) - F("started_at"))


def _count_of(nodes: QuerySet[NodeRun]) -> Coalesce:
    counted = nodes.filter(run=OuterRef("pk")).order_by().values("run").annotate(count=Count("pk"))
    return Coalesce(Subquery(counted.values("count")), 0)


class RunFilter(django_filters.FilterSet):  # type: ignore[misc]
    """A value that cannot be read is ignored."""

    job = django_filters.NumberFilter(min_value=1, max_value=10**18)
    state = django_filters.ChoiceFilter(choices=STATES)
    kind = django_filters.ChoiceFilter(choices=KINDS)
    first = django_filters.DateFilter("business_day", "gte")
    last = django_filters.DateFilter("business_day", "lte")


class RunList(ListPage):
    template_name = "monitoring/run_list.html"
    section = "operations"
    sorts = {
        "run": "pk",
        "job": "job__name",
        "state": "state",
        "date": "plan_time",
        "started": "started_at",
        "duration": "duration",
    }
    default_sort = "-run"

    def rows(self) -> QuerySet[Run]:
        runs = (
            with_duration(visible_runs(self.actor))
            .select_related("job", "started_by")
            .defer("job__draft")
            .alias(business_day=Cast(TruncDate("plan_time") - timedelta(days=1), DateField()))
            .annotate(
                node_count=_count_of(NodeRun.objects.all()),
                passed_count=_count_of(NodeRun.objects.filter(state__in=PASSED)),
            )
        )
        filtered: QuerySet[Run] = RunFilter(self.request.GET, runs).qs
        return filtered

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | {
            "jobs": self.actor.space.jobs.order_by("name").values_list("pk", "name"),
            "states": STATES,
            "kinds": KINDS,
        }


class RunPage(SpacePage, TemplateView):
    template_name = "monitoring/run_detail.html"
    section = "operations"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        run = get_object_or_404(visible_runs(self.actor).select_related("job"), pk=kwargs["pk"])
        return super().get_context_data(**kwargs) | {"run": run}
