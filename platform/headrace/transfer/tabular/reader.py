"""Files as chunks for a load. A block of clean rows passes whole, after one match."""

from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import IO
from zoneinfo import ZoneInfo

from headrace.core.cancellation import Cancellation
from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.transfer.rows import NULL, Chunk, Origin, Refusal
from headrace.transfer.shapes import Pair
from headrace.transfer.tabular.columns import Column, Rows
from headrace.transfer.tabular.headers import matched
from headrace.transfer.tabular.opening import (
    about,
    naming,
    open_table,
    settled,
    totals_in,
    what_to_check,
)
from headrace.transfer.tabular.options import FileOptions
from headrace.transfer.tabular.tables import Block, Table, escaped

_MOST_NOTES = 20
_NAMES_SHOWN = 30


class Reader:
    """Reads the files of one load. `limit` counts the rows of them all.

    A file with a field for one of the `unfilled` columns is refused: its values would be lost.
    """

    def __init__(
        self,
        pairs: Sequence[Pair],
        options: FileOptions,
        time_zone: str,
        cancellation: Cancellation,
        warn: Callable[[Message], None],
        limit: int | None = None,
        unfilled: Sequence[str] = (),
    ) -> None:
        self.read = 0
        self._pairs, self._options, self._zone = pairs, options, ZoneInfo(time_zone)
        self._cancellation, self._warn, self._limit = cancellation, warn, limit
        self._unfilled = unfilled
        self._noted: set[str] = set()

    @property
    def done(self) -> bool:
        return self._limit is not None and self.read >= self._limit

    def chunks(
        self, stream: IO[bytes], name: str, constants: Mapping[str, str] | None = None
    ) -> Iterator[Chunk]:
        """`constants` gives the fields that are not in the file, such as its name."""
        if self.done:
            return
        fields = list(dict.fromkeys(pair.field.name for pair in self._pairs))
        given = {field: text for field, text in (constants or {}).items() if field in fields}
        wanted = [field for field in fields if field not in given]
        others = {pair.field.name for pair in self._pairs if pair.type not in ("json", "jsonb")}
        kept_json = set(wanted) - others
        with naming(name):
            table = open_table(stream, name, self._options, wanted, self._cancellation, kept_json)
            self._note(name, table)
            places = _places(wanted, table)
            places |= {field: at for at, field in enumerate(given, len(table.names))}
            options = settled(self._options, table)
            layout = _Layout(
                self._pairs,
                [places[pair.field.name] for pair in self._pairs],
                [Column(pair.type, options, self._zone) for pair in self._pairs],
                len(table.names),
                [escaped(text.encode()) for text in given.values()],
            )
            checked = None
            for block in table.blocks:
                self._cancellation.check()
                if self._unfilled and checked != len(table.unread):
                    checked = len(table.unread)
                    self._refuse_to_lose(wanted, table)
                if self._limit is not None:
                    block = block.first(self._limit - self.read)
                self.read += len(block)
                self._note(name, table)
                yield layout.chunk(block, name)
                if self.done:
                    return
            self._note(name, table)

    def _refuse_to_lose(self, wanted: Sequence[str], table: Table) -> None:
        found = matched([*wanted, *self._unfilled], [*table.names, *table.unread])
        if lost := [column for column in self._unfilled if column in found]:
            message = Message(
                "It has fields for the columns %(names)s, which the first rows of this run lack. "
                "Give a mapping, or load the files in separate runs.",
                names=", ".join(lost),
            )
            raise Refused(message)

    def _note(self, name: str, table: Table) -> None:
        """What is true of a thousand files alike is said once."""
        for note in table.notes:
            if str(note) not in self._noted and len(self._noted) < _MOST_NOTES:
                self._noted.add(str(note))
                self._warn(about(name, note))


class _Layout:
    """`places` says where each pair's value is among a file's cells, followed by the constants."""

    def __init__(
        self,
        pairs: Sequence[Pair],
        places: list[int],
        columns: list[Column],
        width: int,
        constants: list[bytes],
    ) -> None:
        self._pairs, self._places, self._columns = pairs, places, columns
        self._width, self._constants = width, constants
        self._in_order = places == list(range(width + len(constants)))
        by_place = dict(zip(places, columns, strict=True))
        self._has_twins = len(by_place) < len(places)
        self._rows = Rows([by_place.get(place) for place in range(width + len(constants))])

    def chunk(self, block: Block, file: str) -> Chunk:
        data, lines = block.data, block.lines
        if self._constants:
            data = data.replace(b"\n", b"\t".join([b"", *self._constants]) + b"\n")
        refused = []
        for fault in block.faults:
            cells = [*fault.cells, *[NULL] * self._width][: self._width] + self._constants
            row = b"\t".join(cells[place] for place in self._places) + b"\n"
            refused.append(Refusal(fault.line, row, None, fault.reason))
        if lines and (self._has_twins or not self._rows.are_clean(data, len(lines))):
            data, lines = self._by_column(data, lines, refused)
        elif lines and not self._in_order:
            data = b"\n".join([*map(b"\t".join, zip(*self._chosen(data), strict=True)), b""])
        refused.sort(key=lambda refusal: refusal.line)
        # The advice for a word among numbers, null_text, would have the totals loaded.
        if refused and (totals := totals_in(block)) and refused[-1].line == block.lines[-1]:
            refused[-1] = replace(refused[-1], reason=totals)
        return Chunk(data, len(lines), Origin(file, lines, refused))

    def _chosen(self, data: bytes) -> list[list[bytes]]:
        cells = data[:-1].replace(b"\n", b"\t").split(b"\t")
        return [cells[place :: self._width + len(self._constants)] for place in self._places]

    def _by_column(
        self, data: bytes, lines: Sequence[int], refused: list[Refusal]
    ) -> tuple[bytes, Sequence[int]]:
        given = self._chosen(data)
        fitted = []
        bad: dict[int, tuple[str, Message]] = {}
        for pair, column, values in zip(self._pairs, self._columns, given, strict=True):
            loaded, reasons = column.fitted(values)
            fitted.append(loaded)
            for index, reason in reasons.items():
                bad.setdefault(index, (pair.column, reason))
        rows: Iterator[bytes] = map(b"\t".join, zip(*fitted, strict=True))
        if bad:
            for index, blame in bad.items():
                row = b"\t".join(values[index] for values in given) + b"\n"
                refused.append(Refusal(lines[index], row, *blame))
            good = [index not in bad for index in range(len(lines))]
            rows, lines = compress(rows, good), array("q", compress(lines, good))
        return b"\n".join([*rows, b""]), lines


def _places(wanted: Sequence[str], table: Table) -> dict[str, int]:
    places = matched(wanted, table.names)
    if missing := [field for field in wanted if field not in places]:
        shown = [name[:60] for name in table.names[:_NAMES_SHOWN]]
        message = Message(
            "These fields are missing: %(missing)s. The file has: %(names)s. %(advice)s",
            advice=what_to_check(table.format, table.sheet, table.sheets),
            missing=", ".join(missing),
            names=", ".join(shown + ["…"] * (len(table.names) > _NAMES_SHOWN)),
        )
        raise Refused(message)
    return places
