"""What holds a run before it is queued."""

from datetime import datetime

from django.db import models
from django.db.models import Q

from headrace.core.messages import Message
from jobs.models.definitions import Job
from jobs.models.runs import Run


class Wait(models.Model):
    """It goes when it is met, and a run whose last wait has gone is queued.

    A higher app may use a `kind` of its own, and ends such a wait with `holding.release`.
    """

    SUCCESS, END = "success", "end"  # of `on_run`
    # For the success of whichever run stands for `plan_time` of `on_job`.
    PLANNED_TIME, CHOSEN_TIME = "planned_time", "chosen_time"  # by a dependency, by a higher app

    run = models.ForeignKey(Run, models.CASCADE, "waits")
    kind = models.CharField(max_length=32)
    # Not constraints: a wait locks nothing that it names, and outlives it to say that it has gone.
    on_run = models.ForeignKey(Run, models.DO_NOTHING, "+", null=True, db_constraint=False)
    on_job = models.ForeignKey(
        Job, models.DO_NOTHING, "+", null=True, db_constraint=False, db_index=False
    )
    plan_time = models.DateTimeField(null=True)
    reason = models.JSONField()
    stuck = models.BooleanField(default=False)  # it will not be met unless someone acts

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(
                fields=["on_job", "plan_time"],
                condition=Q(on_job__isnull=False),
                name="waits_on_a_time",
            )
        ]

    def __str__(self) -> str:
        return str(Message.from_json(self.reason))

    @classmethod
    def for_success(cls, run: Run, of: Run) -> "Wait":
        """Either run may be unsaved, if both are given to one `transitions.create`."""
        return cls(run=run, kind=cls.SUCCESS, on_run=of, reason=UNEXAMINED.to_json())

    @classmethod
    def for_end(cls, run: Run, of: Run) -> "Wait":
        return cls(run=run, kind=cls.END, on_run=of, reason=UNEXAMINED.to_json())

    @classmethod
    def for_time(cls, run: Run, job_id: int, plan_time: datetime) -> "Wait":
        reason = UNEXAMINED.to_json()
        return cls(
            run=run, kind=cls.CHOSEN_TIME, on_job_id=job_id, plan_time=plan_time, reason=reason
        )

    @classmethod
    def until_released(cls, run: Run, kind: str, reason: Message, stuck: bool = False) -> "Wait":
        return cls(run=run, kind=kind, reason=reason.to_json(), stuck=stuck)

    @property
    def target(self) -> tuple[int, str, int | None, datetime | None]:
        """What its wake-up is found by."""
        return self.run_id, self.kind, self.on_job_id or self.on_run_id, self.plan_time


UNEXAMINED = Message("Checking what it has to wait for.")
