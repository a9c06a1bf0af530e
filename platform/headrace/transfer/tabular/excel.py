"""Workbooks. Both libraries give a cell's error as such, and openpyxl streams its rows."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from io import StringIO
from itertools import chain, islice
from typing import IO, Any
from zipfile import ZipFile

from headrace.core.cancellation import Cancellation
from headrace.core.errors import HeadraceError, Refused
from headrace.core.messages import Message
from headrace.transfer.rows import NULL, STRAY
from headrace.transfer.tabular.headers import HEAD_ROWS, find_header, folded
from headrace.transfer.tabular.options import FileOptions
from headrace.transfer.tabular.tables import (
    MOST_ROW_BYTES,
    Record,
    Table,
    Width,
    blocks_of,
    escaped,
    extent,
    no_rows,
    too_long,
)
from headrace.transfer.tabular.text import check_ratio, damaged

ZIP, COMPOUND = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# For what has to be in memory: an .xls file, or all of an .xlsx but its sheets and pictures.
MOST_HELD_BYTES = 256 * 1024 * 1024
_LAST_ROW = 1_048_576
_EXACT_INTEGERS = 10**15
_DIGITS_BEFORE_NOISE = 13
_STREAMED = ("xl/worksheets/", "xl/media/", "xl/pivotCache/", "xl/calcChain")
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
# Built into East Asian Excel, such as 31 for 2026年3月1日. A workbook gives only their numbers.
_ASIAN_DATE_FORMATS = {*range(27, 37), *range(50, 59)}
_ESCAPED_CONTROL = re.compile(r"_x00([01][0-9A-F])_")

warnings.filterwarnings("ignore", module=r"openpyxl\.")  # about styles and the like that it drops


@dataclass(frozen=True)
class _Error:
    text: str


@dataclass(frozen=True)
class _Sheet:
    name: str
    visible: bool
    rows: Iterator[list[Any]]


def open_workbook(
    stream: IO[bytes], options: FileOptions, wanted: Sequence[str], cancellation: Cancellation
) -> Table:
    zipped = stream.read(len(ZIP)) == ZIP
    with _reading():
        sheets = _xlsx(stream) if zipped else _xls(stream)
    names = [sheet.name for sheet in sheets]
    if options.sheet:
        offered = [sheet for sheet in sheets if sheet.name == options.sheet] or [
            sheet for sheet in sheets if folded(sheet.name) == folded(options.sheet)
        ]
        if not offered:
            message = Message(
                "There is no sheet %(name)s. Set sheet to one of: %(names)s.",
                name=options.sheet,
                names=", ".join(names),
            )
            raise Refused(message, at="sheet")
    else:
        offered = [sheet for sheet in sheets if sheet.visible]
    for sheet in offered:
        records = _records(sheet, options.decimal_mark, cancellation)
        if head := _head(records, (options.header_row or 0) + HEAD_ROWS):
            break
    else:
        raise no_rows()
    width = max(len(cells) for _, cells in head)
    even = [(line, cells + [NULL] * (width - len(cells))) for line, cells in head]
    header = find_header(even, options.header_row, wanted)
    if len(offered) > 1:
        message = Message(
            "Only the sheet %(name)s is read. Set sheet to choose another.", name=sheet.name
        )
        header.notes.append(message)
    below = (record for record in chain(head, records) if record[0] > header.line)
    blocks = blocks_of(below, Width(len(header.names), fill=True))
    return Table("excel", header.names, blocks, header.notes, "", header.line, names, sheet.name)


@contextmanager
def _reading() -> Iterator[None]:
    # A damaged workbook makes these libraries raise almost anything.
    try:
        yield
    except HeadraceError:
        raise
    except Exception as error:
        raise damaged(error) from error


def _head(records: Iterator[Record], count: int) -> list[Record]:
    head, size = [], 0
    for record in islice(records, count):
        head.append(record)
        if (size := size + sum(map(len, record[1]))) > MOST_ROW_BYTES:
            break
    return head


def _records(sheet: _Sheet, mark: str, cancellation: Cancellation) -> Iterator[Record]:
    with _reading():
        for line, values in enumerate(sheet.rows, 1):
            cancellation.check()
            if not values:
                continue
            # Cells share their texts, so a small file can have a huge row.
            if sum(len(value) for value in values if isinstance(value, str)) > MOST_ROW_BYTES:
                raise too_long(line)
            cells = [NULL if value is None else _spelled(value, mark) for value in values]
            if used := extent(cells):
                yield line, cells[:used]


def _spelled(value: Any, mark: str) -> bytes:
    match value:
        case str():
            return escaped(value.encode()) or NULL
        case bool():
            return b"true" if value else b"false"
        case int() | float():
            return _number(value).replace(".", mark or ".").encode()
        case datetime():
            return (str(value) if value.time() != time() else str(value.date())).encode()
        case date() | time():
            return str(value).encode()
        case timedelta():
            hours, rest = divmod(abs(value), timedelta(hours=1))
            return f"{'-' if value < timedelta() else ''}{hours:02}{str(rest)[1:]}".encode()
    return STRAY + escaped(value.text.encode())


def _number(value: float) -> str:
    if abs(value) >= _EXACT_INTEGERS:
        # Excel keeps 15 digits. This spelling lets an integer column see that it dropped some.
        short = f"{value:.14E}"
        return short if Decimal(short) == Decimal(repr(value)) else repr(value).upper()
    # A sum that Excel shows as 0.3 is stored as 0.30000000000000004.
    shown = Decimal(f"{value:.15g}")
    noise = len(shown.as_tuple().digits) <= _DIGITS_BEFORE_NOISE or value == int(value)
    return f"{shown if noise else Decimal(repr(value)):f}"


def _padded(value: Any, number_format: str) -> Any:
    """A code such as 00123 is often a number that is formatted with zeros."""
    if len(number_format) > 1 and not number_format.strip("0") and 0 <= value == int(value):
        return f"{int(value):0{len(number_format)}}"
    return value


def _check_held(size: int) -> None:
    if size > MOST_HELD_BYTES:
        message = Message(
            "The workbook needs more than %(size)s MB to be opened. Save the sheet as CSV.",
            size=MOST_HELD_BYTES >> 20,
        )
        raise Refused(message)


def _has_password() -> Refused:
    return Refused(Message("The workbook has a password. Save it without one."))


def _xlsx(stream: IO[bytes]) -> list[_Sheet]:
    from openpyxl import load_workbook  # slow to import

    with ZipFile(stream) as archive:
        parts = {part.filename: part.file_size for part in archive.infolist()}
    if not any(re.fullmatch(r"xl/workbook\d*\.xml", name) for name in parts):
        raise Refused(
            Message("This is an archive, but no .xlsx workbook. Unpack it, or save it as .xlsx.")
        )
    check_ratio(sum(parts.values()), stream.seek(0, 2))
    _check_held(sum(size for name, size in parts.items() if not name.startswith(_STREAMED)))
    book = load_workbook(stream, read_only=True, data_only=True, keep_links=False)
    return [
        _Sheet(sheet.title, sheet.sheet_state == "visible", _xlsx_rows(book, sheet))
        for sheet in book.worksheets
    ]


def _xlsx_rows(book: Any, sheet: Any) -> Iterator[list[Any]]:
    # The public rows trust the size that a sheet declares, skip rows that are out of order, and
    # give a formula that was never calculated as an empty cell.
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

    formats: dict[int, str] = {}
    styles = enumerate(book._cell_styles)
    asian_dates = {at for at, style in styles if style.numFmtId in _ASIAN_DATE_FORMATS}

    class Parser(WorkSheetParser):
        def parse_cell(self, element: Any) -> Any:
            cell: dict[str, Any] = dict(super().parse_cell(element))
            value, style = cell["value"], cell["style_id"]
            if value is None:
                if element.get("t") != "str" and element.find(FORMULA_TAG) is not None:
                    value = _Error("=")
            elif cell["data_type"] == "e":
                value = _Error(value)
            elif cell["data_type"] == "n" and style:
                if style not in formats:
                    formats[style] = ReadOnlyCell(sheet, **cell).number_format or ""
                value = _padded(value, formats[style])
            elif isinstance(value, str) and "_x00" in value:
                value = _ESCAPED_CONTROL.sub(lambda found: chr(int(found[1], 16)), value)
            return cell["column"], value

    with sheet._get_source() as source:
        parser = Parser(
            source,
            sheet._shared_strings,
            data_only=True,
            epoch=book.epoch,
            date_formats={*book._date_formats, *asian_dates},
            timedelta_formats=book._timedelta_formats,
        )
        last = 0
        for line, cells in parser.parse():
            if not last < line <= _LAST_ROW:
                raise ValueError(f"row {line}")
            yield from [[]] * (line - last - 1)
            last = line
            parser.row_dimensions.clear()
            pairs: Any = cells
            values = {column: value for column, value in pairs if value is not None}
            yield [values.get(column + 1) for column in range(max(values, default=0))]


def _xls(stream: IO[bytes]) -> list[_Sheet]:
    import xlrd

    _check_held(stream.seek(0, 2))
    stream.seek(0)
    content = stream.read()
    if _ENCRYPTED in content:
        raise _has_password()
    try:
        book = xlrd.open_workbook(
            file_contents=content, formatting_info=True, ragged_rows=True, logfile=StringIO()
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise _has_password() from None
        raise

    def format_of(cell: Any) -> str:
        shown = book.format_map.get(book.xf_list[cell.xf_index].format_key)
        return (shown and shown.format_str) or ""

    def value_of(cell: Any) -> Any:
        match cell.ctype:
            case xlrd.XL_CELL_NUMBER:
                return _padded(cell.value, format_of(cell))
            case xlrd.XL_CELL_DATE:
                if "[h" in format_of(cell).lower():
                    return timedelta(milliseconds=round(cell.value * 86_400_000))
                try:
                    moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
                except OverflowError:
                    return _Error("#VALUE!")
                return moment.time() if 0 <= cell.value < 1 else moment
            case xlrd.XL_CELL_BOOLEAN:
                return bool(cell.value)
            case xlrd.XL_CELL_ERROR:
                return _Error(xlrd.error_text_from_code[cell.value])
        return cell.value

    def rows(sheet: Any) -> Iterator[list[Any]]:
        return (list(map(value_of, row)) for row in sheet.get_rows())

    return [_Sheet(sheet.name, not sheet.visibility, rows(sheet)) for sheet in book.sheets()]
