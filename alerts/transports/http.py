"""The one way in which channels speak HTTP. It follows no redirect."""

import json
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

import requests
import urllib3

from alerts.transports import network
from alerts.transports.base import Undelivered
from headrace.core.http import GuardedAdapter, proxies_for
from headrace.core.messages import Message

_LONGEST_REPLY = 64 * 1024
_USUAL_QUIET_SECONDS = 60
_LONGEST_QUIET_SECONDS = 3600
_HEADERS = {"Content-Type": "application/json; charset=utf-8", "User-Agent": "Headrace"}


@dataclass(frozen=True)
class Reply:
    """`data` is empty unless the body is a JSON object."""

    server: str
    status: int
    retry_after: str
    data: Mapping[str, Any]

    def require_success(self, detail: object = None) -> None:
        if 200 <= self.status < 300:
            return
        if 300 <= self.status < 400:
            raise Undelivered(
                Message(
                    "%(server)s answered with a redirect, which is not followed. "
                    "Give the final address.",
                    server=self.server,
                )
            )
        status = f"{self.status} ({detail})" if detail else self.status
        raise Undelivered(
            Message("%(server)s answered with HTTP %(status)s.", server=self.server, status=status),
            retry=self.status >= 500 or self.status == HTTPStatus.REQUEST_TIMEOUT,
            quiet=self._quiet(),
        )

    def _quiet(self) -> int:
        throttled = self.status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.LOCKED)
        if throttled or self.status == HTTPStatus.SERVICE_UNAVAILABLE:
            with suppress(ValueError):
                return min(max(int(self.retry_after), 1), _LONGEST_QUIET_SECONDS)
        return _USUAL_QUIET_SECONDS if throttled else 0


def encode(payload: object) -> bytes:
    return json.dumps(payload, ensure_ascii=False, separators=(",", ":")).encode()


def server_of(url: str) -> str:
    return urlsplit(url).netloc


def bearer(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"} if token else {}


def post(url: str, payload: object, headers: Mapping[str, str] | None = None) -> Reply:
    with network.Deadline() as deadline, closing(GuardedAdapter(deadline)) as adapter:
        try:
            request = requests.Request("POST", url, {**_HEADERS, **(headers or {})})
            request.data = encode(payload)
            response = adapter.exchange(request, network.SILENCE_SECONDS, proxies_for(url))
        except (OSError, urllib3.exceptions.HTTPError) as error:
            raise network.unreachable(server_of(url), error, deadline) from None
        with response:
            retry_after = response.headers.get("Retry-After", "")
            return Reply(server_of(url), response.status_code, retry_after, _data_of(response))


def _data_of(response: requests.Response) -> dict[str, Any]:
    with suppress(OSError, urllib3.exceptions.HTTPError, ValueError, RecursionError):
        data = json.loads(response.raw.read(_LONGEST_REPLY, decode_content=True))
        if isinstance(data, dict):
            return data
    return {}
