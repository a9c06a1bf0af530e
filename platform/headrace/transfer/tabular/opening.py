"""Which format a file has, and errors that name the file."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from typing import IO

from headrace.core.cancellation import Cancellation
from headrace.core.errors import Problem, Refused
from headrace.core.messages import Message
from headrace.transfer.rows import Origin
from headrace.transfer.tabular.delimited import open_delimited
from headrace.transfer.tabular.excel import COMPOUND, ZIP, open_workbook
from headrace.transfer.tabular.json_lines import open_json_lines
from headrace.transfer.tabular.options import FileOptions
from headrace.transfer.tabular.tables import Block, Table, no_rows, without_last
from headrace.transfer.tabular.text import pieces

_PARQUET = b"PAR1\x15"
_JSON = (".jsonl", ".ndjson", ".json")
_TOTAL = re.compile(r"(\\N\t)* *((grand )?total|合计|总计)(:|：)? *\t".encode(), re.IGNORECASE)
_MARKUP = (b"<html", b"<!doctype", b"<?xml", b"<table", b"<meta")


def open_table(
    stream: IO[bytes],
    name: str,
    options: FileOptions,
    wanted: Sequence[str],
    cancellation: Cancellation,
    kept_json: Collection[str] = (),
) -> Table:
    """`wanted` are the fields to be loaded, if known. The table may have others too.

    Those of `kept_json` go into JSON columns, where the string "1" must not become a number.
    """
    stream.seek(0)
    start = stream.read(64)
    stream.seek(0)
    if not start:
        raise no_rows()
    match _format(start, name.lower().removesuffix(".gz"), options.format):
        case "excel":
            table = open_workbook(stream, options, wanted, cancellation)
        case "parquet":
            return _open_parquet(stream, wanted, cancellation)
        case "jsonl":
            return open_json_lines(
                pieces(stream, options.encoding, cancellation), wanted, kept_json
            )
        case _:
            table = open_delimited(pieces(stream, options.encoding, cancellation), options, wanted)
    if options.footer_rows:
        return replace(table, blocks=without_last(table.blocks, options.footer_rows))
    return replace(table, blocks=_noting_totals(table.blocks, table.notes))


def settled(options: FileOptions, table: Table) -> FileOptions:
    """The options as they apply to this file's values."""
    typed = table.format in ("jsonl", "parquet")
    return options.model_copy(
        update={
            "trim": table.padded if options.trim is None else options.trim,
            "decimal_mark": "." if typed else options.decimal_mark,
        }
    )


def what_to_check(format: str, sheet: str, sheets: Sequence[str]) -> Message:
    """For a file that lacks a field."""
    if format == "csv":
        return Message("Check the mapping, header_row, separator and encoding.")
    if format == "excel":
        return Message(
            "Check the mapping, header_row and sheet. The sheet read is %(name)s, of: %(names)s.",
            name=sheet,
            names=", ".join(sheets),
        )
    return Message("Check the mapping.")


def about(name: str, message: Message) -> Message:
    return Message("%(file)s: %(reason)s", file=name, reason=message)


@contextmanager
def naming(name: str) -> Iterator[None]:
    try:
        yield
    except Refused as error:
        error.problems = [
            Problem(
                Origin(name, ()).located(one.line, one.message)
                if one.line
                else about(name, one.message),
                one.place,
            )
            for one in error.problems
        ]
        raise


def totals_in(block: Block) -> Message | None:
    """What to say if the block's last row is one of totals."""
    if not _TOTAL.match(block.data, block.data.rfind(b"\n", 0, -1) + 1):
        return None
    return Message(
        "Line %(line)s looks like a row of totals. Set footer_rows to leave it out.",
        line=block.lines[-1],
    )


def _noting_totals(blocks: Iterator[Block], notes: list[Message]) -> Iterator[Block]:
    """A row of sums would often load, and double them."""
    for block in blocks:
        if len(notes) < 10 and (message := totals_in(block)):
            notes.append(message)
        yield block


def _format(start: bytes, name: str, chosen: str) -> str:
    """The first bytes outrank the extension: many systems export text and call it .xls."""
    signed = ""
    if start.startswith((ZIP, COMPOUND)):
        signed = "excel"
    elif start.startswith(_PARQUET):
        signed = "parquet"
    text = start.removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    if not chosen and text.startswith(_MARKUP):
        message = Message(
            "This is a web page or XML. Open it in Excel and save it as .xlsx or CSV."
        )
        raise Refused(message, at="format")
    if not chosen:
        is_json = name.endswith(_JSON) or text.startswith(b'{"')
        return signed or ("parquet" if name.endswith(".parquet") else "jsonl" if is_json else "csv")
    if chosen != signed and (signed or chosen == "excel"):
        message = Message(
            "The file is not in the format %(format)s. Leave format empty to have it found.",
            format=chosen,
        )
        raise Refused(message, at="format")
    return chosen


def _open_parquet(stream: IO[bytes], wanted: Sequence[str], cancellation: Cancellation) -> Table:
    if find_spec("pyarrow") is None:
        message = Message(
            "The driver for %(kind)s is not installed. Install it with: %(command)s",
            kind="Parquet",
            command="pip install 'headrace[parquet]'",
        )
        raise Refused(message, at="format")
    from headrace.transfer.tabular.parquet import open_parquet

    return open_parquet(stream, wanted, cancellation)
