"""Connections to hosts. Nothing of this machine's own keys, agent or SSH settings is used."""

import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager

from paramiko import AuthenticationException, BadAuthenticationType, SSHException, Transport
from paramiko.ssh_exception import IncompatiblePeer

from headrace.core.cancellation import Cancellation
from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.denylist.models import deny_list
from headrace.hosts import keys
from headrace.hosts.models import Host

CONNECT_SECONDS = 10
# Either end gives the other up after this long without a sign of life.
SILENCE_SECONDS = 30
BROKEN = (SSHException, OSError, EOFError)


def presented_key(host: Host) -> str:
    with _greeted(host, Cancellation()) as transport:
        return keys.public_text(transport.get_remote_server_key())


@contextmanager
def logged_in(host: Host, cancellation: Cancellation) -> Iterator[Transport]:
    with _greeted(host, cancellation, host.host_key) as transport:
        presented = transport.get_remote_server_key()
        if keys.public_text(presented) != host.host_key:
            message = Message(
                "%(server)s presents the host key %(presented)s, not the pinned %(pinned)s, so "
                "nothing was sent to it. If the server was set up anew, edit the host and pin "
                "its new key.",
                server=host.endpoint,
                presented=presented.fingerprint,
                pinned=host.fingerprint,
            )
            raise Refused(message)
        with _explained(host, cancellation), cancellation.interrupting(transport.close):
            _log_in(transport, host, cancellation)
        yield transport


@contextmanager
def _greeted(host: Host, cancellation: Cancellation, pinned: str = "") -> Iterator[Transport]:
    with _explained(host, cancellation):
        connection = deny_list().connect(host.host, host.port, CONNECT_SECONDS)
    with connection, closing(Transport(connection)) as transport:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if option := getattr(socket, "TCP_USER_TIMEOUT", None):
            connection.setsockopt(socket.IPPROTO_TCP, option, SILENCE_SECONDS * 1000)
        transport.banner_timeout = transport.auth_timeout = CONNECT_SECONDS
        if pinned:
            _prefer_kind_of(pinned, transport)
        with _explained(host, cancellation), cancellation.interrupting(transport.close):
            transport.start_client(timeout=CONNECT_SECONDS)
            transport.get_remote_server_key()  # start_client keeps quiet about a timeout
        yield transport


def _prefer_kind_of(pinned: str, transport: Transport) -> None:
    """A server has a key of each kind, and shows the first that the client asks for."""
    kinds = ("rsa-sha2-512", "rsa-sha2-256") if pinned.startswith("ssh-rsa") else pinned.split()[:1]
    options = transport.get_security_options()
    options.key_types = sorted(options.key_types, key=lambda kind: kind not in kinds)


def _log_in(transport: Transport, host: Host, cancellation: Cancellation) -> None:
    secrets = host.secrets()
    at = "private_key" if host.login == "key" else "password"
    try:
        if host.login == "key":
            key = keys.private_key(secrets["private_key"], secrets.get("passphrase", ""))
            wanted = transport.auth_publickey(host.user, key)
        else:
            wanted = transport.auth_password(host.user, secrets["password"])
    except BadAuthenticationType as refusal:
        wanted = refusal.allowed_types
    except AuthenticationException:
        cancellation.check()
        message = Message(
            "%(server)s refused the login of %(user)s. Check the user, and the password or key.",
            server=host.endpoint,
            user=host.user,
        )
        raise Refused(message, at=at) from None
    if not transport.is_authenticated():
        message = Message(
            "%(server)s asks for another way of logging in: %(ways)s.",
            server=host.endpoint,
            ways=", ".join(wanted),
        )
        raise Refused(message, at=at)


@contextmanager
def _explained(host: Host, cancellation: Cancellation) -> Iterator[None]:
    try:
        yield
    except BROKEN as error:
        cancellation.check()
        raise Refused(_cause(host.endpoint, error), at="host") from None


def _cause(server: str, error: Exception) -> Message:
    match error:
        case socket.gaierror():
            return Message("The name of %(server)s cannot be resolved.", server=server)
        case ConnectionRefusedError():
            return Message("Nothing listens at %(server)s. Check the port.", server=server)
        case TimeoutError():
            return Message("%(server)s did not answer in time.", server=server)
        case IncompatiblePeer():
            return Message("%(server)s offers only outdated SSH algorithms.", server=server)
        case OSError(strerror=str(reason)):
            return Message("%(server)s cannot be reached: %(reason)s", server=server, reason=reason)
    return Message("%(server)s does not answer as an SSH server.", server=server)
