"""The schedules of a space, each with its job's latest run."""

from django.db.models import OuterRef, QuerySet, Subquery
from django_filters import BaseInFilter, CharFilter, ChoiceFilter, FilterSet, NumberFilter

from headrace.spaces.access import Actor
from jobs.models import Status
from jobs.runs import visible_runs
from jobs.states import RUN_STATES, UNFINISHED
from scheduling.models import Schedule

LAST_STATES = [(state.value, state.label) for state in RUN_STATES]


class _Count(Subquery):
    template = "(SELECT count(*) FROM (%(subquery)s) AS counted)"


class _Ids(BaseInFilter, NumberFilter):  # type: ignore[misc]
    pass


class ScheduleFilter(FilterSet):  # type: ignore[misc]
    job = _Ids("job_id", min_value=1, max_value=10**18, help_text="Ids, with commas between.")
    status = ChoiceFilter("job__status", choices=Status.choices)
    last_run_state = ChoiceFilter(choices=LAST_STATES)
    owner = CharFilter("job__owner__username")
    search = CharFilter("job__name", "icontains", help_text="A part of the job's name.")


def latest_runs(actor: Actor, job_field: str) -> dict[str, Subquery]:
    """Annotations for rows that hold a job's id in `job_field`."""
    runs = visible_runs(actor).filter(job=OuterRef(job_field))
    last = runs.order_by("-id")[:1]
    return {
        "last_run": Subquery(last.values("pk")),
        "last_run_state": Subquery(last.values("state")),
        "last_plan_time": Subquery(last.values("plan_time")),
        "unfinished_runs": _Count(runs.filter(state__in=UNFINISHED).order_by().values("pk")),
    }


def schedules_of(actor: Actor) -> QuerySet[Schedule]:
    return (
        Schedule.objects.filter(job__space=actor.space)
        .select_related("job__space", "job__owner")
        .defer("job__draft")
        .annotate(**latest_runs(actor, "job_id"))
        .order_by("job__name")
    )
