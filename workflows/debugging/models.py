from django.db import models
from django.utils.translation import gettext_lazy as _

from jobs.models import Job, Run
from workflows.models import Flow


class Step(models.Model):
    """A job's latest debug run. Earlier ones are left as ordinary runs."""

    run = models.OneToOneField(
        Run, models.CASCADE, primary_key=True, related_name="debug_step", verbose_name=_("run")
    )
    job = models.OneToOneField(Job, models.CASCADE, related_name="+", verbose_name=_("job"))
    flow = models.ForeignKey(Flow, models.CASCADE, "debug_steps", verbose_name=_("business flow"))
    # The ids of the runs that it follows. Its waits go when it is stopped; a resume needs these.
    after = models.JSONField(default=list, editable=False)
    # What the SQL rules said, each with its node, rule, level and line.
    findings = models.JSONField(default=list, editable=False)
    keeps_rows = models.BooleanField(default=False, editable=False)

    class Meta:
        ordering = ["run_id"]
        verbose_name = _("debug run")
        verbose_name_plural = _("debug runs")

    def __str__(self) -> str:
        return str(self.run)
