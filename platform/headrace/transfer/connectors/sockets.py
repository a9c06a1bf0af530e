"""What connectors that open their own sockets do to them."""

import socket
import ssl

from headrace.transfer.connectors.base import Address

_KEEPALIVE = {"TCP_KEEPIDLE": 30, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 6}


def keep_alive(line: socket.socket) -> None:
    """With the system's defaults, a host that vanishes is waited for for hours."""
    line.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for option, value in _KEEPALIVE.items():
        if hasattr(socket, option):
            line.setsockopt(socket.IPPROTO_TCP, getattr(socket, option), value)


def tls_context(address: Address) -> ssl.SSLContext | None:
    """What the options `sslmode` and `sslrootcert` ask for."""
    mode = address.options.get("sslmode", "disable")
    if mode == "disable":
        return None
    context = ssl.create_default_context(cafile=address.options.get("sslrootcert"))
    context.check_hostname = mode == "verify-full"
    if mode == "require":
        context.verify_mode = ssl.CERT_NONE
    return context
