"""SFTP: logging in over SSH, listing and reading."""

from collections import deque
from collections.abc import Generator, Sequence
from contextlib import ExitStack

from paramiko import SSHException
from paramiko import sftp as codes

from headrace.core.cancellation import Cancellation
from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.core.network import Denied
from headrace.transfer import ssh, ssh_keys
from headrace.transfer.connectors.base import CONNECT_SECONDS, Address
from headrace.transfer.remotes import errors
from headrace.transfer.remotes.base import ENCODINGS, Remote
from headrace.transfer.remotes.entries import MOST_ENTRIES, MOST_LISTING_BYTES, Listed
from headrace.transfer.remotes.errors import RemoteError, Transient
from headrace.transfer.remotes.lines import Lines
from headrace.transfer.remotes.sessions import Session
from headrace.transfer.remotes.sftp_packets import Packet, Requests, text

_READ_AHEAD = 4 << 20
_USUAL_BLOCK = 32 << 10  # every server takes this
_OPENSSH_BLOCK = 255 << 10
_AT_ONCE = 64
_LISTING_AHEAD = 4


class Sftp(Remote):
    """With a `private_key`, the address's password is its passphrase."""

    kind = "sftp"
    label = "SFTP"
    schemes = ("sftp",)
    default_port = 22
    needs = ("user",)
    options = {"encoding": ENCODINGS}

    def __init__(self, address: Address, host_key: str = "", private_key: str = "") -> None:
        super().__init__(address)
        self._host_key = host_key
        self._secrets = {"password": address.password}
        if private_key:
            self._secrets = {"private_key": private_key, "passphrase": address.password}

    def presented_key(self) -> str:
        lines = Lines(self.address, Cancellation(), CONNECT_SECONDS)
        with ssh.greeted(self.endpoint, lines.to_server, lines.cancellation) as transport:
            return ssh_keys.public_text(transport.get_remote_server_key())

    def log_in(self, lines: Lines) -> Session:
        try:
            with ExitStack() as stack:
                return self._session(lines, stack)
        except (Denied, RemoteError):
            raise
        except Refused as refusal:
            kind = Transient if isinstance(refusal, ssh.Unreachable) else RemoteError
            raise kind(refusal.message, at="source") from None

    def _session(self, lines: Lines, stack: ExitStack) -> Session:
        server, cancellation = self.endpoint, lines.cancellation
        transport = stack.enter_context(
            ssh.greeted(server, lines.to_server, cancellation, self._host_key)
        )
        presented = transport.get_remote_server_key()
        if ssh_keys.public_text(presented) != self._host_key:
            message = Message(
                "%(server)s presents the host key %(presented)s, not the pinned one, so nothing "
                "was sent to it. If the server was set up anew, edit the source and pin its new "
                "key.",
                server=server,
                presented=presented.fingerprint,
            )
            raise Refused(message)
        ssh.log_in(transport, server, self.address.user, self._secrets, cancellation)
        try:
            channel = transport.open_session(2 * _READ_AHEAD, 256 << 10, CONNECT_SECONDS)
            channel.settimeout(lines.patience)
            channel.invoke_subsystem("sftp")
        except SSHException:
            raise Refused(Message("%(server)s offers SSH, but not SFTP.", server=server)) from None
        version = f"SFTP · {transport.remote_version.split('-', 2)[-1]}"
        session = SftpSession(Requests(channel), self.encoding, version)
        session.closing = stack.pop_all()
        return session


class SftpSession(Session):
    def __init__(self, requests: Requests, encoding: str, version: str) -> None:
        super().__init__(encoding)
        self._requests, self.version = requests, version
        self.closing = ExitStack()
        self._block = _OPENSSH_BLOCK if b"limits@openssh.com" in requests.offer else _USUAL_BLOCK
        reply = requests.reply_to(requests.send(codes.CMD_REALPATH, text(b".")))
        named = reply.kind == codes.CMD_NAME and reply.number()
        self.home = bytes(reply.text()).decode(encoding, "replace") if named else "/"

    def listing(self, path: str) -> list[Listed]:
        requests, found, size = self._requests, [], 0
        handle = self._open(codes.CMD_OPENDIR, path)
        asked = deque(requests.send(codes.CMD_READDIR, handle) for _ in range(_LISTING_AHEAD))
        try:
            while (reply := requests.reply_to(asked.popleft())).kind == codes.CMD_NAME:
                asked.append(requests.send(codes.CMD_READDIR, handle))
                size += reply.size
                for _ in range(reply.number()):
                    name, _long_form = bytes(reply.text()), reply.text()
                    found.append(reply.attributes(name))
                if len(found) > MOST_ENTRIES or size > MOST_LISTING_BYTES:
                    raise errors.too_many_entries(path, MOST_ENTRIES)
            self._require_end(path, reply)
        finally:
            requests.forget(*asked, requests.send(codes.CMD_CLOSE, handle))
        return found

    def look_up(self, paths: Sequence[str]) -> list[Listed | RemoteError]:
        found: list[Listed | RemoteError] = []
        for start in range(0, len(paths), _AT_ONCE):
            batch = paths[start : start + _AT_ONCE]
            asked = [self._requests.send(codes.CMD_STAT, text(self.encoded(one))) for one in batch]
            found += map(self._looked_up, batch, map(self._requests.reply_to, asked))
        return found

    def read(self, path: str, size: int) -> Generator[memoryview, None, None]:
        requests = self._requests
        handle = self._open(codes.CMD_OPEN, path, codes.SFTP_FLAG_READ.to_bytes(4) + bytes(4))
        asked: deque[tuple[int, int]] = deque()
        received = ahead = 0
        try:
            while True:
                # The read at `size` goes with the others, and only proves that the file ends there.
                while ahead <= max(size, received) and len(asked) < self._depth:
                    length = min(self._block, size - ahead) if ahead < size else self._block
                    where = ahead.to_bytes(8) + length.to_bytes(4)
                    asked.append((requests.send(codes.CMD_READ, handle + where), length))
                    ahead += length
                number, length = asked.popleft()
                reply = requests.reply_to(number)
                if reply.kind != codes.CMD_DATA:
                    self._require_end(path, reply)
                    return
                if not (block := reply.text()):
                    return
                received += len(block)
                if len(block) != length:
                    # A server may give less than was asked for, which leaves a gap before the rest.
                    requests.forget(*(number for number, _ in asked))
                    asked.clear()
                    ahead = received
                    if len(block) >= _USUAL_BLOCK // 8:
                        self._block = min(self._block, len(block))
                yield block
        finally:
            closed = requests.send(codes.CMD_CLOSE, handle)
            requests.forget(*(number for number, _ in asked), closed)

    def close(self) -> None:
        self.closing.close()

    @property
    def _depth(self) -> int:
        return min(_AT_ONCE, _READ_AHEAD // self._block)

    def _open(self, kind: int, path: str, how: bytes = b"") -> bytes:
        reply = self._requests.reply_to(self._requests.send(kind, text(self.encoded(path)) + how))
        if reply.kind != codes.CMD_HANDLE:
            raise self._failure(path, *reply.status())
        return text(bytes(reply.text()))

    def _looked_up(self, path: str, reply: Packet) -> Listed | RemoteError:
        if reply.kind != codes.CMD_ATTRS:
            return self._failure(path, *reply.status())
        found = reply.attributes(b"")
        if not found.complete:
            message = Message("The server does not tell the size and time of %(path)s.", path=path)
            return RemoteError(message, at="path")
        return found

    def _require_end(self, path: str, reply: Packet) -> None:
        code, reason = reply.status()
        if code != codes.SFTP_EOF:
            raise self._failure(path, code, reason)

    def _failure(self, path: str, code: int, reason: str) -> RemoteError:
        if code == codes.SFTP_NO_SUCH_FILE:
            return errors.missing(path, reason)
        return RemoteError(errors.refusal(path, reason), at="path")
