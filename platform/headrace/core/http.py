"""HTTP whose every connection is opened by the caller, and its failures in our own words."""

import ipaddress
import os
import smtplib
import socket
import ssl
from typing import Any, Protocol
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from requests.utils import get_environ_proxies, select_proxy

from headrace.core.messages import Message


class Guard(Protocol):
    def connect(self, host: str, port: int) -> socket.socket: ...

    def check(self, host: str, port: int) -> None:
        """For a server that a proxy connects to."""

    def watch(self, connected: socket.socket) -> socket.socket: ...


class GuardedAdapter(HTTPAdapter):
    """Used without a session, which would add the machine's .netrc and look at redirects."""

    def __init__(self, guard: Guard, verify: bool | str = True) -> None:
        super().__init__()
        self._guard = guard
        self._verify = (os.environ.get("SSL_CERT_FILE") or True) if verify is True else verify

    def exchange(
        self, request: requests.Request, timeout: float, proxies: dict[str, str]
    ) -> requests.Response:
        prepared = request.prepare()
        if select_proxy(prepared.url or "", proxies):
            # The proxy is the installation's own choice. The user's is what lies behind it.
            self._guard.check(*host_and_port(prepared.url or ""))
        return self.send(
            prepared, stream=True, timeout=timeout, verify=self._verify, proxies=proxies
        )

    def get_connection_with_tls_context(
        self, request: Any, verify: Any, proxies: Any = None, cert: Any = None
    ) -> Any:
        pool: Any = super().get_connection_with_tls_context(request, verify, proxies, cert)
        if "ConnectionCls" in vars(pool):
            return pool
        guard, proxy = self._guard, select_proxy(request.url, proxies)

        class Guarded(pool.ConnectionCls):  # type: ignore[misc]
            def _new_conn(self) -> socket.socket:
                if proxy:
                    return guard.watch(super()._new_conn())
                connected = guard.connect(self._dns_host, self.port)
                # Or a body would wait for the server to acknowledge the headers.
                connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                return connected

        pool.ConnectionCls = Guarded
        return pool


def proxies_for(url: str) -> dict[str, str]:
    return {} if _is_local(url) else get_environ_proxies(url)


def host_and_port(url: str) -> tuple[str, int]:
    parts = urlsplit(url)
    return parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)


def server_of(url: str) -> str:
    host, port = host_and_port(url)
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _is_local(url: str) -> bool:
    """A proxy cannot reach this machine's loopback."""
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def failure(server: str, error: BaseException, *, late: bool) -> Message:
    """In our own words, because a library's may hold the address, which is a credential."""
    cause = _root_of(error)
    if late or isinstance(cause, TimeoutError):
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
    return message


def _root_of(error: BaseException) -> BaseException:
    while not isinstance(error, ssl.SSLError) and (cause := error.__cause__ or error.__context__):
        error = cause
    return error
