"""Resource files are kept in the metadata database, since workers share no folder."""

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
