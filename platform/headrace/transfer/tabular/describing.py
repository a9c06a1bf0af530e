"""A file's fields, with the types that its first rows suggest."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import IO

from headrace.core.cancellation import Cancellation
from headrace.core.messages import Message
from headrace.transfer.connectors.base import PREVIEW_CHARACTERS
from headrace.transfer.fitting import Unfit
from headrace.transfer.rows import NULL, STRAY, Origin, shown, text_rows, unescape
from headrace.transfer.shapes import Field, TableShape
from headrace.transfer.tabular import spellings
from headrace.transfer.tabular.headers import matched
from headrace.transfer.tabular.opening import naming, open_table, settled
from headrace.transfer.tabular.options import FileOptions
from headrace.transfer.tabular.tables import Table, escaped

SAMPLE_ROWS = 1000
_SAMPLE_BYTES = 4 * 1024 * 1024
_FAULTS_SHOWN = 3
# Text cannot be mapped to these, so such a field keeps its own type.
_NOT_FROM_TEXT = ("bytea", "interval")
# Zeros in front, a plus, or more digits than any count has: a code or a telephone number.
_CODE = re.compile(r"0\d+|\+\d+|\d{16,}|\d+(?: \d+)+|\(\d+\)|\d+-|\d+[eE]\d+|[-+]?[a-zA-Z]+")
_LIKELY_DAY = re.compile(r"(?:19|20)\d{6}(?:\d{6})?")
_WORDS = {"true", "false", "yes", "no", "是", "否"}
_OFFSET = re.compile(r" .*[-+Z]")


@dataclass(frozen=True)
class Description:
    """A field's `warehouse_type` is a proposal. `rows` are as written, and begin on `lines`."""

    name: str
    format: str
    fields: tuple[Field, ...]
    rows: list[list[str | None]]
    lines: list[int]
    more: bool
    separator: str
    header_row: int
    sheets: tuple[str, ...]
    sheet: str
    notes: tuple[Message, ...]

    def shape(self, wanted: Iterable[str] = ()) -> TableShape:
        """For pairing. A field takes the wanted name that it answers to, and counts as text,
        because each value is checked against its column whatever the first rows held."""
        names = [field.name for field in self.fields]
        renamed = {at: name for name, at in matched(wanted, names).items()}
        fields = tuple(
            replace(
                field,
                name=renamed.get(at, field.name),
                warehouse_type=field.type if field.type in _NOT_FROM_TEXT else "text",
            )
            for at, field in enumerate(self.fields)
        )
        return TableShape(self.name, "", fields, (), None, sampled=True)


def describe(
    stream: IO[bytes],
    name: str,
    options: FileOptions,
    rows: int = 100,
    cancellation: Cancellation | None = None,
) -> Description:
    with naming(name):
        table = open_table(stream, name, options, (), cancellation or Cancellation())
        sample, lines, faults = _sample(table, name, max(rows + 1, SAMPLE_ROWS))
    options = settled(options, table)
    null = escaped(options.null_text.encode()) or NULL
    sample = [
        [NULL if cell.removeprefix(STRAY).strip() == null else cell for cell in row]
        for row in sample
    ]
    notes = [*table.notes, *faults[:_FAULTS_SHOWN]]
    fields = []
    for at, field in enumerate(table.names):
        if not (kind := table.types.get(field, "")):
            cells = dict.fromkeys(row[at] for row in sample)
            texts = (unescape(one).decode() for one in cells if one != NULL and one[:2] != STRAY)
            values = [text.translate(spellings.NARROW) for text in map(str.strip, texts) if text]
            kind, doubt = _proposed(values, options)
            if doubt:
                notes.append(Message("Field %(name)s: %(reason)s", name=field, reason=doubt))
        fields.append(Field(field, kind, kind))
    grid = [
        [None if cell == NULL else shown(unescape(cell), PREVIEW_CHARACTERS) for cell in row]
        for row in sample[:rows]
    ]
    return Description(
        name,
        table.format,
        tuple(fields),
        grid,
        lines[:rows],
        len(sample) > rows,
        table.separator,
        table.header_row,
        tuple(table.sheets),
        table.sheet,
        tuple(notes),
    )


def _sample(
    table: Table, name: str, count: int
) -> tuple[list[list[bytes]], list[int], list[Message]]:
    rows: list[list[bytes]] = []
    lines: list[int] = []
    faults: list[Message] = []
    size = 0
    for block in table.blocks:
        block = block.first(count - len(rows) - len(faults))
        rows += (row[:-1].split(b"\t") for row in text_rows(block.data))
        lines += block.lines
        faults += (Origin(name, ()).located(one.line, one.reason) for one in block.faults)
        size += len(block.data)
        if len(rows) + len(faults) >= count or size > _SAMPLE_BYTES:
            break
    return rows, lines, faults


def _proposed(values: Sequence[str], options: FileOptions) -> tuple[str, Message | None]:
    """The type, and what must be set before the values can be loaded as that."""
    if not values:
        return "text", None
    if {value.lower() for value in values} <= _WORDS:
        return "boolean", None
    numbers = _read(values, spellings.whole_number, options)
    is_day = options.date_format or all(map(_LIKELY_DAY.fullmatch, values))
    moments = _read(values, spellings.moment, options) if is_day or not numbers else None
    # Any small number could be one of Excel's days.
    if moments and not (
        moments[1] and any(_read([one], spellings.number, options) for one in values)
    ):
        read, doubt = moments
        if any(map(_OFFSET.search, read)):
            return "timestamp with time zone", doubt
        timed = any(one[10:].strip(" 0:.") for one in read) or any(":" in one for one in values)
        return "timestamp without time zone" if timed else "date", doubt
    if numbers and not any(map(_CODE.fullmatch, values)):
        read, doubt = numbers
        whole = not doubt and all(re.fullmatch(r"-?\d{1,18}", one) for one in read)
        return "bigint" if whole else "numeric", doubt
    if all(re.fullmatch(r"([01]?\d|2[0-3])(:[0-5]\d){1,2}(\.\d{1,6})?", one) for one in values):
        return "time without time zone", None
    return "text", None


def _read(
    values: Sequence[str], spelling: Callable[[str, FileOptions], str], options: FileOptions
) -> tuple[list[str], Message | None] | None:
    read, doubt = [], None
    for value in values:
        try:
            read.append(spelling(value, options))
        except spellings.Unsettled as unsettled:
            doubt = doubt or unsettled.reason
        except Unfit:
            return None
    return read, doubt
