"""OpenID providers, and who their people are in Headrace."""

from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from headrace.spaces.models import User


class Provider(models.Model):
    """The key is part of the address that is registered at the provider, so it never changes."""

    key = models.SlugField(_("key"), max_length=32, unique=True)
    name = models.CharField(_("name"), max_length=100)
    issuer = models.CharField(_("issuer"), max_length=500)
    client_id = models.CharField(_("client ID"), max_length=191)
    encrypted_secret = models.TextField(_("Client secret"), blank=True, editable=False)
    posts_secret = models.BooleanField(_("send the secret as client_secret_post"), default=False)
    enabled = models.BooleanField(_("offered for signing in"), default=True)
    makes_accounts = models.BooleanField(_("a first sign-in makes an account"), default=True)

    class Meta:
        ordering = ["name", "key"]
        verbose_name = _("OpenID provider")
        verbose_name_plural = _("OpenID providers")

    def __str__(self) -> str:
        return self.name

    @property
    def callback_path(self) -> str:
        return reverse("openid_connect_callback", args=[self.key])


class Identity(models.Model):
    """Only the subject identifies a person: names and addresses can be changed and reused."""

    user = models.ForeignKey(User, models.CASCADE, "identities", verbose_name=_("user"))
    provider = models.ForeignKey(
        Provider, models.CASCADE, "identities", verbose_name=_("OpenID provider")
    )
    subject = models.CharField(_("ID at the provider"), max_length=255)
    label = models.CharField(_("name at the provider"), max_length=255, editable=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    last_used_at = models.DateTimeField(_("last used"), null=True, editable=False)

    class Meta:
        ordering = ["user__username", "provider__name"]
        constraints = [
            models.UniqueConstraint(fields=["provider", "subject"], name="one_user_of_a_subject"),
            models.UniqueConstraint(fields=["provider", "user"], name="one_subject_of_a_user"),
        ]
        verbose_name = _("linked identity")
        verbose_name_plural = _("linked identities")

    def __str__(self) -> str:
        return f"{self.user} ({self.provider})"
