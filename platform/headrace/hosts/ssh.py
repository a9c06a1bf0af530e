"""Connections to hosts."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial

from paramiko import Transport

from headrace.core.cancellation import Cancellation
from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.denylist.models import deny_list
from headrace.hosts.models import Host
from headrace.transfer import ssh_keys
from headrace.transfer.ssh import BROKEN, CONNECT_SECONDS, SILENCE_SECONDS, greeted, log_in

__all__ = ["BROKEN", "CONNECT_SECONDS", "SILENCE_SECONDS", "logged_in", "presented_key"]


def presented_key(host: Host) -> str:
    with _greeted(host, Cancellation()) as transport:
        return ssh_keys.public_text(transport.get_remote_server_key())


@contextmanager
def logged_in(host: Host, cancellation: Cancellation) -> Iterator[Transport]:
    with _greeted(host, cancellation, host.host_key) as transport:
        presented = transport.get_remote_server_key()
        if ssh_keys.public_text(presented) != host.host_key:
            message = Message(
                "%(server)s presents the host key %(presented)s, not the pinned %(pinned)s, so "
                "nothing was sent to it. If the server was set up anew, edit the host and pin "
                "its new key.",
                server=host.endpoint,
                presented=presented.fingerprint,
                pinned=host.fingerprint,
            )
            raise Refused(message)
        log_in(transport, host.endpoint, host.user, host.secrets(), cancellation)
        yield transport


def _greeted(
    host: Host, cancellation: Cancellation, pinned: str = ""
) -> AbstractContextManager[Transport]:
    dial = partial(deny_list().connect, host.host, host.port, CONNECT_SECONDS)
    return greeted(host.endpoint, dial, cancellation, pinned)
