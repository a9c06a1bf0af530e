"""One HTTP connection at a time: under the deny list, within a deadline, and stoppable."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import requests
import urllib3

from headrace.core import http
from headrace.core.cancellation import Cancellation
from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.core.network import DenyList

_CONNECT_SECONDS = 10


class Unreachable(Refused):
    """No whole reply came. Unless `connected`, the server cannot have acted on the request."""

    def __init__(self, message: Message, *, connected: bool) -> None:
        super().__init__(message)
        self.connected = connected


class HttpLine:
    """Keeps its connection open from request to request. `verify` may be a CA file's path."""

    def __init__(
        self,
        deny_list: DenyList,
        cancellation: Cancellation,
        timeout: float,
        verify: bool | str = True,
    ) -> None:
        self._deny_list, self._cancellation, self._timeout = deny_list, cancellation, timeout
        self._adapter = http.GuardedAdapter(self, verify)
        self._origin: object = None
        self._proxies: dict[str, str] = {}
        self._socket: socket.socket | None = None
        self._lock = threading.Lock()
        self._cut_off = threading.Event()

    @contextmanager
    def exchange(self, request: requests.Request) -> Iterator[requests.Response]:
        """The block reads the reply's body, within the same deadline."""
        if self._origin != (origin := urlsplit(request.url)[:2]):
            self.close()
            self._origin, self._proxies = origin, http.proxies_for(request.url)
        try:
            with (
                self._deadline(),
                self._adapter.exchange(request, self._timeout, self._proxies) as response,
            ):
                yield response
                if self._cut_off.is_set():
                    raise TimeoutError  # a reply without a length just seems to end
        except (OSError, urllib3.exceptions.HTTPError) as error:
            self._cancellation.check()
            server = http.server_of(request.url)
            failure = http.failure(server, error, late=self._cut_off.is_set())
            raise Unreachable(failure, connected=self._socket is not None) from None

    def close(self) -> None:
        self._adapter.close()
        self._hold(None)

    def connect(self, host: str, port: int) -> socket.socket:
        self._hold(None)
        return self.watch(self._deny_list.connect(host, port, min(self._timeout, _CONNECT_SECONDS)))

    def check(self, host: str, port: int) -> None:
        self._deny_list.check(host, port)

    def watch(self, connected: socket.socket) -> socket.socket:
        self._hold(connected.dup())  # TLS takes the original over
        if self._cut_off.is_set():
            self._cut()
        return connected

    @contextmanager
    def _deadline(self) -> Iterator[None]:
        """A socket's timeout alone lets a server trickle bytes for ever."""
        self._cut_off.clear()
        timer = threading.Timer(self._timeout, self._cut)
        timer.daemon = True
        timer.start()
        try:
            with self._cancellation.interrupting(self._cut):
                yield
        finally:
            timer.cancel()

    def _hold(self, connected: socket.socket | None) -> None:
        with self._lock:
            if self._socket:
                self._socket.close()
            self._socket = connected

    def _cut(self) -> None:
        self._cut_off.set()
        with self._lock, suppress(OSError):
            if self._socket:
                self._socket.shutdown(socket.SHUT_RDWR)
