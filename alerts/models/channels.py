"""Where alerts go, and what became of each message."""

import uuid
from typing import Any

from django.conf import settings as django_settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _

from alerts.transports import TRANSPORTS
from alerts.transports.base import Recipients, Transport, clean_email
from headrace.core.specs import Invalid
from headrace.spaces.language import say
from headrace.spaces.models import Space, User
from headrace.spaces.secrets import decrypt
from jobs.models import Job, Run


class Outlet(models.Model):
    """Lets one message out at a time, across all workers. Channels of one bot share an outlet.

    `free_at` is the end of a sender's lease, or of the pause that the service wants.
    """

    key = models.CharField(max_length=64, primary_key=True)
    free_at = models.DateTimeField(db_default=Now())

    def __str__(self) -> str:
        return self.key


class Channel(models.Model):
    """A way to reach people. Rules refer to it by name."""

    space = models.ForeignKey(Space, models.CASCADE, "channels", verbose_name=_("space"))
    name = models.CharField(_("name"), max_length=100)
    kind = models.CharField(_("kind"), max_length=32)
    language = models.CharField(
        _("language"), max_length=16, choices=django_settings.LANGUAGES, default="en"
    )
    settings = models.JSONField(_("settings"), default=dict)
    # Both by the name of the setting: its ciphertext, and the variable that YAML takes it from.
    encrypted_secrets = models.JSONField(default=dict, editable=False)
    variables = models.JSONField(default=dict, editable=False)
    destination = models.TextField(_("server"), editable=False)
    outlet = models.ForeignKey(Outlet, models.PROTECT, "channels", editable=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    updated_at = models.DateTimeField(_("changed"), auto_now=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint("space", "name", name="one_channel_for_a_name")]
        verbose_name = _("channel")
        verbose_name_plural = _("channels")

    def __str__(self) -> str:
        return self.name

    @property
    def outline(self) -> Transport:
        """The transport without its secrets: enough for all but sending."""
        return TRANSPORTS[self.kind].model_construct(**self.settings)

    @property
    def kind_label(self) -> str:
        return say(TRANSPORTS[self.kind].label)

    @property
    def icon(self) -> str:
        return TRANSPORTS[self.kind].icon

    @property
    def recipients(self) -> Recipients:
        return self.outline.recipients

    def address_of(self, user: User) -> str | None:
        try:
            return clean_email(user.email) if self.recipients.by_email else None
        except Invalid:
            return None

    def secrets(self) -> dict[str, Any]:
        return {name: decrypt(stored) for name, stored in self.encrypted_secrets.items()}

    def transport(self) -> Transport:
        return TRANSPORTS[self.kind].model_construct(**self.settings, **self.secrets())


class DeliveryState(models.TextChoices):
    QUEUED = "queued", _("Queued")
    SENDING = "sending", _("Sending")
    RETRYING = "retrying", _("Retrying")
    SENT = "sent", _("Sent")
    FAILED = "failed", _("Failed")


class Delivery(models.Model):
    """One message about one event. It outlives its channel, job and run."""

    space = models.ForeignKey(Space, models.CASCADE, "+", verbose_name=_("space"), db_index=False)
    channel = models.ForeignKey(
        Channel, models.SET_NULL, "deliveries", null=True, verbose_name=_("channel")
    )
    channel_name = models.CharField(_("channel name"), max_length=100)
    # Not constraints: a job or run that is deleted meanwhile must not fail a batch of alerts.
    job = models.ForeignKey(
        Job, models.SET_NULL, "+", null=True, db_constraint=False, verbose_name=_("job")
    )
    run = models.ForeignKey(
        Run, models.SET_NULL, "+", null=True, db_constraint=False, verbose_name=_("run")
    )
    # Made from the channel, the event and the person, so that its uniqueness stops a repeat.
    key = models.UUIDField(unique=True, default=uuid.uuid4, editable=False)
    trigger = models.CharField(_("condition"), max_length=16, blank=True)
    is_test = models.BooleanField(_("test"), default=False)
    recipients = ArrayField(models.TextField(), default=list, verbose_name=_("recipients"))
    subject = models.TextField(_("subject"))
    body = models.TextField(_("text"), blank=True)
    state = models.CharField(
        _("state"), max_length=16, choices=DeliveryState, default=DeliveryState.QUEUED
    )
    attempts = models.PositiveIntegerField(_("attempts"), default=0)
    # The latest ones, oldest first: {"at": ISO time, "error": a stored `Message`}.
    failures = models.JSONField(default=list, editable=False)
    # While sending, the end of the sender's lease. None once it is sent or has failed.
    due_at = models.DateTimeField(_("next attempt"), null=True)
    created_at = models.DateTimeField(_("created"), db_default=Now(), db_index=True)
    sent_at = models.DateTimeField(_("sent"), null=True)

    class Meta:
        ordering = ["-id"]
        indexes = [
            models.Index(fields=["space", "-id"], name="deliveries_of_a_space"),
            models.Index(
                fields=["due_at"], condition=Q(due_at__isnull=False), name="due_deliveries"
            ),
        ]
        verbose_name = _("delivery")
        verbose_name_plural = _("deliveries")

    def __str__(self) -> str:
        return self.subject

    @property
    def error(self) -> dict[str, Any] | None:
        """Why it has not been sent, as a stored `Message`."""
        unsent = self.failures and self.state != DeliveryState.SENT
        return self.failures[-1]["error"] if unsent else None
