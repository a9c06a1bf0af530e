"""A stream's text, in pieces of whole lines."""

import codecs
import zlib
from collections.abc import Iterator
from gzip import BadGzipFile, GzipFile
from typing import IO

from headrace.core.cancellation import Cancellation
from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.transfer.tabular.tables import MOST_ROW_BYTES, too_long

GZIP = b"\x1f\x8b"
# Small enough for the several passes over a piece to stay in the processor's cache.
PIECE_BYTES = 256 * 1024
# Anything may unpack to `FREE_BYTES`, and beyond that to `MOST_RATIO` times its size.
FREE_BYTES = 64 * 1024 * 1024
MOST_RATIO = 200


def raw_pieces(stream: IO[bytes], cancellation: Cancellation) -> Iterator[bytes]:
    packed = stream.read(len(GZIP)) == GZIP
    stream.seek(0)
    source = GzipFile(fileobj=stream, mode="rb") if packed else stream
    size = 0
    try:
        while piece := source.read(PIECE_BYTES):
            cancellation.check()
            size += len(piece)
            if packed:
                check_ratio(size, stream.tell())
            yield piece
    except (BadGzipFile, EOFError, zlib.error) as error:
        raise damaged(error) from None


def pieces(stream: IO[bytes], encoding: str, cancellation: Cancellation) -> Iterator[bytes]:
    """As UTF-8 without a byte order mark. Each ends with a line break, and never inside CRLF."""
    rest, line = b"", 1
    try:
        for number, piece in enumerate(_recoded(raw_pieces(stream, cancellation), encoding)):
            data = rest + (piece if number else piece.removeprefix(codecs.BOM_UTF8))
            end = data.rfind(b"\n") + 1
            end = data.rfind(b"\r", end, -1) + 1 or end
            whole, rest = data[:end], data[end:]
            if whole:
                yield whole
                line += line_breaks(whole)
            if len(rest) > MOST_ROW_BYTES:
                raise too_long(line)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += line_breaks(rest + error.object[: error.start])
        raise not_in(encoding, line) from None
    if rest:
        yield rest + b"\n"


def line_breaks(data: bytes) -> int:
    count = data.count(b"\n")
    return count + data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else count


def not_in(encoding: str, line: int) -> Refused:
    message = Message(
        "This is not %(encoding)s text. Set encoding to the one the file was saved in: Chinese "
        'Excel saves CSV as gb18030, and "Unicode text" as utf-16.',
        encoding=encoding,
    )
    return Refused(message, at="encoding", line=line)


def damaged(error: Exception) -> Refused:
    return Refused(
        Message("The file is damaged or incomplete: %(reason)s", reason=str(error)[:300])
    )


def check_ratio(unpacked: int, packed: int) -> None:
    if unpacked > max(FREE_BYTES, MOST_RATIO * packed):
        raise Refused(
            Message("The file unpacks to more than %(ratio)s times its size.", ratio=MOST_RATIO)
        )


def _recoded(raw: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    for number, piece in enumerate(raw):
        # Other encodings would take the mark for letters, and garble the first name.
        if not number and encoding != "utf-8" and piece.startswith(codecs.BOM_UTF8):
            raise not_in(encoding, 1)
        text = decoder.decode(piece)
        yield piece if encoding == "utf-8" else text.encode()
    decoder.decode(b"", final=True)
