"""The sockets of one link, which a stop request shuts all at once."""

import socket
from contextlib import suppress

from headrace.core.cancellation import Cancellation
from headrace.transfer.connectors.base import CONNECT_SECONDS, Address
from headrace.transfer.connectors.sockets import keep_alive


class Lines:
    def __init__(self, address: Address, cancellation: Cancellation, patience: float) -> None:
        """`patience` is how many seconds a server may stay silent."""
        self.cancellation, self.patience = cancellation, patience
        self._address = address
        self._watched: tuple[socket.socket, ...] = ()

    def to_server(self) -> socket.socket:
        *others, last = self._allowed(self._address.host, self._address.port)
        line = None
        for address in others:
            with suppress(OSError):
                line = line or self._dial(address, self._address.port)
        line = line or self._dial(last, self._address.port)
        # The line is idle while a large file comes over another, and routers forget idle lines.
        keep_alive(line)
        return line

    def beside(self, line: socket.socket, port: int) -> socket.socket:
        """To another port of the machine that `line` leads to."""
        [address] = self._allowed(line.getpeername()[0], port)
        return self._dial(address, port)

    def watch(self, line: socket.socket) -> None:
        # Replaced, not changed, because another thread may be going through it.
        self._watched = (*(one for one in self._watched if one.fileno() >= 0), line)
        self.cancellation.check()

    def interrupt(self) -> None:
        for line in self._watched:
            with suppress(OSError):
                # Not a TLS socket's own method, which takes its state from under the reader.
                socket.socket.shutdown(line, socket.SHUT_RDWR)

    def close(self) -> None:
        for line in self._watched:
            line.close()

    def _allowed(self, host: str, port: int) -> list[str]:
        return self._address.deny_list.addresses(host, port, at="source", seconds=CONNECT_SECONDS)

    def _dial(self, address: str, port: int) -> socket.socket:
        line = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
        try:
            self.watch(line)
            line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            line.settimeout(CONNECT_SECONDS)
            line.connect((address, port))
        except BaseException:
            line.close()
            raise
        line.settimeout(self.patience)
        return line
