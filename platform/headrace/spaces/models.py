"""People, the spaces they work in, and the things in a space that rights attach to."""

import secrets
from zoneinfo import ZoneInfo

from django.contrib.auth.models import AbstractUser
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

KEEP_RUNS_DAYS, KEEP_LOGS_DAYS = 400, 90


class User(AbstractUser):
    """A person who signs in. Being a superuser opens Django admin, but no space."""


def _installation_key() -> str:
    return secrets.token_hex(4)


class Installation(models.Model):
    """The one row that tells this installation's database roles from another's on one server."""

    key = models.CharField(max_length=8, default=_installation_key, editable=False)

    def __str__(self) -> str:
        return self.key

    @classmethod
    def current(cls) -> "Installation":
        return cls.objects.get_or_create(pk=1)[0]


class Space(models.Model):
    """Owns everything. The key names its warehouse schemas, so it never changes."""

    key = models.SlugField(_("key"), max_length=32, unique=True)
    name = models.CharField(_("name"), max_length=100, unique=True)
    time_zone = models.CharField(_("time zone"), max_length=64)
    # Null is for ever.
    keep_runs_days = models.PositiveIntegerField(
        _("days to keep runs"), null=True, blank=True, default=KEEP_RUNS_DAYS
    )
    keep_logs_days = models.PositiveIntegerField(
        _("days to keep logs"), null=True, blank=True, default=KEEP_LOGS_DAYS
    )
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    business_permissions = models.BooleanField(_("business permissions"), default=False)
    resource_permissions = models.BooleanField(_("resource permissions"), default=False)
    python_packages = ArrayField(
        models.CharField(max_length=200),
        verbose_name=_("Python packages"),
        default=list,
        blank=True,
    )

    class Meta:
        ordering = ["name"]
        verbose_name = _("space")
        verbose_name_plural = _("spaces")

    def __str__(self) -> str:
        return self.name

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)


class Role(models.TextChoices):
    """From the most rights to the fewest."""

    OWNER = "owner", _("Owner")
    ADMINISTRATOR = "administrator", _("Administrator")
    DEVELOPER = "developer", _("Developer")
    OPERATOR = "operator", _("Operator")
    VIEWER = "viewer", _("Viewer")


class Membership(models.Model):
    space = models.ForeignKey(Space, models.CASCADE, "memberships", verbose_name=_("space"))
    user = models.ForeignKey(User, models.PROTECT, "memberships", verbose_name=_("user"))
    role = models.CharField(_("role"), max_length=16, choices=Role)
    created_at = models.DateTimeField(_("joined"), auto_now_add=True)

    class Meta:
        ordering = ["user__username"]
        constraints = [models.UniqueConstraint("space", "user", name="one_role_in_a_space")]
        verbose_name = _("member")
        verbose_name_plural = _("members")

    def __str__(self) -> str:
        return f"{self.user} ({self.space})"


class Token(models.Model):
    """An API token. Only its hash is kept; with a space, it opens that space alone."""

    user = models.ForeignKey(User, models.CASCADE, "tokens", verbose_name=_("user"))
    space = models.ForeignKey(
        Space, models.CASCADE, "+", null=True, blank=True, verbose_name=_("space")
    )
    name = models.CharField(_("name"), max_length=100)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    last_used_at = models.DateTimeField(_("last used"), null=True, editable=False)

    class Meta:
        ordering = ["-id"]
        verbose_name = _("API token")
        verbose_name_plural = _("API tokens")

    def __str__(self) -> str:
        return self.name


class Resource(models.Model):
    """Something a job can use, known by the name that node configs call it.

    The row outlives its object, so a job still points at a table that is dropped and made again.
    """

    space = models.ForeignKey(Space, models.CASCADE, "resources")
    kind = models.CharField(max_length=32)
    name = models.CharField(max_length=255)

    class Meta:
        constraints = [
            models.UniqueConstraint("space", "kind", "name", name="one_resource_for_a_name")
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"

    @classmethod
    def named(cls, space: Space, kind: str, name: str) -> "Resource":
        return cls.objects.get_or_create(space=space, kind=kind, name=name)[0]


class Right(models.TextChoices):
    READ = "read", pgettext_lazy("right", "Read")
    WRITE = "write", pgettext_lazy("right", "Read and write")
    USE = "use", pgettext_lazy("right", "Use")
    OPERATE = "operate", pgettext_lazy("right", "Operate")


class Grant(models.Model):
    """A member's permission on a resource."""

    user = models.ForeignKey(User, models.CASCADE, "grants", verbose_name=_("user"), db_index=False)
    resource = models.ForeignKey(Resource, models.CASCADE, "grants", verbose_name=_("resource"))
    right = models.CharField(_("permission"), max_length=16, choices=Right)
    granted_by = models.ForeignKey(
        User, models.SET_NULL, "+", null=True, verbose_name=_("granted by")
    )
    created_at = models.DateTimeField(_("granted"), auto_now_add=True)

    class Meta:
        ordering = ["user__username", "resource__kind", "resource__name"]
        constraints = [models.UniqueConstraint("user", "resource", name="one_right_on_a_resource")]
        verbose_name = _("permission")
        verbose_name_plural = _("permissions")

    def __str__(self) -> str:
        return f"{self.user}: {self.right} {self.resource}"
