"""The REST API, as the client commands call it."""

import os
import re
from collections.abc import Iterator
from itertools import count
from typing import Any

import requests

from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from headrace.local.home import Home
from headrace.local.language import terminal_language

DEFAULT_SPACE = "default"
CONNECT_SECONDS = 10
PAGE_SIZE = 1000

Json = dict[str, Any]


class Unreachable(HeadraceError):
    """The server gave no answer of its own. It may be restarting."""


class Rejected(HeadraceError):
    """The server's refusal, already in the user's language."""

    def __init__(self, reply: Json) -> None:
        super().__init__(Message.verbatim(reply["detail"]))
        self.reply = reply


class Client:
    """Paths lie under the chosen space, unless they begin with a slash."""

    def __init__(self, url: str, token: str, space: str | None, *, local: bool) -> None:
        self.url = url
        self._token = token
        self._session = requests.Session()
        self._session.trust_env = not local  # a proxy cannot reach this machine's loopback
        self._session.auth = self._sign  # as a plain header, it would lose to a ~/.netrc
        self._session.headers["Accept-Language"] = terminal_language()
        self.space = self._find_space(space)

    @classmethod
    def connect(cls, space: str | None) -> "Client":
        home = Home.current()
        url = os.environ.get("HEADRACE_URL", "").rstrip("/")
        token = os.environ.get("HEADRACE_TOKEN", "").strip()
        local_url = None if url and token else home.running.read().get("url")
        url = url or local_url or ""
        if not url:
            message = Message(
                "Headrace is not running in %(path)s. "
                "Start it with `headrace up`, or set HEADRACE_URL and HEADRACE_TOKEN.",
                path=home.path,
            )
            raise HeadraceError(message)
        if not url.startswith(("http://", "https://")):
            raise HeadraceError(Message("HEADRACE_URL must begin with http:// or https://."))
        if not token and url == local_url:  # the home's token goes to no other server
            token = home.secrets.read().get("token", "")
        if not re.fullmatch(r"[!-~]+", token):
            raise HeadraceError(Message("Set HEADRACE_TOKEN to an API token for %(url)s.", url=url))
        return cls(url, token, space, local=url == local_url)

    def get(self, path: str, /, **query: object) -> Json:
        return self._json(self.request("GET", path, params=query))

    def post(self, path: str, /, **body: object) -> Json:
        return self._json(self.request("POST", path, json=body))

    def all(self, path: str, /, **query: object) -> Iterator[Json]:
        for number in count(1):
            page = self.get(path, **query, page=number, page_size=PAGE_SIZE)
            yield from page["results"]
            if not page["next"]:
                return

    def job(self, name: str) -> Json:
        found: list[Json] = self.get("jobs/", name=name)["results"] if name.strip() else []
        if not found:
            raise HeadraceError(
                Message("Space %(space)s has no job named %(job)s.", space=self.space, job=name)
            )
        return found[0]

    def flow(self, name: str) -> Json:
        found: list[Json] = self.get("flows/", name=name)["results"] if name.strip() else []
        if not found:
            raise HeadraceError(
                Message("Space %(space)s has no flow named %(flow)s.", space=self.space, flow=name)
            )
        return found[0]

    def request(self, method: str, path: str, **options: Any) -> requests.Response:
        if not path.startswith("/"):
            path = f"/spaces/{self.space}/{path}"
        try:
            reply = self._session.request(
                method, f"{self.url}/api/v1{path}", timeout=(CONNECT_SECONDS, None), **options
            )
        except requests.RequestException as error:
            message = Message(
                "Headrace does not answer at %(url)s: %(reason)s", url=self.url, reason=_root(error)
            )
            raise Unreachable(message) from None
        if not reply.ok:
            refusal = self._json(reply)
            raise Rejected(refusal) if "detail" in refusal else self._unexpected(reply)
        return reply

    def _json(self, reply: requests.Response) -> Json:
        try:
            return dict(reply.json())
        except (TypeError, ValueError):
            raise self._unexpected(reply) from None

    def _unexpected(self, reply: requests.Response) -> HeadraceError:
        status = f"{reply.status_code} {reply.reason}"
        return Unreachable(
            Message(
                "An unexpected reply came from %(url)s: %(status)s", url=self.url, status=status
            )
        )

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def _find_space(self, wanted: str | None) -> str:
        spaces = list(self.all("/spaces/"))
        if wanted is None and len(spaces) == 1:
            return str(spaces[0]["key"])
        wanted = wanted or DEFAULT_SPACE
        for field in "key", "name":
            for space in spaces:
                if space[field] == wanted:
                    return str(space["key"])
        raise HeadraceError(
            Message(
                "You are in no space named %(space)s. Choose one with --space: %(spaces)s",
                space=wanted,
                spaces=", ".join(space["key"] for space in spaces) or "-",
            )
        )


def _root(error: BaseException) -> BaseException:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return error
