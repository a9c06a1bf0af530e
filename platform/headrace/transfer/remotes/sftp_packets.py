"""The packets of SFTP version 3.

paramiko's own client fails a whole listing on one name that is not UTF-8, waits for each `stat`,
and keeps all that it has read ahead in memory.
"""

import stat
import struct
from datetime import UTC, datetime

from paramiko import Channel, SSHException
from paramiko import sftp as codes

from headrace.transfer.remotes.entries import Listed, Type, shown

_LARGEST_PACKET = 4 << 20
_SIZE, _OWNERS, _MODE, _TIMES, _EXTENDED = 1, 2, 4, 8, 0x80000000
_TYPES = {stat.S_IFREG: Type.FILE, stat.S_IFDIR: Type.DIRECTORY, stat.S_IFLNK: Type.LINK}


class NotSftp(ConnectionError):
    def __init__(self) -> None:
        super().__init__("not an SFTP packet")


def text(value: bytes) -> bytes:
    return len(value).to_bytes(4) + value


class Packet:
    def __init__(self, data: bytes) -> None:
        self._data, self._place, self.size = memoryview(data), 0, len(data)
        self.kind = self.number(1)

    def number(self, length: int = 4) -> int:
        return int.from_bytes(self._take(length))

    def text(self) -> memoryview:
        return self._take(self.number())

    def status(self) -> tuple[int, str]:
        if self.kind != codes.CMD_STATUS:
            raise NotSftp
        code = self.number()
        return code, shown(bytes(self.text()), "utf-8") if self._place < self.size else str(code)

    def attributes(self, name: bytes) -> Listed:
        flags = self.number()
        # Without a type it counts as a link, which is looked up.
        found = Listed(name, Type.LINK, self.number(8) if flags & _SIZE else None)
        if flags & _OWNERS:
            self._take(8)
        if flags & _MODE and (kind := stat.S_IFMT(self.number() & 0xFFFF)):
            found.type = _TYPES.get(kind, Type.SPECIAL)
        if flags & _TIMES:
            self._take(4)
            found.modified = datetime.fromtimestamp(self.number(), UTC)
        for _ in range(2 * self.number() if flags & _EXTENDED else 0):
            self.text()
        return found

    def _take(self, length: int) -> memoryview:
        start, self._place = self._place, self._place + length
        if self._place > self.size:
            raise NotSftp
        return self._data[start : self._place]


class Requests:
    """Requests are gathered until a reply is wanted. Replies may come in any order."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._unsent = [struct.pack(">IBI", 5, codes.CMD_INIT, 3)]
        self._last = 0
        self._wanted: dict[int, Packet | None] = {}
        self.offer = self._next_packet()

    def send(self, kind: int, body: bytes) -> int:
        self._last = (self._last + 1) % (1 << 32)
        self._unsent.append(struct.pack(">IBI", len(body) + 5, kind, self._last) + body)
        self._wanted[self._last] = None
        return self._last

    def forget(self, *numbers: int) -> None:
        for number in numbers:
            del self._wanted[number]

    def reply_to(self, number: int) -> Packet:
        while (reply := self._wanted[number]) is None:
            packet = Packet(self._next_packet())
            if (answered := packet.number()) in self._wanted:
                self._wanted[answered] = packet
        del self._wanted[number]
        return reply

    def _next_packet(self) -> bytes:
        if self._unsent:
            unsent, self._unsent = b"".join(self._unsent), []
            try:
                self._channel.sendall(unsent)
            except SSHException as error:
                raise ConnectionError(str(error)) from None
        length = int.from_bytes(self._exactly(4))
        if length > _LARGEST_PACKET:  # often the start of a greeting that a login script prints
            raise NotSftp
        return self._exactly(length)

    def _exactly(self, length: int) -> bytes:
        pieces = []
        while length:
            if not (piece := self._channel.recv(length)):
                raise EOFError
            pieces.append(piece)
            length -= len(piece)
        return b"".join(pieces)
