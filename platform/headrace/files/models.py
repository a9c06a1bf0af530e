"""Resource files are kept whole in the metadata. Of folders and their files, only the index is."""

import uuid

from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from headrace.spaces.models import Space, User


class ResourceFile(models.Model):
    """A script, JAR or archive for nodes to work with. Jobs refer to it by name."""

    space = models.ForeignKey(Space, models.CASCADE, "resource_files", verbose_name=_("space"))
    name = models.CharField(_("name"), max_length=100)
    description = models.TextField(_("description"), blank=True)
    size = models.PositiveBigIntegerField(_("size"), default=0, editable=False)
    sha256 = models.CharField("SHA-256", max_length=64, editable=False)
    uploaded_by = models.ForeignKey(
        User, models.SET_NULL, "+", null=True, editable=False, verbose_name=_("uploaded by")
    )
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    updated_at = models.DateTimeField(_("changed"), auto_now=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint("space", "name", name="one_file_for_a_name")]
        verbose_name = _("resource file")
        verbose_name_plural = _("resource files")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("resource-file-detail", kwargs={"space": self.space.key, "pk": self.pk})


class Piece(models.Model):
    """A part of a file's content. An empty file has one too."""

    file = models.ForeignKey(ResourceFile, models.CASCADE, "pieces", db_index=False)
    number = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint("file", "number", name="one_piece_for_a_number")]

    def __str__(self) -> str:
        return f"{self.file_id}/{self.number}"


class Folder(models.Model):
    """Jobs and grants refer to it by its path, such as `inbox/2026`."""

    space = models.ForeignKey(
        Space, models.CASCADE, "folders", verbose_name=_("space"), db_index=False
    )
    parent = models.ForeignKey("self", models.CASCADE, "children", null=True, editable=False)
    name = models.CharField(_("name"), max_length=255)
    path = models.CharField(_("path"), max_length=255, editable=False)
    # False for one that a job made on its way: that is data, and stays out of the YAML document.
    declared = models.BooleanField(default=False, editable=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["path"]
        constraints = [models.UniqueConstraint("space", "path", name="one_folder_for_a_path")]
        verbose_name = _("folder")
        verbose_name_plural = _("folders")

    def __str__(self) -> str:
        return self.path

    def get_absolute_url(self) -> str:
        return reverse("folder-detail", kwargs={"space": self.space.key, "pk": self.pk})


class File(models.Model):
    """A complete file in a folder. An overwrite keeps the row and gives it another `blob`."""

    folder = models.ForeignKey(
        Folder, models.CASCADE, "files", verbose_name=_("folder"), db_index=False
    )
    name = models.CharField(_("name"), max_length=300)  # with room for a copy's number
    size = models.PositiveBigIntegerField(_("size"), editable=False)
    blob = models.CharField(max_length=64, unique=True, editable=False)
    uploaded_by = models.ForeignKey(
        User, models.SET_NULL, "+", null=True, editable=False, verbose_name=_("uploaded by")
    )
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    updated_at = models.DateTimeField(_("changed"), auto_now=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint("folder", "name", name="one_name_in_a_folder")]
        verbose_name = _("file")
        verbose_name_plural = _("files")

    def __str__(self) -> str:
        return self.path

    def get_absolute_url(self) -> str:
        return reverse("file-detail", kwargs={"space": self.space.key, "pk": self.pk})

    @property
    def path(self) -> str:
        return f"{self.folder.path}/{self.name}"

    @property
    def space(self) -> Space:
        return self.folder.space


class BlobOwner(models.Model):
    """Its one row marks this database's blobs, so that the sweep spares another installation's."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)

    def __str__(self) -> str:
        return self.id.hex[:12]


class Orphan(models.Model):
    """A blob that the sweep has found without a file. Someone may still be reading it."""

    blob = models.CharField(max_length=64, primary_key=True)
    found_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.blob
