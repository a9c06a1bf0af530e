"""Limits and failures that HTTP and SMTP have in common."""

import smtplib
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Self

from alerts.transports.base import Undelivered
from headrace.core.messages import Message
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


def check(host: str, port: int) -> None:
    """For a server that a proxy connects to."""
    _deny_list.get().check(host, port)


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
    """In our own words, because a library's may hold the address, which is a credential."""
    cause = _root_of(error)
    if deadline.passed or isinstance(cause, TimeoutError):
        message = Message("%(server)s did not answer in time.", server=server)
    elif isinstance(cause, ssl.SSLCertVerificationError):
        message = Message(
            "The certificate of %(server)s is not trusted: %(reason)s",
            server=server,
            reason=cause.verify_message,
        )
    elif isinstance(cause, ssl.SSLError):
        message = Message(
            "No encrypted connection could be made to %(server)s. Check that this port uses TLS.",
            server=server,
        )
    elif isinstance(cause, socket.gaierror):
        message = Message("The host name of %(server)s could not be resolved.", server=server)
    elif isinstance(cause, ConnectionRefusedError):
        message = Message("%(server)s refused the connection.", server=server)
    elif isinstance(cause, ConnectionError | smtplib.SMTPServerDisconnected):
        message = Message("%(server)s closed the connection.", server=server)
    else:
        message = Message(
            "The connection to %(server)s failed: %(reason)s",
            server=server,
            reason=getattr(cause, "strerror", None) or type(cause).__name__,
        )
    return Undelivered(message, retry=True)


def _root_of(error: BaseException) -> BaseException:
    while not isinstance(error, ssl.SSLError) and (cause := error.__cause__ or error.__context__):
        error = cause
    return error
