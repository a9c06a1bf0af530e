"""What every format is read into: names, and blocks of rows in COPY's text format."""

from array import array
from bisect import bisect_left
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.transfer.rows import CHUNK_BYTES, NULL, text_rows

MOST_COLUMNS = 16_384
MOST_ROW_BYTES = 16 * 1024 * 1024

# The line on which a row begins, and its escaped cells.
Record = tuple[int, list[bytes]]


@dataclass(frozen=True)
class Fault:
    """A row whose cells cannot be matched with the header's."""

    line: int
    cells: Sequence[bytes]
    reason: Message


@dataclass(frozen=True)
class Block:
    """Each row of `data` has a value for each name. `rows.STRAY` marks a cell's error."""

    data: bytes
    lines: Sequence[int]
    faults: Sequence[Fault] = ()

    def __len__(self) -> int:
        return len(self.lines) + len(self.faults)

    def first(self, count: int) -> "Block":
        if count >= len(self):
            return self
        end = sorted([*self.lines, *(fault.line for fault in self.faults)])[count]
        rows = bisect_left(self.lines, end)
        faults = [fault for fault in self.faults if fault.line < end]
        return Block(b"".join(text_rows(self.data)[:rows]), self.lines[:rows], faults)


@dataclass
class Table:
    """An open file. `notes` say what was decided about it; `blocks` may add to them."""

    format: str
    names: Sequence[str]
    blocks: Iterator[Block]
    notes: list[Message] = field(default_factory=list)
    separator: str = ""
    header_row: int = 0
    sheets: Sequence[str] = ()
    sheet: str = ""
    # The spaces around every value are padding.
    padded: bool = False
    # Warehouse types by name, where the file declares them.
    types: Mapping[str, str] = field(default_factory=dict)
    # Fields that the file has besides `names`. `blocks` may add to them.
    unread: Collection[str] = ()


@dataclass(frozen=True)
class Width:
    """With `fill`, a row that ends early gets NULLs. A row may end in `spare` empty cells: one
    more than the other rows have may be a separator in a value, which shifts those after it."""

    cells: int
    fill: bool = False
    spare: int = 0


def escaped(value: bytes) -> bytes:
    return (
        value.replace(b"\\", b"\\\\")
        .replace(b"\t", b"\\t")
        .replace(b"\n", b"\\n")
        .replace(b"\r", b"\\r")
    )


def extent(cells: Sequence[bytes]) -> int:
    """How many cells there are up to the last that is not blank."""
    count = len(cells)
    while count and is_blank(cells[count - 1]):
        count -= 1
    return count


def is_blank(cell: bytes) -> bool:
    return cell == NULL or not cell.strip()


def blocks_of(records: Iterable[Record | Fault], allowed: Width) -> Iterator[Block]:
    """Without the empty rows."""
    width = allowed.cells
    sizes = range(0 if allowed.fill else width, width + allowed.spare + 1)
    rows: list[bytes] = []
    faults: list[Fault] = []
    lines, size = array("q"), 0
    for record in records:
        if isinstance(record, Fault):
            faults.append(record)
            size += sum(map(len, record.cells)) + 100
        else:
            line, cells = record
            used = extent(cells)
            if used > width or (used and len(cells) not in sizes):
                faults.append(Fault(line, cells, _ragged(len(cells), width)))
                size += sum(map(len, cells)) + 100
            elif used:
                rows.append(b"\t".join(cells[:width] + [NULL] * (width - len(cells))) + b"\n")
                lines.append(line)
                size += len(rows[-1])
        if size >= CHUNK_BYTES:
            yield Block(b"".join(rows), lines, faults)
            rows, faults, lines, size = [], [], array("q"), 0
    if size:
        yield Block(b"".join(rows), lines, faults)


def without_last(blocks: Iterable[Block], count: int) -> Iterator[Block]:
    held: deque[Block] = deque()
    spare = -count
    for block in blocks:
        held.append(block)
        spare += len(block)
        while held and len(held[0]) <= spare:
            spare -= len(held[0])
            yield held.popleft()
    if spare > 0:
        yield held[0].first(spare)


def too_wide() -> Refused:
    return Refused(Message("A row has more than %(limit)s cells.", limit=MOST_COLUMNS))


def too_long(line: int) -> Refused:
    message = Message("This line is longer than %(size)s MB.", size=MOST_ROW_BYTES >> 20)
    return Refused(message, line=line)


def no_rows() -> Refused:
    return Refused(Message("The file is empty."))


def _ragged(cells: int, width: int) -> Message:
    if cells > width:
        return Message(
            "The row has %(cells)s cells and the header %(width)s. A value that holds the "
            "separator needs quotes. Otherwise check separator and header_row.",
            cells=cells,
            width=width,
        )
    return Message(
        "The row has only %(cells)s of %(width)s cells. Set fill_short_rows to load NULL for the "
        "rest, or footer_rows to leave out a file's last rows.",
        cells=cells,
        width=width,
    )
