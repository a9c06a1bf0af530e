"""Which addresses the connections that users set up may reach.

A name is resolved once, and the caller connects to the addresses that were checked. Resolving it
again would let its owner answer differently the second time.
"""

import socket
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Protocol

import psutil

from headrace.core.errors import Place, Refused
from headrace.core.messages import Message
from headrace.core.specs import Invalid

Ip = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network

RESOLVE_SECONDS = 10.0
_GLANCE_SECONDS = 2.0
_MAPPED = IPv6Network("::ffff:0:0/96")
_NAT64 = IPv6Network("64:ff9b::/96")
_LONGEST_DATABASE = 63  # in bytes; PostgreSQL cuts a longer name off, and then looks it up


class Denied(Refused):
    """A rule forbids the address, and no connection was made."""


class Rule(Protocol):
    @property
    def name(self) -> Message: ...

    def denies(self, address: Ip, port: int, database: str | None) -> bool: ...


@dataclass(frozen=True)
class NetworkRule:
    name: Message
    networks: Sequence[Network]
    port: int | None = None

    def denies(self, address: Ip, port: int, database: str | None) -> bool:
        return self.port in (None, port) and any(address in one for one in self.networks)


@dataclass(frozen=True)
class ServerRule:
    """One server under all its addresses. With `database`, its other databases stay open.

    With `owns_port`, every address is denied at that port while the server's name does not resolve.
    """

    name: Message
    host: str
    port: int
    database: str | None = None
    owns_port: bool = True

    def denies(self, address: Ip, port: int, database: str | None) -> bool:
        if port != self.port:
            return False
        if self.database and database and _as_looked_up(database) != _as_looked_up(self.database):
            return False
        try:
            known = {form for found in resolve(self.host) for form in forms_of(found)}
        except OSError:
            return self.owns_port
        return address in known or (_is_here(address) and any(map(_is_here, known)))


@dataclass(frozen=True)
class DenyList:
    """`database` is given by those who speak PostgreSQL's protocol, and by nobody else."""

    rules: Sequence[Rule] = ()

    def rule_against(self, address: str, port: int, database: str | None = None) -> Rule | None:
        forms = forms_of(address)
        for rule in self.rules:
            if any(rule.denies(form, port, database) for form in forms):
                return rule
        return None

    def addresses(
        self,
        host: str,
        port: int,
        database: str | None = None,
        *,
        at: str | Place = (),
        seconds: float = RESOLVE_SECONDS,
    ) -> list[str]:
        """Where to connect. Raises `Denied` if any one is denied, `OSError` if there is none."""
        found = resolve(host, seconds)
        for address in found:
            if rule := self.rule_against(address, port, database):
                message = Message(
                    "The deny list forbids connecting to %(host)s, port %(port)s, by the rule "
                    "“%(rule)s”. A superuser can change the list.",
                    host=host,
                    port=port,
                    rule=rule.name,
                )
                raise Denied(message, at=at)
        return found

    def check(
        self, host: str, port: int, database: str | None = None, *, at: str | Place = ()
    ) -> None:
        """For an address that is only being saved. A name that does not resolve now passes."""
        with suppress(OSError):
            self.addresses(host, port, database, at=at, seconds=_GLANCE_SECONDS)

    def connect(self, host: str, port: int, timeout: float) -> socket.socket:
        *others, last = self.addresses(host, port, seconds=timeout)
        for address in others:
            with suppress(OSError):
                return socket.create_connection((address, port), timeout)
        return socket.create_connection((last, port), timeout)


def forms_of(text: str) -> list[Ip]:
    """The address, and those that a connection to it really ends at."""
    address = ip_address(text.partition("%")[0])
    if isinstance(address, IPv6Address):
        if address.ipv4_mapped:
            return forms_of(str(address.ipv4_mapped))
        if address in _NAT64:
            return [address, IPv4Address(address.packed[-4:])]
        if address.sixtofour:
            return [address, address.sixtofour]
    if address.is_unspecified:
        return [address, ip_address("127.0.0.1" if address.version == 4 else "::1")]
    return [address]


def read_network(text: str) -> Network:
    text = text.strip()
    try:
        network = ip_network(text, strict=False)
    except ValueError:
        network = None
    if network is None or "%" in text:
        raise Invalid(
            Message("Give an IP address or a network, such as 10.1.2.3, 10.0.0.0/8 or fd00::/8.")
        )
    if network.network_address != ip_address(text.partition("/")[0]):
        raise Invalid(
            Message("This is not the start of a network. Did you mean %(close)s?", close=network)
        )
    if isinstance(network, IPv6Network) and network.subnet_of(_MAPPED):
        return IPv4Network((network.network_address.packed[-4:], network.prefixlen - 96))
    return network


def resolve(host: str, seconds: float = RESOLVE_SECONDS) -> list[str]:
    with suppress(ValueError):
        return [str(ip_address(host))]
    answer: Future[list[str]] = Future()

    def ask() -> None:
        try:
            answer.set_result(look_up(host))
        except OSError as error:
            answer.set_exception(error)
        except ValueError:  # such as a label that is too long
            answer.set_exception(socket.gaierror(socket.EAI_NONAME, "Name or service not known"))

    # The system's resolver takes no timeout.
    threading.Thread(target=ask, daemon=True).start()
    return answer.result(seconds)


def look_up(host: str) -> list[str]:
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


def _is_here(address: Ip) -> bool:
    return address.is_loopback or any(
        address in forms_of(own.address)
        for interface in psutil.net_if_addrs().values()
        for own in interface
        if own.family in (socket.AF_INET, socket.AF_INET6)
    )


def _as_looked_up(database: str) -> bytes:
    return database.encode()[:_LONGEST_DATABASE]
