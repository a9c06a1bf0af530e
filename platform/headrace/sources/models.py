from collections.abc import Mapping
from dataclasses import replace

from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.core.network import DenyList
from headrace.denylist import builtin
from headrace.denylist.models import deny_list
from headrace.sources.addresses import endpoint
from headrace.sources.kinds import connector_class, icon_of
from headrace.spaces.models import Space
from headrace.spaces.secrets import decrypt
from headrace.transfer.apis import specs as apis
from headrace.transfer.apis.reader import ApiReader
from headrace.transfer.connectors import Address, Connector, connector_for
from headrace.transfer.remotes import Remote, Sftp, remote_classes
from headrace.transfer.ssh_keys import public_key

USUAL_CAP = 20


class Source(models.Model):
    """Where a server is and how to log in to it. Jobs refer to it by name."""

    space = models.ForeignKey(Space, models.CASCADE, "sources", verbose_name=_("space"))
    name = models.CharField(_("name"), max_length=100)
    description = models.TextField(_("description"), blank=True)
    kind = models.CharField(_("kind"), max_length=32)
    host = models.CharField(_("host"), max_length=255)
    port = models.PositiveIntegerField(_("port"))
    database = models.CharField(_("database"), max_length=255, blank=True)
    user = models.CharField(_("user"), max_length=255, blank=True)
    encrypted_password = models.TextField(blank=True, editable=False)
    password_env = models.CharField(_("password variable"), max_length=255, blank=True)
    # These three are SFTP's. With a private key, the password is its passphrase.
    host_key = models.TextField(_("host key"), blank=True, default="", db_default="")
    encrypted_private_key = models.TextField(blank=True, editable=False, default="", db_default="")
    private_key_env = models.CharField(
        max_length=255, blank=True, editable=False, default="", db_default=""
    )
    # What only some kinds have. A database keeps its URL's options under "options", and an
    # API all its settings under "api".
    settings = models.JSONField(_("settings"), default=dict, blank=True)
    # Set for one that pointed at them before there was a deny list, until its address changes.
    may_reach_stores = models.BooleanField(
        _("may reach Headrace's own databases"), default=False, db_default=False, editable=False
    )
    max_connections = models.PositiveIntegerField(
        _("connection cap"), default=USUAL_CAP, db_default=USUAL_CAP
    )
    max_rows_per_second = models.PositiveIntegerField(
        _("rate limit in rows a second"), null=True, blank=True
    )
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    updated_at = models.DateTimeField(_("changed"), auto_now=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint("space", "name", name="one_source_for_a_name")]
        verbose_name = _("source")
        verbose_name_plural = _("sources")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("source-detail", kwargs={"space": self.space.key, "pk": self.pk})

    @property
    def options(self) -> Mapping[str, str]:
        return dict(self.settings.get("options", {}))

    @property
    def has_password(self) -> bool:
        return bool(self.encrypted_password)

    @property
    def has_private_key(self) -> bool:
        return bool(self.encrypted_private_key)

    @property
    def fingerprint(self) -> str:
        return self.host_key and public_key(self.host_key).fingerprint

    @property
    def holds_files(self) -> bool:
        return any(self.kind == one.kind for one in remote_classes())

    @property
    def is_api(self) -> bool:
        return self.kind == apis.KIND

    @property
    def api(self) -> apis.Api:
        return apis.Api.model_validate_json(self.settings["api"])

    @property
    def kind_label(self) -> str:
        return "API" if self.is_api else connector_class(self.kind).label

    @property
    def importable(self) -> bool:
        return not self.is_api and connector_class(self.kind).importable

    @property
    def exportable(self) -> bool:
        return not self.is_api and connector_class(self.kind).exporter_class is not None

    @property
    def icon(self) -> str:
        return icon_of(self.kind)

    @property
    def endpoint(self) -> str:
        return endpoint(self.host, self.port)

    @property
    def public_address(self) -> Address:
        return Address(
            self.kind, self.host, self.port, self.database, self.user, options=self.options
        )

    def address(self) -> Address:
        password = decrypt(self.encrypted_password) if self.has_password else ""
        return replace(self.public_address, password=password)

    def deny_list(self) -> DenyList:
        return deny_list(without=builtin.DATABASES if self.may_reach_stores else ())

    def guarded(self, address: Address) -> Address:
        return replace(address, deny_list=self.deny_list())

    def reader(self) -> ApiReader:
        return ApiReader(self.name, self.api, self.address().password, self.deny_list())

    def browser(self) -> Connector | ApiReader:
        return self.reader() if self.is_api else self.connector()

    def require_database(self) -> None:
        if self.is_api:
            message = Message("%(name)s is an API. Read it with an API import.", name=self.name)
            raise Refused(message, at="source")
        if self.holds_files:
            message = Message(
                "%(name)s is a file server. Fetch its files with a file sync.", name=self.name
            )
            raise Refused(message, at="source")

    def require_file_server(self) -> None:
        if not self.holds_files:
            message = Message(
                "%(name)s is not a file server. Choose an FTP, FTPS or SFTP source.", name=self.name
            )
            raise Refused(message, at="source")

    def require_importable(self) -> None:
        self.require_database()
        if not self.importable:
            message = Message("%(kind)s sources cannot be imported from.", kind=self.kind_label)
            raise Refused(message, at="source")

    def connector(self) -> Connector:
        self.require_database()
        return connector_for(self.guarded(self.address()))

    def remote(self) -> Remote:
        self.require_file_server()
        address = self.guarded(self.address())
        if self.kind == Sftp.kind:
            key = decrypt(self.encrypted_private_key) if self.has_private_key else ""
            return Sftp(address, self.host_key, key)
        return next(one for one in remote_classes() if one.kind == self.kind)(address)
