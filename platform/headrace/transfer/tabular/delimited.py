"""CSV and its kin: the separator, the header, and then the rows."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from statistics import median_high

from headrace.core.errors import Refused
from headrace.transfer.tabular.headers import HEAD_ROWS, find_header, several
from headrace.transfer.tabular.options import FileOptions
from headrace.transfer.tabular.splitting import Splitter
from headrace.transfer.tabular.tables import (
    MOST_ROW_BYTES,
    Block,
    Fault,
    Record,
    Table,
    Width,
    blocks_of,
    extent,
)
from headrace.transfer.tabular.text import line_breaks, not_in

_SEPARATORS = ("\t", ";", "|", ",")
_DECLARED = re.compile(rb'"?sep=([^\w"\'\\\r\n\x80-\xff])"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)
_HEAD_BYTES = 2 * MOST_ROW_BYTES
_LINES = re.compile(rb"[^\r\n]*+(?:\r\n?|\n)")


def open_delimited(pieces: Iterator[bytes], options: FileOptions, wanted: Sequence[str]) -> Table:
    count = (options.header_row or 0) + HEAD_ROWS
    head, lines = b"", 0
    for piece in pieces:
        head, lines = head + piece, lines + line_breaks(piece)
        if lines > count or len(head) > _HEAD_BYTES:
            break
    # UTF-16 without its mark passes for UTF-8 with a NUL after every letter.
    if head[:100].count(b"\0") > len(head[:100]) / 4:
        raise not_in(options.encoding, 1)
    first, separator = 1, options.separator
    if declared := _DECLARED.match(head):
        first, head = 2, head[declared.end() :]
        separator = separator or declared[1].decode()
    separator = separator or _separator(head, options)
    splitter = Splitter(separator, options.quote, first)
    records = _head(splitter, head, count)
    if splitter.rest and not records:
        raise splitter.runaway()
    header = find_header(records, options.header_row, wanted)

    splitter = Splitter(separator, options.quote, first)
    padded = False
    if header.line:
        cells = dict(records)[header.line][1 : len(header.names)]
        padded = bool(cells) and all(cell.startswith(b" ") for cell in cells)
        head = _after(header.line, splitter, head)
    sizes = [len(cells) for line, cells in records if line >= header.line and extent(cells)]
    spare = max(sizes[0], median_high(sizes), len(header.names)) - len(header.names)
    allowed = Width(len(header.names), options.fill_short_rows, spare)
    blocks = _blocks(splitter, chain([head], pieces), allowed)
    return Table("csv", header.names, blocks, header.notes, separator, header.line, padded=padded)


def _head(splitter: Splitter, head: bytes, count: int) -> list[Record]:
    """The first rows. What is wrong further down is reported when the rows are read."""
    records: list[Record] = []
    try:
        for record in islice(splitter.records(head), count):
            if not isinstance(record, Fault):
                records.append(record)
    except Refused:
        if not records:
            raise
    return records


def _after(line: int, splitter: Splitter, head: bytes) -> bytes:
    """What follows the row on that line. The splitter is left ready for it."""
    first = splitter.line
    for _ in splitter.records(head):
        if splitter.line > line:
            break
    splitter.rest, end = b"", 0
    for found in islice(_LINES.finditer(head), splitter.line - first):
        end = found.end()
    return head[end:]


def _separator(head: bytes, options: FileOptions) -> str:
    """The one that gives the most rows the same number of cells."""
    scores = {",": (0, 0)}
    skipped = max((options.header_row or 0) - 1, 0)
    for separator in (one for one in _SEPARATORS if one.encode() in head):
        with suppress(Refused):
            records = _head(Splitter(separator, options.quote), head, skipped + HEAD_ROWS)
            widths = [len(cells) for line, cells in records if line > skipped and extent(cells)]
            for width, rows in Counter(several(widths)).most_common(1):
                scores[separator] = (rows, width)
    return max(scores, key=scores.__getitem__)


def _blocks(splitter: Splitter, pieces: Iterator[bytes], allowed: Width) -> Iterator[Block]:
    for piece in filter(None, pieces):
        yield from splitter.blocks(piece, allowed)
        if len(splitter.rest) > MOST_ROW_BYTES:
            raise splitter.runaway()
    if splitter.rest:
        # Counting quotes in pairs may have held back rows with a quote inside a plain cell.
        yield from blocks_of(splitter.records(splitter.rest), allowed)
    if splitter.rest:
        raise splitter.runaway()
