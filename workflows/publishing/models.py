"""Packages of submitted work, and their releases into other spaces."""

from functools import cached_property

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from headrace.spaces.models import Space, User
from jobs.models import Job
from workflows.models import Flow
from workflows.publishing.contents import Contents


class Package(models.Model):
    """It never changes. A backup holds what a release replaced, and is not listed."""

    space = models.ForeignKey(Space, models.CASCADE, "packages", verbose_name=_("space"))
    name = models.CharField(_("name"), max_length=100)
    description = models.TextField(_("description"), blank=True)
    is_backup = models.BooleanField(_("kept for a rollback"), default=False)
    stored = models.JSONField(editable=False)
    job_count = models.PositiveIntegerField(_("jobs"), default=0)
    author = models.ForeignKey(User, models.SET_NULL, "+", null=True, verbose_name=_("author"))
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                "space", "name", condition=Q(is_backup=False), name="one_package_for_a_name"
            )
        ]
        verbose_name = _("release package")
        verbose_name_plural = _("release packages")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("package-detail", kwargs={"space": self.space.key, "pk": self.pk})

    @cached_property
    def contents(self) -> Contents:
        return Contents.model_validate(self.stored)

    def keep(self, contents: Contents) -> None:
        self.stored, self.job_count = contents.model_dump(mode="json"), len(contents.jobs)
        self.save()


class PackedPiece(models.Model):
    """A part of a resource file as it was when the package was made."""

    package = models.ForeignKey(Package, models.CASCADE, "pieces", db_index=False)
    name = models.CharField(max_length=100)
    number = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [
            models.UniqueConstraint("package", "name", "number", name="one_packed_piece")
        ]

    def __str__(self) -> str:
        return f"{self.name}/{self.number}"


class Release(models.Model):
    """One publishing of a package. It belongs to the target, and outlives the package."""

    space = models.ForeignKey(Space, models.CASCADE, "releases", verbose_name=_("space"))
    name = models.CharField(_("name"), max_length=100)
    description = models.TextField(_("description"), blank=True)
    package = models.ForeignKey(Package, models.SET_NULL, "releases", null=True, editable=False)
    origin = models.ForeignKey(Space, models.SET_NULL, "+", null=True, editable=False)
    origin_name = models.CharField(_("from space"), max_length=100)
    mapping = models.JSONField(default=dict, editable=False)
    changes = models.JSONField(default=list, editable=False)
    backup = models.OneToOneField(Package, models.CASCADE, related_name="+", editable=False)
    # See `outcomes.Footprint`.
    footprint = models.JSONField(default=dict, editable=False)
    author = models.ForeignKey(
        User, models.SET_NULL, "+", null=True, verbose_name=_("published by")
    )
    created_at = models.DateTimeField(_("published"), auto_now_add=True)
    rolled_back_by = models.ForeignKey(
        User, models.SET_NULL, "+", null=True, verbose_name=_("rolled back by")
    )
    rolled_back_at = models.DateTimeField(_("rolled back"), null=True)

    class Meta:
        ordering = ["-id"]
        verbose_name = _("release record")
        verbose_name_plural = _("release records")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("release-detail", kwargs={"space": self.space.key, "pk": self.pk})


class Counterpart(models.Model):
    """The job or flow of another space that this one was published from, whatever its name is.

    `node_keys` gives the key that each node of the original has here.
    """

    job = models.OneToOneField(Job, models.CASCADE, null=True, related_name="+")
    flow = models.OneToOneField(Flow, models.CASCADE, null=True, related_name="+")
    origin = models.BigIntegerField(db_index=True)
    node_keys = models.JSONField(default=dict)

    def __str__(self) -> str:
        return str(self.job or self.flow)
