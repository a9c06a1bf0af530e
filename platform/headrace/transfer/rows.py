"""Rows in transit, in the formats of PostgreSQL's COPY."""

import re
import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from headrace.core.messages import Message

CHUNK_BYTES = 512 * 1024
NULL = b"\\N"
# Goes before a value that has another type than its loose field. No escaped value begins so.
STRAY = b"\\?"
BINARY_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
BINARY_TRAILER = b"\xff\xff"

_ESCAPES = {b"\\": b"\\\\", b"\t": b"\\t", b"\n": b"\\n", b"\r": b"\\r"}
_UNESCAPED = {b"b": b"\b", b"f": b"\f", b"n": b"\n", b"r": b"\r", b"t": b"\t", b"v": b"\v"}
_UNESCAPED[STRAY[1:]] = b""
_ESCAPED = re.compile(rb"\\(.)", re.DOTALL)
_LENGTH = struct.Struct("!i")


@dataclass(frozen=True)
class Refusal:
    """A row of a file that its reader has found bad. `row` is a line of text, as in a chunk."""

    line: int
    row: bytes
    column: str | None
    reason: Message


@dataclass(frozen=True)
class Origin:
    """The file that a chunk is from, the line of each row, and the bad rows among them.

    Its reader has fitted every value to its column, so that only NUL is left to screen for.
    """

    file: str
    lines: Sequence[int]
    refused: Sequence[Refusal] = ()

    def located(self, line: int, reason: Message) -> Message:
        return Message(
            "%(file)s, line %(line)s: %(reason)s", file=self.file, line=line, reason=reason
        )


@dataclass(frozen=True)
class Chunk:
    """Whole rows: lines of UTF-8 text, or binary tuples without the file's header and trailer."""

    data: bytes
    rows: int
    origin: Origin | None = None

    @classmethod
    def of(cls, rows: Sequence[bytes]) -> "Chunk":
        return cls(b"".join(rows), len(rows))


def text_rows(data: bytes) -> list[bytes]:
    # A carriage return, at which this would split too, is always escaped.
    return data.splitlines(keepends=True)


def text_values(row: bytes) -> list[bytes | None]:
    return [None if value == NULL else unescape(value) for value in row[:-1].split(b"\t")]


def unescape(value: bytes) -> bytes:
    return _ESCAPED.sub(lambda found: _UNESCAPED.get(found[1], found[1]), value)


def binary_rows(data: bytes) -> Iterator[bytes]:
    start, length_at = 0, _LENGTH.unpack_from
    while start < len(data):
        end = start + 2
        for _ in range(int.from_bytes(data[start:end])):
            (length,) = length_at(data, end)
            end += 4 + length if length > 0 else 4
        yield data[start:end]
        start = end


def binary_values(row: bytes) -> list[bytes | None]:
    values, start = [], 2
    while start < len(row):
        (length,) = _LENGTH.unpack_from(row, start)
        start += _LENGTH.size
        values.append(None if length < 0 else row[start : start + length])
        start += max(length, 0)
    return values


def shown(value: bytes | None, limit: int) -> str | None:
    """A value as text that can be stored and displayed, cut after `limit` characters."""
    if value is None:
        return None
    text = value[: 4 * (limit + 1)].decode(errors="backslashreplace").replace("\0", "\\0")
    return text if len(text) <= limit else text[:limit] + "…"


def encode(
    rows: Sequence[Sequence[bytes | None]], rewrites: Mapping[int, Callable[[bytes], bytes]]
) -> bytes:
    """Rows of raw values as lines of text. `rewrites` gives some columns another form first."""
    columns: list[Sequence[Any]] = list(zip(*rows, strict=True))
    for index, rewrite in rewrites.items():
        columns[index] = [None if value is None else rewrite(value) for value in columns[index]]
    return b"\n".join([*map(b"\t".join, zip(*map(_escaped, columns), strict=True)), b""])


def _escaped(column: Sequence[Any]) -> Sequence[Any]:
    # Joining finds NULLs, and one search of the whole finds specials, far faster than a loop.
    try:
        whole, has_null = b"".join(column), False
    except TypeError:
        whole, has_null = b"".join(filter(None, column)), True
    for special, escape in _ESCAPES.items():
        if special in whole:
            column = [value and value.replace(special, escape) for value in column]
    return [NULL if value is None else value for value in column] if has_null else column
