"""A channel as the REST API and the forms give it."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from alerts.transports import TRANSPORTS
from headrace.core.messages import Message
from headrace.core.specs import Invalid, Name, Spec


def _known_kind(kind: str) -> str:
    if kind not in TRANSPORTS:
        raise Invalid(Message("Choose one of: %(choices)s.", choices=", ".join(TRANSPORTS)))
    return kind


Kind = Annotated[
    str, AfterValidator(_known_kind), Field(description=f"One of {', '.join(TRANSPORTS)}.")
]
Language = Literal["en", "zh-hans"]
Settings = Annotated[
    dict[str, Any],
    Field(
        description="Those that `channels/kinds/` lists for the kind. One that is left out stays "
        "as it is; null or empty text removes it."
    ),
]


class ChannelChanges(Spec):
    name: Name | None = None
    language: Language | None = Field(None, description="Of the default texts of alerts.")
    settings: Settings = Field({}, repr=False)


class ChannelSpec(ChannelChanges):
    name: Name
    kind: Kind


class ChannelTest(Spec):
    recipients: list[str] = []
    language: Language | None = None
    settings: Settings = Field({}, repr=False)


class UnsavedChannelTest(ChannelTest):
    name: Name | None = None
    kind: Kind
