"""What the chat services have in common: short plain texts, and errors inside HTTP 200."""

import base64
import hmac
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar

from alerts.transports import http
from alerts.transports.base import Asked, Parcel, Server, Transport, Undelivered
from alerts.transports.fields import Keyword, Line, WebAddress
from headrace.core.http import host_and_port
from headrace.core.messages import Message

EVERYONE = "all"

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f]")
# Where a tag, a mention or a disguised link would begin.
_MARKUP = re.compile(r"(?<=<)(?=[A-Za-z/@])|(?<=\])(?=\()")
_ZERO_WIDTH_SPACE = "\u200b"
_LONGEST_LAST_LINE = 300

SigningSecret = Annotated[
    Line,
    Asked(
        Message("Signing secret"),
        Message("Needed if signatures are switched on in the bot's security settings."),
        secret=True,
    ),
]
BotKeyword = Annotated[
    Keyword,
    Asked(
        Message("Keyword"),
        Message("Needed if the bot accepts only messages with a keyword. It leads each message."),
    ),
]


def plain(text: str) -> str:
    """An error may quote a row of data, which must not be able to call a whole group."""
    return _MARKUP.sub(_ZERO_WIDTH_SPACE, _CONTROLS.sub("", text))


def shortened(text: str, limit: int) -> str:
    """At most `limit` bytes of UTF-8. A short last line is kept, since that is usually the link."""
    if len(text.encode()) <= limit:
        return text
    _, newline, last = text.rpartition("\n")
    keeps_last = newline and len(last.encode()) <= min(_LONGEST_LAST_LINE, limit // 2)
    ending = f"…\n{last}" if keeps_last else "…"
    return text.encode()[: limit - len(ending.encode())].decode(errors="ignore") + ending


def signature(key: str, message: str) -> str:
    return base64.b64encode(hmac.digest(key.encode(), message.encode(), "sha256")).decode()


@dataclass(frozen=True)
class Meaning:
    """What an error code means: advice for the user, and how `Undelivered` should be raised."""

    advice: Message
    retry: bool = False
    quiet: float = 0


def throttled(seconds: float) -> Meaning:
    return Meaning(Message("Too many messages were sent in a short time."), quiet=seconds)


BUSY = Meaning(Message("The service is busy."), retry=True)
UNKNOWN_BOT = Meaning(Message("Check the webhook address, and that the bot is still in the group."))


def unconfirmed(reply: http.Reply) -> Undelivered:
    message = Message(
        "%(server)s did not confirm the message. Check the address.", server=reply.server
    )
    return Undelivered(message, retry=True)


def require_code_zero(
    reply: http.Reply, code_key: str, text_key: str, meanings: Mapping[int, Meaning]
) -> None:
    code = reply.data.get(code_key)
    if type(code) is not int or code == 0:
        reply.require_success()
        if type(code) is int:
            return
        raise unconfirmed(reply)
    words = reply.data.get(text_key, "")
    refusal = Message(
        "%(server)s answered with error %(code)s: %(words)s",
        server=reply.server,
        code=code,
        words=words,
    )
    if meaning := meanings.get(code):
        advised = Message("%(advice)s %(refusal)s", advice=meaning.advice, refusal=refusal)
        raise Undelivered(advised, retry=meaning.retry, quiet=meaning.quiet)
    reply.require_success(f"{code}: {words}")
    raise Undelivered(refusal, retry=True)  # an unknown code may be a passing fault


class GroupBot(Transport):
    """Posts to the one group that its address belongs to. Recipients are mentioned there."""

    mentions = True
    longest: ClassVar[int]  # bytes of text

    url: Annotated[
        WebAddress,
        Asked(
            Message("Webhook address"),
            Message("Add a bot to the group, and copy the address that it is given."),
            secret=True,
        ),
    ]

    @property
    def destination(self) -> str:
        return http.server_of(self.url)

    @property
    def server(self) -> Server:
        return Server("url", *host_and_port(self.url))

    @property
    def bot(self) -> str:
        return self.url

    def split(self, recipients: Sequence[str]) -> list[list[str]]:
        return [list(recipients)]

    def can_merge(self, parcel: Parcel) -> bool:
        return len("".join(self._parts(parcel)).encode()) <= self.longest

    def text_of(self, parcel: Parcel) -> str:
        text, mentions = self._parts(parcel)
        return shortened(text, self.longest - len(mentions.encode())) + mentions

    def mention(self, recipient: str) -> str:
        """What has to be in the text to mention someone."""
        return ""

    def _parts(self, parcel: Parcel) -> tuple[str, str]:
        text = plain(f"{getattr(self, 'keyword', '')} {parcel.text}".strip())
        mentions = " ".join(filter(None, map(self.mention, parcel.recipients)))
        return text, mentions and f"\n{mentions}"
