"""When jobs are planned, and which run stands for each planned time."""

from datetime import datetime

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from jobs.models import Job, Run
from scheduling.specs import ScheduleSpec


class Schedule(models.Model):
    """`due_at` is the first planned time that has no run yet, and None while the job is offline.

    After the last planned time it is the schedule's end, at which the job goes offline.
    """

    job = models.OneToOneField(Job, models.CASCADE, related_name="schedule", verbose_name=_("job"))
    spec = models.JSONField(_("schedule"))
    due_at = models.DateTimeField(_("due"), null=True)
    # Up to this instant its times were planned by another spec, or in another zone.
    changed_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        indexes = [
            models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="due_schedules")
        ]
        verbose_name = _("schedule")
        verbose_name_plural = _("schedules")

    def __str__(self) -> str:
        return str(self.job)

    @property
    def parsed(self) -> ScheduleSpec:
        return ScheduleSpec.model_validate(self.spec)

    @property
    def next_time(self) -> datetime | None:
        return None if self.due_at == self.parsed.end(self.job.space.zone) else self.due_at


class PlannedTime(models.Model):
    """Its unique key gives each time one run. A rerun takes the row over."""

    job = models.ForeignKey(Job, models.CASCADE, "planned_times", db_index=False)
    plan_time = models.DateTimeField()
    run = models.OneToOneField(Run, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint("job", "plan_time", name="one_run_for_a_time")]

    def __str__(self) -> str:
        return f"{self.job} {self.plan_time.isoformat()}"


class ForgottenTime(models.Model):
    """How a planned time ended whose run has been deleted, for the jobs that depend on it."""

    job = models.ForeignKey(Job, models.CASCADE, "+", db_index=False)
    plan_time = models.DateTimeField()
    state = models.CharField(max_length=16)

    class Meta:
        constraints = [models.UniqueConstraint("job", "plan_time", name="one_memory_of_a_time")]

    def __str__(self) -> str:
        return f"{self.job} {self.plan_time.isoformat()}"


class Rule(models.TextChoices):
    SAME_PERIOD = "same_period", _("Same period")
    PREVIOUS_PERIOD = "previous_period", _("Previous period")
    LATEST = "latest", _("Latest at or before")


class Dependency(models.Model):
    """In force between two jobs. One on the job itself means its previous run, by any rule."""

    job = models.ForeignKey(Job, models.CASCADE, "+", db_index=False, verbose_name=_("job"))
    upstream = models.ForeignKey(Job, models.CASCADE, "+", verbose_name=_("upstream job"))
    rule = models.CharField(_("period rule"), max_length=16, choices=Rule, default=Rule.SAME_PERIOD)

    class Meta:
        constraints = [
            models.UniqueConstraint("job", "upstream", "rule", name="one_dependency_in_force")
        ]
        verbose_name = _("dependency in force")
        verbose_name_plural = _("dependencies in force")

    def __str__(self) -> str:
        return f"{self.upstream} → {self.job}"
