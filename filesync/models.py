"""What file syncs remember."""

from django.db import models
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from headrace.files.models import File, Folder
from headrace.sources.models import Source
from jobs.models import NodeRun


class FetchedFile(models.Model):
    """The version of a source's file that a folder last received. It belongs to no job."""

    source = models.ForeignKey(
        Source, models.CASCADE, "+", verbose_name=_("source"), db_index=False
    )
    path = models.TextField(_("path"))
    # A path, so that the row outlives a subfolder that was cleared away. It goes with `target`.
    folder = models.CharField(_("folder"), max_length=255)
    target = models.ForeignKey(Folder, models.CASCADE, "+", verbose_name=_("target"))
    size = models.PositiveBigIntegerField(_("size"))
    modified = models.DateTimeField(_("changed"))
    # No constraint: the row outlives the copy. Nullable only so that the join is an outer one.
    copy = models.ForeignKey(
        File, models.DO_NOTHING, "+", null=True, db_constraint=False, db_index=False, editable=False
    )
    # The id of the node run that stored the copy.
    stored_by = models.BigIntegerField(null=True, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint("source", "path", "folder", name="one_version_for_a_folder")
        ]
        verbose_name = _("fetched file")
        verbose_name_plural = _("fetched files")

    def __str__(self) -> str:
        return f"{self.path} → {self.folder}"


class Outcome(models.TextChoices):
    FAILED = "failed", pgettext_lazy("file", "Failed")
    FETCHED = "fetched", pgettext_lazy("file", "Fetched")
    KEPT = "kept", pgettext_lazy("file", "Kept beside the old")
    OVERWRITTEN = "overwritten", pgettext_lazy("file", "Overwritten")
    WOULD_FETCH = "would_fetch", pgettext_lazy("file", "Would be fetched")
    POSTPONED = "postponed", pgettext_lazy("file", "Left for later")
    UNCHANGED = "unchanged", pgettext_lazy("file", "Unchanged")
    FILTERED = "filtered", pgettext_lazy("file", "Filtered out")


class OutcomeBatch(models.Model):
    """Files with one outcome. `lines` may name fewer than `count`.

    A row for each file would make the runs of a frequent job outweigh all other history.
    """

    node = models.ForeignKey(NodeRun, models.CASCADE, "+", verbose_name=_("node"))
    outcome = models.CharField(_("outcome"), max_length=16, choices=Outcome)
    count = models.PositiveIntegerField(_("files"))
    lines = models.JSONField(editable=False)

    class Meta:
        ordering = ["id"]
        verbose_name = _("outcome of synced files")
        verbose_name_plural = _("outcomes of synced files")

    def __str__(self) -> str:
        return f"{self.node}: {self.count} {self.outcome}"
