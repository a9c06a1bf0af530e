"""SSH connections. Nothing of this machine's own keys, agent or SSH settings is used."""

import socket
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager

from paramiko import AuthenticationException, BadAuthenticationType, SSHException, Transport
from paramiko.ssh_exception import IncompatiblePeer

from headrace.core.cancellation import Cancellation
from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.transfer import ssh_keys

CONNECT_SECONDS = 10
# Either end gives the other up after this long without a sign of life.
SILENCE_SECONDS = 30
BROKEN = (SSHException, OSError, EOFError)


class Unreachable(Refused):
    """The server did not get as far as judging the login."""


@contextmanager
def greeted(
    server: str, dial: Callable[[], socket.socket], cancellation: Cancellation, pinned: str = ""
) -> Iterator[Transport]:
    """The caller compares the server's key with the pinned one before it logs in."""
    with _explained(server, cancellation):
        connection = dial()
    with connection, closing(Transport(connection)) as transport:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if option := getattr(socket, "TCP_USER_TIMEOUT", None):
            connection.setsockopt(socket.IPPROTO_TCP, option, SILENCE_SECONDS * 1000)
        transport.banner_timeout = transport.auth_timeout = CONNECT_SECONDS
        options = transport.get_security_options()
        # GCM needs no second pass over the bytes for their signature.
        options.ciphers = sorted(options.ciphers, key=lambda cipher: "gcm" not in cipher)
        if pinned:
            _prefer_kind_of(pinned, transport)
        with _explained(server, cancellation), cancellation.interrupting(transport.close):
            transport.start_client(timeout=CONNECT_SECONDS)
            transport.get_remote_server_key()  # start_client keeps quiet about a timeout
        yield transport


def _prefer_kind_of(pinned: str, transport: Transport) -> None:
    """A server has a key of each kind, and shows the first that the client asks for."""
    kinds = ("rsa-sha2-512", "rsa-sha2-256") if pinned.startswith("ssh-rsa") else pinned.split()[:1]
    options = transport.get_security_options()
    options.key_types = sorted(options.key_types, key=lambda kind: kind not in kinds)


def log_in(
    transport: Transport,
    server: str,
    user: str,
    secrets: Mapping[str, str],
    cancellation: Cancellation,
) -> None:
    """`secrets` has a "password", or a "private_key" and perhaps its "passphrase"."""
    at = "private_key" if "private_key" in secrets else "password"
    with _explained(server, cancellation), cancellation.interrupting(transport.close):
        try:
            if at == "private_key":
                key = ssh_keys.private_key(secrets[at], secrets.get("passphrase", ""))
                wanted = transport.auth_publickey(user, key)
            else:
                wanted = transport.auth_password(user, secrets[at])
        except BadAuthenticationType as refusal:
            wanted = refusal.allowed_types
        except AuthenticationException:
            cancellation.check()
            message = Message(
                "%(server)s refused the login of %(user)s. Check the user, and the password or "
                "key.",
                server=server,
                user=user,
            )
            raise Refused(message, at=at) from None
    if not transport.is_authenticated():
        message = Message(
            "%(server)s asks for another way of logging in: %(ways)s.",
            server=server,
            ways=", ".join(wanted),
        )
        raise Refused(message, at=at)


@contextmanager
def _explained(server: str, cancellation: Cancellation) -> Iterator[None]:
    try:
        yield
    except BROKEN as error:
        cancellation.check()
        raise Unreachable(cause_of(server, error), at="host") from None


def cause_of(server: str, error: Exception) -> Message:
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
