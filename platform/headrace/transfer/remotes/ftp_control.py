"""FTP's two kinds of connection, with or without TLS."""

import ftplib
import hashlib
import socket
import ssl
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from headrace.core.messages import Message
from headrace.transfer.connectors.base import Address
from headrace.transfer.connectors.errors import unreachable
from headrace.transfer.connectors.sockets import tls_context
from headrace.transfer.remotes.entries import shown
from headrace.transfer.remotes.errors import RemoteError, Transient
from headrace.transfer.remotes.lines import Lines

_LONGEST_LINE = 8192
_MOST_REPLY_LINES = 1000
# Small enough for the sockets' buffers, or both ends would wait for the other to read.
_BATCH_BYTES = 16_000


class NotFtp(ConnectionError):
    """What came is no FTP reply."""


@dataclass(frozen=True, slots=True)
class Reply:
    code: int
    lines: list[bytes]

    @property
    def ok(self) -> bool:
        return 200 <= self.code < 300

    @property
    def unknown_command(self) -> bool:
        return self.code in (202, 500, 502, 504)

    @property
    def value(self) -> bytes:
        return self.lines[-1][4:].strip()


class Tls:
    def __init__(self, address: Address) -> None:
        self._host = address.host
        self.pinned = fingerprint_in(address.options.get("fingerprint", ""))
        mode = "require" if self.pinned else address.options.get("sslmode", "verify-full")
        try:
            context = tls_context(replace(address, options={**address.options, "sslmode": mode}))
        except OSError:
            message = Message("The CA certificate file that sslrootcert names cannot be read.")
            raise RemoteError(message, at="options") from None
        assert context
        self._context = context

    def wrap(
        self, line: socket.socket, lines: Lines, session: ssl.SSLSession | None = None
    ) -> ssl.SSLSocket:
        secured = self._context.wrap_socket(
            line, server_hostname=self._host, session=session, do_handshake_on_connect=False
        )
        lines.watch(secured)
        secured.do_handshake()
        if self.pinned and (presented := fingerprint_of(secured)) != self.pinned:
            message = Message(
                "The server's certificate has the fingerprint %(presented)s, not the pinned one, "
                "so nothing was sent to it. If it was renewed, edit the source and pin the new "
                "one.",
                presented=presented,
            )
            raise RemoteError(message, at="source")
        return secured


def fingerprint_in(text: str) -> str:
    """Also as `openssl x509 -fingerprint -sha256` writes it."""
    return text.rpartition("=")[2].replace(":", "").replace(" ", "").lower()


def fingerprint_of(line: ssl.SSLSocket) -> str:
    return hashlib.sha256(line.getpeercert(binary_form=True) or b"").hexdigest()


class Control:
    """Not `ftplib.FTP`, which has no pipelining, no names as bytes and no TLS session reuse."""

    def __init__(self, address: Address, lines: Lines) -> None:
        self._address, self._lines = address, lines
        self._tls: Tls | None = None
        self._extended = True
        self._pipelining = address.options.get("pipelining") != "off"
        self.line = lines.to_server()
        self._reader = self.line.makefile("rb")

    def secure(self, tls: Tls) -> None:
        self._reader.close()
        self.line = tls.wrap(self.line, self._lines)
        self._tls, self._reader = tls, self.line.makefile("rb")

    def ask(self, command: bytes) -> Reply:
        self.send([command])
        return self.reply()

    def ask_all(self, commands: Sequence[bytes]) -> list[Reply]:
        """Many commands for each round trip."""
        longest = max(map(len, commands), default=0) + 2
        count = max(1, _BATCH_BYTES // longest) if self._pipelining else 1
        replies: list[Reply] = []
        waiting = iter(commands)
        while batch := list(islice(waiting, count)):
            self.send(batch)
            try:
                replies.extend(self.reply() for _ in batch)
            except TimeoutError as error:
                if len(batch) == 1:
                    raise
                message = Message(
                    "The server left some commands unanswered. If this happens again, set the "
                    "source's option pipelining to off."
                )
                raise Transient(message, at="source") from error
        return replies

    def send(self, commands: Sequence[bytes]) -> None:
        if any(b"\r" in one or b"\n" in one for one in commands):
            message = Message("FTP cannot send a name or password that has a line break.")
            raise RemoteError(message, at="source")
        self.line.sendall(b"\r\n".join(commands) + b"\r\n")

    def reply(self) -> Reply:
        lines = [self._next_line()]
        code = lines[0][:3]
        if not (code.isdigit() and len(code) == 3):
            raise NotFtp(shown(lines[0], "utf-8"))
        if lines[0][3:4] == b"-":
            while lines[-1][:4] not in (code, code + b" "):
                if len(lines) > _MOST_REPLY_LINES:
                    raise NotFtp(shown(lines[0], "utf-8"))
                lines.append(self._next_line())
        if code == b"421":
            raise ConnectionAbortedError(self.said(Reply(421, lines)))
        return Reply(int(code), lines)

    def said(self, reply: Reply) -> str:
        return shown(reply.lines[-1], self._address.options.get("encoding", "utf-8"))

    def open_data(self) -> socket.socket:
        """The address in the server's reply is not used: behind NAT it is wrong."""
        port = self._passive_port()
        try:
            return self._lines.beside(self.line, port)
        except OSError as error:
            message = Message(
                "%(problem)s. The login worked, so a firewall may be closing the server's ports "
                "for passive mode.",
                problem=unreachable(
                    replace(self._address, port=port), error.strerror or error
                ).message,
            )
            raise Transient(message, at="source") from error

    def secure_data(self, line: socket.socket) -> socket.socket:
        if self._tls and isinstance(self.line, ssl.SSLSocket):
            # vsftpd and FileZilla take the same session as proof of the same client.
            return self._tls.wrap(line, self._lines, self.line.session)
        return line

    def close(self) -> None:
        self._reader.close()
        self.line.close()

    def _next_line(self) -> bytes:
        line = self._reader.readline(_LONGEST_LINE)
        if len(line) == _LONGEST_LINE:
            raise NotFtp(shown(line, "utf-8"))
        if not line.endswith(b"\n"):
            raise EOFError
        return line.rstrip(b"\r\n")

    def _passive_port(self) -> int:
        reply = self.ask(b"EPSV" if self._extended else b"PASV")
        if self._extended and reply.code >= 500:
            self._extended = False
            return self._passive_port()
        text = reply.lines[-1].decode("latin-1")
        try:
            if self._extended:
                _, port = ftplib.parse229(text, ("",))
            else:
                _, port = ftplib.parse227(text)
        except (ftplib.Error, ValueError, IndexError):
            port = 0
        if not 0 < port < 65536:
            message = Message(
                "The server does not offer passive mode: %(reason)s", reason=self.said(reply)
            )
            raise (Transient if reply.code < 500 else RemoteError)(message, at="source")
        return int(port)
