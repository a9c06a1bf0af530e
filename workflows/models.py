"""Flows, the folders they sit in, and the jobs they hold."""

from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from headrace.spaces.models import Space, User
from jobs.models import Job


class FlowFolder(models.Model):
    space = models.ForeignKey(Space, models.PROTECT, "flow_folders", verbose_name=_("space"))
    parent = models.ForeignKey(
        "self", models.PROTECT, "children", null=True, blank=True, verbose_name=_("parent folder")
    )
    name = models.CharField(_("name"), max_length=100)

    class Meta:
        ordering = ["name", "id"]
        constraints = [
            models.UniqueConstraint(
                fields=["space", "parent", "name"],
                name="one_flow_folder_for_a_name",
                nulls_distinct=False,
            )
        ]
        verbose_name = _("flow folder")
        verbose_name_plural = _("flow folders")

    def __str__(self) -> str:
        return self.name


class Flow(models.Model):
    """`version` counts changes to the name, description and parameters."""

    space = models.ForeignKey(Space, models.PROTECT, "flows", verbose_name=_("space"))
    name = models.CharField(_("name"), max_length=100)
    description = models.TextField(_("description"), blank=True)
    folder = models.ForeignKey(
        FlowFolder, models.PROTECT, "flows", null=True, blank=True, verbose_name=_("flow folder")
    )
    # Pairs, since jsonb would not keep the order of keys.
    param_pairs = models.JSONField(_("parameters"), default=list)
    version = models.PositiveIntegerField(default=1, editable=False)
    submitted_at = models.DateTimeField(_("submitted"), null=True)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    updated_at = models.DateTimeField(_("updated"), default=timezone.now)
    updated_by = models.ForeignKey(User, models.PROTECT, "+", verbose_name=_("updated by"))

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint("space", "name", name="one_flow_for_a_name")]
        verbose_name = _("business flow")
        verbose_name_plural = _("business flows")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("flow", kwargs={"space": self.space.key, "pk": self.pk})

    @property
    def params(self) -> dict[str, str]:
        return dict(self.param_pairs)

    @property
    def submitted(self) -> bool:
        """It has been submitted as a whole at least once, so operations show it."""
        return self.submitted_at is not None

    @property
    def jobs(self) -> models.QuerySet[Job]:
        return Job.objects.filter(flow_member__flow=self).order_by("pk")


class Member(models.Model):
    """A job's place in a flow. A job is in one flow at most."""

    job = models.OneToOneField(
        Job, models.CASCADE, primary_key=True, related_name="flow_member", verbose_name=_("job")
    )
    flow = models.ForeignKey(Flow, models.CASCADE, "members", verbose_name=_("business flow"))
    x = models.IntegerField()
    y = models.IntegerField()

    class Meta:
        verbose_name = _("job in a flow")
        verbose_name_plural = _("jobs in flows")

    def __str__(self) -> str:
        return f"{self.flow} / {self.job}"
