"""What every kind of channel has in common."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal
from uuid import UUID

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from pydantic import ConfigDict

from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from headrace.core.specs import Invalid, Spec

MOST_RECIPIENTS = 50


@dataclass(frozen=True)
class Parcel:
    """One message. `key` is the same on every attempt, so that a receiver can drop a repeat."""

    key: UUID
    subject: str
    body: str
    recipients: Sequence[str] = ()
    facts: Mapping[str, Any] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return f"{self.subject}\n{self.body}".strip()


class Undelivered(HeadraceError):
    """`retry` says whether trying again can help. For `quiet` seconds, nothing should be sent."""

    def __init__(self, message: Message, *, retry: bool = False, quiet: float = 0) -> None:
        super().__init__(message)
        self.retry = retry or quiet > 0
        self.quiet = quiet


@dataclass(frozen=True)
class Recipients:
    """Whom a rule may name. With `by_email`, members are reached by their e-mail address."""

    need: Literal["required", "optional", "none"]
    by_email: bool = False
    label: Message | None = None
    hint: Message | None = None


@dataclass(frozen=True)
class Server:
    """What a channel connects to, and the setting that names it."""

    setting: str
    host: str
    port: int


@dataclass(frozen=True)
class Asked:
    """How a form asks for a setting.

    A secret that is sent to the server names in `tied_to` the settings that say which server.
    """

    label: Message
    hint: Message | None = None
    secret: bool = False
    tied_to: tuple[str, ...] = ()
    choices: Mapping[str, Message] | None = None


class Transport(Spec):
    """A channel's settings. Only `send`, `destination`, `server` and `bot` rely on secrets."""

    model_config = ConfigDict(hide_input_in_errors=True)

    kind: ClassVar[str]
    label: ClassVar[Message]
    summary: ClassVar[Message]
    icon: ClassVar[str]
    mentions: ClassVar[bool] = False  # one message names all its recipients
    gap: ClassVar[float] = 0  # seconds between two messages, where the service limits their rate

    @classmethod
    def asked(cls) -> dict[str, Asked]:
        return {
            name: next(note for note in info.metadata if isinstance(note, Asked))
            for name, info in cls.model_fields.items()
        }

    @classmethod
    def secret_names(cls) -> list[str]:
        return [name for name, asked in cls.asked().items() if asked.secret]

    def __repr_args__(self) -> list[tuple[str, Any]]:
        return []

    @property
    def destination(self) -> str:
        """Where messages go, without anything secret."""
        raise NotImplementedError

    @property
    def server(self) -> Server:
        raise NotImplementedError

    @property
    def bot(self) -> str | None:
        """Channels that give the same value share one rate limit."""
        return None

    @property
    def recipients(self) -> Recipients:
        return Recipients("none")

    def clean_recipient(self, text: str) -> str:
        return clean_email(text)

    def split(self, recipients: Sequence[str]) -> list[list[str]]:
        """The recipients of each message. Sent apart, none gets a repeat for another's failure."""
        return [[one] for one in recipients]

    def can_merge(self, parcel: Parcel) -> bool:
        """Whether `parcel`, which holds several alerts, may go as one message."""
        return False

    def send(self, parcel: Parcel) -> None:
        """Returns once the service has accepted the message, or raises `Undelivered`."""
        raise NotImplementedError


def clean_email(text: str) -> str:
    try:
        validate_email(text)
        local, _, domain = text.rpartition("@")
        if local.isascii() and '"' not in local and "=?" not in local:
            return f"{local}@{domain.encode('idna').decode().lower()}"
    except (ValidationError, UnicodeError):
        pass
    raise Invalid(Message("%(text)s is not an e-mail address.", text=text))
