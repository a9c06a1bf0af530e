"""Sending calls: under the deny list, within a deadline, and again when the server asks for it."""

import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from email.message import EmailMessage
from email.utils import parsedate_to_datetime
from functools import cached_property
from http import HTTPStatus
from json import JSONDecodeError, detect_encoding
from typing import Any
from urllib.parse import quote, quote_plus, urljoin

import requests

from headrace.core import http
from headrace.core.cancellation import Cancellation
from headrace.core.errors import Refused
from headrace.core.http_line import HttpLine, Unreachable
from headrace.core.messages import Message, storable
from headrace.core.network import DenyList
from headrace.transfer.apis.calls import Call
from headrace.transfer.apis.specs import origin_of
from headrace.transfer.apis.values import as_json, read_json
from headrace.transfer.connectors.base import Warn

LARGEST_REPLY_MB = 32
LONGEST_WAIT_SECONDS = 300
MOST_REDIRECTS = 5
_EXCERPT_CHARACTERS = 200
_LONGEST_BACKOFF_SECONDS = 30
_REDIRECTS = (301, 302, 303, 307, 308)


def masked(text: str, secrets: Sequence[str]) -> str:
    for secret in filter(None, secrets):
        for form in (secret, as_json(secret)[1:-1], quote(secret, safe=""), quote_plus(secret)):
            text = text.replace(form, "***")
    return text


@dataclass(frozen=True, repr=False)
class Reply:
    url: str
    status: int
    headers: Mapping[str, str]
    content: bytes
    secrets: Sequence[str] = ()

    @property
    def server(self) -> str:
        return http.server_of(self.url)

    @cached_property
    def data(self) -> Any:
        try:
            return read_json(self._text())
        except (UnicodeError, LookupError):
            message = Message(
                "The reply is not JSON in UTF-8, or in an encoding that its Content-Type names. "
                "It begins: %(start)s",
                start=self.excerpt,
            )
        except ValueError as error:
            message = Message("The reply is not JSON. It begins: %(start)s", start=self.excerpt)
            if isinstance(error, JSONDecodeError) and error.doc[: error.pos].strip():
                message = Message(
                    "The reply is not JSON from line %(line)s, column %(column)s. "
                    "It begins: %(start)s",
                    line=error.lineno,
                    column=error.colno,
                    start=self.excerpt,
                )
        raise Refused(message)

    def _text(self) -> str:
        """JSON is UTF-8, but older services answer in the encoding that they declare."""
        header = EmailMessage()
        header["Content-Type"] = self.headers.get("Content-Type", "")
        declared = header.get_content_charset("utf-8")
        first: str = detect_encoding(self.content)
        second = declared
        # Other labels are often a server's default. Short GBK text can be valid UTF-8 too.
        if declared in ("gb2312", "gbk", "gb18030") and first == "utf-8":
            first, second = "gb18030", first
        try:
            return self.content.decode(first, "surrogatepass")
        except UnicodeError:
            return self.content.decode(second)

    @property
    def excerpt(self) -> str | Message:
        text = masked(self.content[:65536].decode(errors="replace"), self.secrets)
        if len(text) > _EXCERPT_CHARACTERS:
            # Not within a word: half of a token would no longer be recognised and masked.
            text = re.sub(r"[\w.~+/=%-]*$", "", text[:_EXCERPT_CHARACTERS], flags=re.ASCII) + "…"
        return storable(text.strip()) or Message("(nothing)")


class Client:
    """Holds one connection at a time, and keeps it open from call to call."""

    def __init__(
        self,
        deny_list: DenyList,
        cancellation: Cancellation,
        warn: Warn,
        *,
        timeout: float,
        retries: int,
        secrets: Sequence[str] = (),
    ) -> None:
        self._cancellation, self._warn = cancellation, warn
        self._retries, self._secrets = retries, secrets
        self._line = HttpLine(deny_list, cancellation, timeout)

    def send(self, call: Call) -> Reply:
        """A reply of success, or `Refused` with the cause."""
        retried = 0
        while True:
            wait = min(2.0**retried, _LONGEST_BACKOFF_SECONDS)
            try:
                reply = self._follow(call)
            except Unreachable as error:
                # The server may have acted on a request that changes something.
                if call.method != "GET" or retried == self._retries:
                    raise
                failure = error.message
            else:
                if 200 <= reply.status < 300:
                    return reply
                failure = _refusal_in(reply)
                passing = reply.status == HTTPStatus.TOO_MANY_REQUESTS or reply.status >= 500
                if not passing or retried == self._retries:
                    raise Refused(failure)
                wait = _retry_after(reply.headers.get("Retry-After", ""), wait)
            self._pause(wait, failure)
            retried += 1

    def close(self) -> None:
        self._line.close()

    def _pause(self, seconds: float, failure: Message) -> None:
        values = {"failure": failure, "seconds": f"{seconds:.0f}"}
        if seconds > LONGEST_WAIT_SECONDS:
            raise Refused(
                Message("The server asks for too long a wait, %(seconds)s s. %(failure)s", **values)
            )
        self._warn(Message("Asking again in %(seconds)s s. %(failure)s", **values))
        self._cancellation.sleep(seconds)

    def _follow(self, call: Call) -> Reply:
        for _ in range(MOST_REDIRECTS + 1):
            reply = self._exchange(call)
            if reply.status not in _REDIRECTS or "Location" not in reply.headers:
                return reply
            call = _redirected(call, reply)
        raise Refused(
            Message(
                "%(server)s redirected more than %(limit)s times.",
                server=reply.server,
                limit=MOST_REDIRECTS,
            )
        )

    def _exchange(self, call: Call) -> Reply:
        headers = {name: value.encode() for name, value in call.headers.items()}
        request = requests.Request(call.method, call.url, headers, data=call.body)
        with self._line.exchange(request) as response:
            content = _content_of(response)
        return Reply(call.url, response.status_code, response.headers, content, self._secrets)


def _refusal_in(reply: Reply) -> Message:
    facts: dict[str, Any] = {"server": reply.server, "status": reply.status}
    if not reply.content.strip():
        return Message("%(server)s answered with HTTP %(status)s.", **facts)
    return Message(
        "%(server)s answered with HTTP %(status)s: %(start)s", start=reply.excerpt, **facts
    )


def _content_of(response: requests.Response) -> bytes:
    content = bytearray()
    for piece in response.iter_content(256 * 1024):
        content += piece
        if len(content) > LARGEST_REPLY_MB * 1024 * 1024:
            message = Message(
                "The reply is larger than %(limit)s MB. Ask for it in smaller pages.",
                limit=LARGEST_REPLY_MB,
            )
            raise Refused(message)
    return bytes(content)


def _redirected(call: Call, reply: Reply) -> Call:
    """Headers and body may hold credentials, so another server gets neither."""
    with suppress(ValueError):
        url = urljoin(call.url, reply.headers["Location"])
        if reply.status == HTTPStatus.SEE_OTHER:
            call = replace(call, method="GET", body=None)
        if origin_of(url) == origin_of(call.url):
            return replace(call, url=url)
        if call.method == "GET":
            return Call("GET", url, {name: call.headers[name] for name in ("accept", "user-agent")})
    raise Refused(
        Message(
            "%(server)s answered with a redirect, which is not followed. Give the final address.",
            server=reply.server,
        )
    )


def _retry_after(header: str, otherwise: float) -> float:
    with suppress(ValueError, OverflowError):
        return max(float(int(header)), 0)
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(header).timestamp() - time.time(), 0)
    return otherwise
