"""Who did what."""

from django.db import models
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _

from headrace.core.messages import Message
from headrace.spaces.language import say
from headrace.spaces.models import Space


class Category(models.TextChoices):
    CHANGE = "change", _("Changes")
    RUN = "run", _("Runs and tests")
    DATA = "data", _("Queries and downloads")
    ACCESS = "access", _("Members and permissions")
    SIGN_IN = "sign_in", _("Sign-ins")


class Via(models.TextChoices):
    BROWSER = "browser", _("Browser")
    TOKEN = "token", _("API token")
    ADMIN = "admin", _("Site administration")


class Entry(models.Model):
    """Users, tokens and objects are kept by name, so that an entry outlives them."""

    at = models.DateTimeField(_("time"), db_default=Now())
    space = models.ForeignKey(
        Space, models.CASCADE, "+", null=True, db_index=False, verbose_name=_("space")
    )
    user = models.CharField(_("user"), max_length=150, blank=True)
    via = models.CharField(_("through"), max_length=16, choices=Via)
    token = models.CharField(_("API token"), max_length=100, blank=True)
    address = models.GenericIPAddressField(_("IP address"), null=True)
    category = models.CharField(_("category"), max_length=16, choices=Category)
    name = models.TextField(_("object"), blank=True)
    # A stored `Message`, and a list of them.
    message = models.JSONField(editable=False)
    facts = models.JSONField(default=list, editable=False)
    # Case-folded when it is written: folding a million rows would take most of a search's time.
    words = models.TextField(editable=False)
    times = models.PositiveIntegerField(_("number of times"), default=1)
    last_at = models.DateTimeField(_("last time"), db_default=Now())

    class Meta:
        ordering = ["-at", "-id"]
        indexes = [
            models.Index(fields=["at", "id"], name="entries_by_age"),
            models.Index(fields=["space", "at", "id"], name="entries_of_a_space"),
            models.Index(fields=["user", "space", "at"], name="entries_of_a_user"),
            models.Index(fields=["category", "space", "at"], name="entries_of_a_category"),
        ]
        verbose_name = _("audit entry")
        verbose_name_plural = _("audit entries")

    def __str__(self) -> str:
        return say(Message.from_json(self.message))

    @property
    def details(self) -> list[str]:
        return [say(Message.from_json(fact)) for fact in self.facts]
