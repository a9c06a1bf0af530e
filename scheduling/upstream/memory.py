"""Remembering how deleted runs ended, for the jobs that depend on them."""

from datetime import timedelta
from typing import Any

from django.db.models import QuerySet

from jobs.models import Run
from scheduling.models import Dependency, ForgottenTime, PlannedTime

# Counted back from the newest run deleted. It covers a yearly job's previous run.
REMEMBERED = timedelta(days=400)


def remember(runs: QuerySet[Run], **_: Any) -> None:
    needed = PlannedTime.objects.filter(
        run__in=runs, job__in=Dependency.objects.values("upstream")
    ).values_list("job", "plan_time", "run__state")
    rows = [ForgottenTime(job_id=job, plan_time=time, state=state) for job, time, state in needed]
    if not rows:
        return
    ForgottenTime.objects.filter(
        job__in={row.job_id for row in rows},
        plan_time__lt=min(row.plan_time for row in rows) - REMEMBERED,
    ).delete()
    ForgottenTime.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["job", "plan_time"], update_fields=["state"]
    )
