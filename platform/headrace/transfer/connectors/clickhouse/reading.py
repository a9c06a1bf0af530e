"""Reading from ClickHouse. The server writes each value as PostgreSQL reads it."""

import math
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import UTC, date, datetime, time
from decimal import ROUND_FLOOR, Context, Decimal
from typing import Any

from headrace.core.cancellation import Cancellation
from headrace.core.messages import Message
from headrace.transfer.connectors import errors
from headrace.transfer.connectors.base import Address, Bound, Selection, Warn
from headrace.transfer.connectors.clickhouse import catalogue, spelling
from headrace.transfer.connectors.clickhouse.client import (
    WHOLE_RESULTS,
    Client,
    ServerError,
    require_settings,
)
from headrace.transfer.connectors.clickhouse.types import COMPOSITES, INSTANTS, STRINGS, Type
from headrace.transfer.connectors.relational import Link
from headrace.transfer.parallel import KeyRange
from headrace.transfer.rows import CHUNK_BYTES, Chunk
from headrace.transfer.shapes import Field, SourceTable, TableShape

# Within JSON, NaN would become null, and a time would name no zone.
_EXACT_JSON = {
    "output_format_json_quote_denormals": "1",
    "output_format_json_quote_64bit_integers": "0",
    "output_format_json_quote_decimals": "0",
    "date_time_output_format": "iso",
}
_READING = {"readonly": "2", "cancel_http_readonly_queries_on_client_close": "1"}
_FINAL = "FINAL"
# A failure's text follows the rows in the same reply. Rows are told from it by an empty last value.
_EMPTY = Field("", "", "")
_ROW_END = b"\t\n"
_WIDEST = Context(prec=200, rounding=ROUND_FLOOR)


class ClickHouseLink(Link):
    """One query reads a table: the server runs it in parallel, on one set of parts."""

    quote_mark = "`"

    def __init__(self, address: Address, stop: Cancellation, timeout: float | None) -> None:
        self._client = Client(address, stop, timeout)
        self._locked = self._client.adopt({**WHOLE_RESULTS, **_EXACT_JSON, **_READING})
        self._replies: list[Generator[bytes]] = []

    def close(self) -> None:
        for reply in self._replies:
            reply.close()

    def query(self, statement: str) -> Sequence[Sequence[Any]]:
        return self._client.query(statement)

    def rehearse(self, statement: str) -> None:
        self.query(statement)  # a request is one statement

    def version(self) -> str:
        return f"ClickHouse {self._client.release}"

    def tables(self) -> list[SourceTable]:
        return catalogue.list_tables(self._client)

    def describe(self, table: str) -> TableShape | None:
        if not (found := catalogue.find_table(self._client, table)):
            return None
        fields = tuple(column.field for column in found.columns if column.readable)
        # A primary key is only an index here: rows share it unless the engine replaces them.
        unique = found.replacing and not any(field.nullable for field in found.sorted_by)
        key = tuple(field.name for field in found.sorted_by) if unique else ()
        path = (*found.path, _FINAL) if found.replacing else found.path
        return TableShape(table, found.comment, fields, key, None, path)

    def lead(self, selection: Selection, warn: Warn) -> str:
        require_settings(self._locked, WHOLE_RESULTS)
        nested = [one.name for one in selection.fields if one.warehouse_type.startswith("json")]
        if nested and self._locked.keys() & _EXACT_JSON.keys():
            warn(
                Message(
                    "The source's user may not change settings. Within %(fields)s, NaN and "
                    "infinity may arrive as null, and times without their zone.",
                    fields=", ".join(nested),
                )
            )
        if selection.filter:
            self._set_zone(selection, warn)
        return ""

    def follow(self, selection: Selection, leader: str) -> None:
        """There is nothing to share."""

    def estimate(self, selection: Selection) -> int | None:
        if selection.filter or selection.part:
            return None
        table = catalogue.table_at(self._client, *selection.table.path[:2])
        if not table or table.rows is None:
            return None
        return min(table.rows, selection.limit or table.rows)

    def quote(self, *path: str) -> str:
        return spelling.quote(*path)

    def relation(self, table: TableShape) -> str:
        return " ".join([self.quote(*table.path[:2]), *table.path[2:]])

    def select(self, selection: Selection, keys: KeyRange | None = None) -> str:
        return super().select(replace(selection, fields=(*selection.fields, _EMPTY)), keys)

    def expression(self, field: Field) -> str:
        if field is _EMPTY:
            return "''"
        type_, name = Type.parse(field.type), self.quote(field.name)
        if type_.is_list:
            text = self._text_of(type_.members[0][1], "element")
            escaped = rf"""replaceAll(replaceAll({text}, '\\', '\\\\'), '"', '\\"')"""
            elements = (
                f"""arrayMap(element -> ifNull(concat('"', {escaped}, '"'), 'NULL'), {name})"""
            )
            return f"concat('{{', arrayStringConcat({elements}, ','), '}}')"
        if type_.name in COMPOSITES and self._client.version.current:
            return f"toJSONString({name})"
        plain = type_.name in STRINGS or type_.name == "Decimal" or type_.integer
        return name if plain else self._text_of(type_, name)

    def compared(self, field: Field, sign: str, bound: Bound) -> str:
        return f"{self.quote(field.name)} {sign} {self._constant(Type.parse(field.type), bound)}"

    def chunks(self, selection: Selection, statement: str) -> Iterator[Chunk]:
        reply = self._client.stream(f"{statement}\nFORMAT TabSeparated")
        self._replies.append(reply)
        pending = bytearray()
        with closing(reply):
            for piece in reply:
                pending += piece
                if len(pending) >= CHUNK_BYTES and _ROW_END in piece:
                    yield _take_rows(pending)
        if _ROW_END in pending:
            yield _take_rows(pending)
        if pending:
            broken = errors.connection_lost(Message("The reply broke off."))
            raise ServerError.found_in(bytes(pending)) or broken

    def _text_of(self, type_: Type, value: str) -> str:
        if type_.name in STRINGS:
            return f"concat({value}, '')"  # toString would cut a FixedString's NULs off
        text = f"toString({value})"
        if type_.name in ("Variant", "Dynamic"):
            return f"if(isNull({value}), NULL, {text})"
        if type_.name in INSTANTS:
            text = f"concat(toString({value}, 'UTC'), '+00')"
        if type_.name in ("Date", "DateTime") and not self._client.version.current:
            return f"replaceOne({text}, '0000-00-00', '1970-01-01')"
        return text

    def _constant(self, type_: Type, bound: Bound) -> str:
        """Rounded down, and of the field's own kind: the server would wrap or round another."""
        if isinstance(bound, date):
            first, last = type_.days(self._client.version)
            if not isinstance(bound, datetime):
                return f"'{min(max(bound, first), last)}'"
            moment = max(bound, datetime.combine(first, time.min, UTC))
            moment = min(moment, datetime.combine(last, time.max, UTC)).astimezone(UTC)
            if type_.name == "DateTime":
                return f"toDateTime({min(math.floor(moment.timestamp()), 2**32 - 1)})"
            return f"toDateTime64('{moment.replace(tzinfo=None)}', 6, 'UTC')"
        if type_.integer:
            whole = math.floor(bound)
            wide = f"to{'U' if whole > 0 else ''}Int256('{whole}')"
            return wide if type_.integer[0] > 64 else str(whole)
        if type_.name == "Decimal":
            number = _WIDEST.quantize(Decimal(bound), Decimal(f"1e-{type_.scale}"))
            bits = 256 if self._client.version.current else 128
            return f"toDecimal{bits}('{number:f}', {type_.scale})"
        return f"to{type_.name}({float(bound)!r})"

    def _set_zone(self, selection: Selection, warn: Warn) -> None:
        self._client.adopt({"session_timezone": selection.time_zone})
        [(usual,)] = self._client.query("SELECT timezone()")
        for field in selection.table.fields:
            type_ = Type.parse(field.type)
            if type_.name not in INSTANTS or field.name not in selection.filter:
                continue
            zone = type_.zone if type_.zone and self._client.version.current else usual
            if zone.removeprefix("Etc/") != selection.time_zone.removeprefix("Etc/"):
                warn(
                    Message(
                        "ClickHouse compares %(field)s with text in the time zone %(zone)s. For "
                        "the space's zone, write toDateTime('…', '%(own)s').",
                        field=field.name,
                        zone=zone,
                        own=selection.time_zone,
                    )
                )


def _take_rows(pending: bytearray) -> Chunk:
    end = pending.rindex(_ROW_END) + len(_ROW_END)
    data = bytes(pending[:end])
    del pending[:end]
    return Chunk(spelling.with_raw_nul(data.replace(_ROW_END, b"\n")), data.count(b"\n"))
