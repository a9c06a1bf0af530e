from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from headrace.sources.addresses import endpoint
from headrace.spaces.models import Space
from headrace.spaces.secrets import decrypt
from headrace.transfer.ssh_keys import public_key

SECRETS = ("password", "private_key", "passphrase")


class Host(models.Model):
    """A machine that shell nodes log in to over SSH. Jobs refer to it by name."""

    space = models.ForeignKey(Space, models.CASCADE, "hosts", verbose_name=_("space"))
    name = models.CharField(_("name"), max_length=100)
    description = models.TextField(_("description"), blank=True)
    host = models.CharField(_("server"), max_length=255)
    port = models.PositiveIntegerField(_("port"), default=22)
    user = models.CharField(_("user"), max_length=255)
    host_key = models.TextField(_("host key"))
    # Both by a name in SECRETS: its ciphertext, and the variable that YAML takes it from.
    encrypted_secrets = models.JSONField(default=dict, editable=False)
    variables = models.JSONField(default=dict, editable=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    updated_at = models.DateTimeField(_("changed"), auto_now=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint("space", "name", name="one_host_for_a_name")]
        verbose_name = _("host")
        verbose_name_plural = _("hosts")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("host-detail", kwargs={"space": self.space.key, "pk": self.pk})

    @property
    def endpoint(self) -> str:
        return endpoint(self.host, self.port)

    @property
    def fingerprint(self) -> str:
        return public_key(self.host_key).fingerprint

    @property
    def login(self) -> str:
        return "key" if "private_key" in self.encrypted_secrets else "password"

    def secrets(self) -> dict[str, str]:
        return {name: decrypt(stored) for name, stored in self.encrypted_secrets.items()}
