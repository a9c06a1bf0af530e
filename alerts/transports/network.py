"""Limits and failures that HTTP and SMTP have in common."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Self

from alerts.transports.base import Undelivered
from headrace.core.http import failure
from headrace.core.network import DenyList

SILENCE_SECONDS = 10.0
EXCHANGE_SECONDS = 20.0

_deny_list: ContextVar[DenyList] = ContextVar("deny_list")


@contextmanager
def obeying(deny_list: DenyList) -> Iterator[None]:
    """A transport can connect only inside this block, and raises `Denied` where it may not."""
    token = _deny_list.set(deny_list)
    try:
        yield
    finally:
        _deny_list.reset(token)


class Deadline:
    """Cuts an exchange off. A socket's timeout alone lets a server trickle bytes for ever.

    Every socket that a transport opens passes through `watch` before anything is sent on it.
    """

    def __init__(self) -> None:
        self.passed = False
        self._sockets: list[socket.socket] = []
        self._lock = threading.Lock()
        self._timer = threading.Timer(EXCHANGE_SECONDS, self._cut)
        self._timer.daemon = True

    def __enter__(self) -> Self:
        self._timer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        with self._lock:
            for watched in self._sockets:
                watched.close()

    def connect(self, host: str, port: int) -> socket.socket:
        return self.watch(_deny_list.get().connect(host, port, SILENCE_SECONDS))

    def check(self, host: str, port: int) -> None:
        _deny_list.get().check(host, port)

    def watch(self, connected: socket.socket) -> socket.socket:
        with self._lock:
            self._sockets.append(connected.dup())  # TLS takes the original over
        if self.passed:
            self._cut()
        return connected

    def _cut(self) -> None:
        with self._lock:
            self.passed = True
            for watched in self._sockets:
                with suppress(OSError):
                    watched.shutdown(socket.SHUT_RDWR)


def unreachable(server: str, error: BaseException, deadline: Deadline) -> Undelivered:
    return Undelivered(failure(server, error, late=deadline.passed), retry=True)
