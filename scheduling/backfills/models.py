"""A backfill is a stored plan. Its runs are made a few dates at a time."""

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from headrace.spaces.models import Space, User
from jobs.models import Job, Run, State

STATES = (State.RUNNING, State.SUCCEEDED, State.FAILED, State.CANCELLED)


class Backfill(models.Model):
    """`name` is that of the jobs or flows that were chosen."""

    space = models.ForeignKey(Space, models.CASCADE, "backfills", verbose_name=_("space"))
    name = models.CharField(_("name"), max_length=255)
    first_day = models.DateField(_("first date"))
    last_day = models.DateField(_("last date"))
    downstream = models.BooleanField(_("with everything downstream"))
    rerun_of = models.BigIntegerField(_("rerun of"), null=True)  # outlives that run
    at_once = models.PositiveSmallIntegerField(_("dates at a time"))
    # The tables that its jobs overwrite whole. If there are any, its dates must not overlap.
    overwritten = models.JSONField(default=list, editable=False)
    state = models.CharField(_("state"), max_length=16, choices=State, default=State.RUNNING)
    waiting_for = models.JSONField(null=True, editable=False)
    started_by = models.ForeignKey(User, models.PROTECT, "+", verbose_name=_("started by"))
    cancelled_by = models.ForeignKey(User, models.PROTECT, "+", null=True, editable=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    finished_at = models.DateTimeField(_("finished"), null=True)

    class Meta:
        ordering = ["-id"]
        indexes = [
            models.Index(fields=["id"], condition=Q(state=State.RUNNING), name="running_backfills")
        ]
        verbose_name = _("backfill")
        verbose_name_plural = _("backfills")

    def __str__(self) -> str:
        return f"{self.name} #{self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("backfill-detail", kwargs={"space": self.space.key, "pk": self.pk})

    @property
    def finished(self) -> bool:
        return self.state != State.RUNNING

    @property
    def stopping(self) -> bool:
        return self.cancelled_by_id is not None and not self.finished


class Step(models.Model):
    """One planned time of one job. Ids are in an order in which the steps can run.

    The steps of a `round` go together: as a rule, they are those of one date.
    """

    PENDING = "pending"  # it has no run yet

    backfill = models.ForeignKey(Backfill, models.CASCADE, "steps", db_index=False)
    job = models.ForeignKey(Job, models.CASCADE, "+", db_index=False)
    plan_time = models.DateTimeField()
    round = models.PositiveIntegerField()
    # That of its run, as last seen. It stays when retention removes the run.
    state = models.CharField(max_length=16, default=PENDING)
    run = models.ForeignKey(Run, models.SET_NULL, "+", null=True)

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(fields=["backfill", "state", "id"], name="steps_of_a_backfill"),
            models.Index(fields=["job", "plan_time"], name="steps_of_a_job"),
        ]

    def __str__(self) -> str:
        return f"{self.job} {self.plan_time.isoformat()}"
