"""What a script prints, on its way to the log: the head at once, the tail at the end."""

import re
from collections import deque
from typing import Self

from headrace.core.messages import Message
from jobs.context import Reporter

HEAD_LINES = 5000
HEAD_BYTES = 1 << 20
TAIL_LINES = 1000
TAIL_BYTES = 1 << 18
# The log shortens a line far below this, and masks it first, so no cut of ours splits a secret.
_LINE_BYTES = 1 << 17
_LAST_LINES = 40
# Errors name the script by its passing place, which tells its author nothing.
_FOLDER = re.compile(
    r'^( *File ")?/\S*/headrace(?:-script-\w+/node|\.[\w.-]+)/'
    r'(?=script\.sh:|script\.py"|\w+\.java:)'
)


class Transcript:
    """Its memory does not grow with the output."""

    def __init__(self, report: Reporter) -> None:
        self.last_lines: deque[str] = deque(maxlen=_LAST_LINES)
        self._report = report
        self._open_line = b""
        self._lines = 0
        self._bytes = 0
        self._tail: bytearray | None = None
        self._dropped = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._tail is None:
            self._log_all([self._open_line] if self._open_line else [])
            return
        self._trim(self._tail)
        lines = bytes(self._tail).removesuffix(b"\n").split(b"\n")
        # After a cut, the first line is only the end of one.
        first = max(len(lines) - TAIL_LINES, 1 if self._dropped else 0)
        if dropped := self._dropped + sum(len(line) + 1 for line in lines[:first]):
            message = Message("%(size)s bytes of output are left out here.", size=f"{dropped:,}")
            self._report.log(message, "warning")
        self._log_all(lines[first:])

    def write(self, chunk: bytes) -> None:
        while chunk and self._tail is None:
            if self._lines >= HEAD_LINES or self._bytes >= HEAD_BYTES:
                message = Message("The output is long. Its last lines follow when the script ends.")
                self._report.log(message, "warning")
                self._tail = bytearray()
                break
            part, ended, chunk = chunk.partition(b"\n")
            self._open_line += part[: _LINE_BYTES - len(self._open_line)]
            if ended:
                self._lines += 1
                self._bytes += len(self._open_line)
                self._log_all([self._open_line])
                self._open_line = b""
        if self._tail is not None:
            self._tail += chunk
            if len(self._tail) > 4 * TAIL_BYTES:
                self._trim(self._tail)

    def _trim(self, tail: bytearray) -> None:
        excess = max(len(tail) - TAIL_BYTES, 0)
        self._dropped += excess
        del tail[:excess]

    def _log_all(self, lines: list[bytes]) -> None:
        for line in lines:
            text = _FOLDER.sub(r"\1", line.removesuffix(b"\r").decode(errors="replace"))
            self._report.log(Message.verbatim(text))
            if text.strip():
                self.last_lines.append(text)
