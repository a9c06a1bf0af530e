"""Requests to a cluster, and finding its nodes."""

import base64
import gzip
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import Any

import requests

from headrace.core import http
from headrace.core.cancellation import Cancellation
from headrace.core.errors import Refused, inside
from headrace.core.http_line import HttpLine, Unreachable
from headrace.core.messages import Message, storable
from headrace.transfer.apis.values import as_json, read_json
from headrace.transfer.connectors import errors
from headrace.transfer.connectors.base import BROWSE_SECONDS, Address, Warn

LARGEST_REPLY_MB = 32
REDISCOVER_SECONDS = 300
_LARGEST_REPLY = LARGEST_REPLY_MB * 1024 * 1024
_REASON_CHARACTERS = 500
_HOST = re.compile(r"[\w.-]+|[0-9a-f:]+", re.ASCII)


class Objection(errors.QueryRefused):
    """The cluster, or a gateway before it, answered with an error."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class NotSignedIn(Refused):
    pass


def not_a_cluster(address: Address) -> Refused:
    return errors.unreachable(address, Message("It does not answer as Elasticsearch does."))


def reason_of(error: Any) -> str:
    """An error's words, followed by those of its causes."""
    reasons: list[str] = []
    while isinstance(error, dict):
        # A JSON parser adds a line with a place in a request that the user never sees.
        reason = str(error.get("reason") or error.get("type")).partition("\n at [")[0]
        if not any(earlier.endswith(reason) for earlier in reasons):
            reasons.append(reason)
        error = error.get("caused_by")
    text = ": ".join(reasons) or str(error)
    return storable(text if len(text) <= _REASON_CHARACTERS else text[:_REASON_CHARACTERS] + "…")


def url_of(address: Address, host: str, port: int) -> str:
    scheme = "http" if _tls_mode(address) == "disable" else "https"
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"


class Cluster:
    """One connection, for one thread. Redirects are not followed."""

    def __init__(
        self, address: Address, stop: Cancellation | None = None, timeout: float = BROWSE_SECONDS
    ) -> None:
        self.address = address
        self.url = url_of(address, address.host, address.port)
        self._headers = {"accept": "application/json", "user-agent": "Headrace", **_login(address)}
        self._line = HttpLine(address.deny_list, stop or Cancellation(), timeout, _trust(address))

    def close(self) -> None:
        self._line.close()

    def call(self, method: str, path: str, body: object = None) -> dict[str, Any]:
        content = None if body is None else as_json(body).encode()
        return self._send(method, self.url + path, content, {"content-type": "application/json"})

    def bulk(self, url: str, lines: bytes, compressed: bool) -> dict[str, Any]:
        headers = {"content-type": "application/x-ndjson"}
        if compressed:
            headers |= {"content-encoding": "gzip", "accept-encoding": "gzip"}
            lines = gzip.compress(lines, compresslevel=1)
        return self._send("POST", url, lines, headers)

    def _send(
        self, method: str, url: str, body: bytes | None, headers: dict[str, str]
    ) -> dict[str, Any]:
        request = requests.Request(method, url, self._headers | headers, data=body)
        with inside("source"), self._line.exchange(request) as response:
            status = response.status_code
            content = response.raw.read(_LARGEST_REPLY + 1, decode_content=True)
        if len(content) > _LARGEST_REPLY:
            self.close()
            message = Message("The reply is larger than %(limit)s MB.", limit=LARGEST_REPLY_MB)
            raise Refused(message, at="source")
        data = None
        with suppress(ValueError):
            data = read_json(content)
        if status < HTTPStatus.MULTIPLE_CHOICES:
            if not isinstance(data, dict):
                raise not_a_cluster(self.address)
            return data
        error = data.get("error") if isinstance(data, dict) else None
        reason = self._masked(reason_of(error or f"HTTP {status}"))
        if status != HTTPStatus.UNAUTHORIZED:
            raise Objection(status, reason)
        if self.address.user:
            raise NotSignedIn(errors.wrong_password(self.address, reason).message, at="source")
        message = Message(
            "The source wants a user name and password, or a valid API key: %(reason)s",
            reason=reason,
        )
        raise NotSignedIn(message, at="source")

    def _masked(self, text: str) -> str:
        token = self._headers.get("authorization", "").partition(" ")[2]
        for secret in filter(None, (token, self.address.password)):
            text = text.replace(secret, "***")
        return text


class Nodes:
    """Whose turn it is to take a request. Without discovery that is always the source's address."""

    def __init__(self, discovery: bool, log: Callable[[Message], None], warn: Warn) -> None:
        self._log, self._warn = log, warn
        self._urls: list[str] = []
        self._turn = 0
        self._due = time.monotonic() if discovery else float("inf")
        self._lock = threading.Lock()

    def take(self, cluster: Cluster) -> str:
        with self._lock:
            if time.monotonic() >= self._due:
                self._discover(cluster)
                self._due = time.monotonic() + REDISCOVER_SECONDS
            self._turn += 1
            return self._urls[self._turn % len(self._urls)] if self._urls else cluster.url

    def drop(self, url: str, why: Message) -> None:
        """Until the nodes are next looked for."""
        with self._lock:
            if url in self._urls:
                self._urls.remove(url)
                server = http.server_of(url)
                self._warn(Message("The node %(node)s is left out. %(why)s", node=server, why=why))

    def _discover(self, cluster: Cluster) -> None:
        try:
            path = "/_nodes/http?filter_path=nodes.*.roles,nodes.*.http.publish_address"
            nodes = cluster.call("GET", path).get("nodes", {}).values()
        except (Objection, Unreachable) as error:
            self._warn(Message("The cluster's nodes were not found. %(why)s", why=error.message))
            return
        urls = sorted(
            url_of(cluster.address, *place)
            for node in nodes
            if not _only_manages(node.get("roles", ()))
            and (place := published(str(node.get("http", {}).get("publish_address"))))
        )
        if urls != self._urls:
            self._log(Message("Nodes found: %(nodes)s", nodes=", ".join(map(http.server_of, urls))))
        self._urls = urls


def published(text: str) -> tuple[str, int] | None:
    """From "ip:port" or "name/ip:port". The name is preferred, since certificates carry it."""
    name, _, place = text.rpartition("/")
    host, _, port = place.rpartition(":")
    host = name or host.strip("[]")
    return (
        (host, int(port))
        if _HOST.fullmatch(host) and port.isdecimal() and 0 < int(port) < 2**16
        else None
    )


def _only_manages(roles: list[str]) -> bool:
    return bool(roles) and set(roles) <= {"master", "cluster_manager", "voting_only"}


def _tls_mode(address: Address) -> str:
    usual = "verify-full" if "sslrootcert" in address.options else "disable"
    return address.options.get("sslmode", usual)


def _trust(address: Address) -> bool | str:
    if _tls_mode(address) != "verify-full":
        return False
    path = address.options.get("sslrootcert")
    if path and not Path(path).is_file():
        message = Message("There is no CA certificate file at %(path)s.", path=path)
        raise Refused(message, at="source")
    return path or True


def _login(address: Address) -> dict[str, str]:
    if address.user:
        token = base64.b64encode(f"{address.user}:{address.password}".encode()).decode()
        return {"authorization": f"Basic {token}"}
    key = address.password.strip()
    if not (key.isascii() and key.isprintable()):
        message = Message("Without a user name, the password must be an encoded API key.")
        raise Refused(message, at="source")
    return {"authorization": f"ApiKey {key}"} if key else {}
