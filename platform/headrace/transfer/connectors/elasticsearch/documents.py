"""Rows whose values are JSON, as the lines of a bulk request."""

import itertools
import json
import re
import secrets
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from headrace.core.messages import Message
from headrace.transfer.connectors.elasticsearch.fields import WHOLE
from headrace.transfer.connectors.elasticsearch.options import IndexOptions
from headrace.transfer.connectors.writing import Order
from headrace.transfer.fitting import Unfit, fit_for
from headrace.transfer.rows import NULL, encode
from headrace.transfer.types import ColumnType, Family

LONGEST_ID = 512  # in bytes; one that is longer fails its whole request

# A key, written as JSON with its colon, and the place of its value or the object below it.
_Layout = list[tuple[bytes, "int | _Layout"]]
_WHOLE = fit_for(ColumnType("text"), ColumnType("bigint"), ZoneInfo("UTC"))


class Unsendable(Exception):
    """`malformed` is for a value that its field cannot hold, as opposed to a missing id."""

    def __init__(self, column: str, reason: Message, *, malformed: bool) -> None:
        self.column, self.reason, self.malformed = column, reason, malformed


class Documents:
    """Safe in any thread."""

    def __init__(self, order: Order[IndexOptions]) -> None:
        options, self._columns = order.options, order.columns
        self._updates = options.action_type == "update"
        self._writes_null = options.enable_write_null
        self._layout = _layout([(name.split("."), n) for n, name in enumerate(self._columns)])
        self._key = [self._columns.index(name) for name in options.key]
        self._routing = [self._columns.index(name) for name in options.es_partition_column]
        info = options.primary_key_info
        self._delimiter = info.field_delimiter if info else ""
        self._special = re.compile(f"[{re.escape(self._delimiter)}\\\\]")
        # Ids of our own, so that a request that got no answer can be sent again.
        self._run, self._numbers = secrets.token_urlsafe(9).encode(), itertools.count()
        self._fits: list[tuple[int, Callable[[bytes], bytes]]] = []
        for place, pair in enumerate(order.pairs):
            family = ColumnType.parse(pair.field.warehouse_type).family
            if order.target.column(pair.column).type in WHOLE:
                if family in (Family.DECIMAL, Family.FLOAT, Family.TEXT):
                    self._fits.append((place, _whole))
            elif self._updates and family is Family.DECIMAL:
                self._fits.append((place, _surviving_update))
        flat = all(isinstance(below, int) for _, below in self._layout)
        slots = [key.replace(b"%", b"%%") + b"%b" for key, _ in self._layout]
        self._template = b"{%b}" % b",".join(slots) if flat and self._writes_null else None

    def lines(self, row: bytes) -> bytes:
        """The action and the document, for a row without its line break."""
        values = _values(row)
        for place, fit in self._fits:
            if values[place] != b"null":
                try:
                    values[place] = fit(values[place])
                except Unfit as unfit:
                    raise Unsendable(self._columns[place], unfit.reason, malformed=True) from None
        about = b'"_id":' + self._id(values)
        if self._routing and (route := "".join(_text(values[n]) or "" for n in self._routing)):
            about += b',"routing":' + _json(route)
        document = self._template % (*values,) if self._template else self._object(values)
        if self._updates:
            action = b'{"update":{%b,"retry_on_conflict":3}}\n{"doc":%b,"doc_as_upsert":true}\n'
            return action % (about, document)
        return b'{"index":{%b}}\n%b\n' % (about, document)

    def _id(self, values: Sequence[bytes]) -> bytes:
        if not self._key:
            return b'"%b%010x"' % (self._run, next(self._numbers))
        parts = []
        for place in self._key:
            part = _text(values[place])
            if part is None or (not part and len(self._key) == 1):
                reason = Message("A document's id cannot be NULL or empty.")
                raise Unsendable(self._columns[place], reason, malformed=False)
            parts.append(part)
        if len(parts) > 1:
            # Or ("a,b", "c") and ("a", "b,c") would be one document.
            parts = [self._special.sub(r"\\\g<0>", part) for part in parts]
        text = self._delimiter.join(parts)
        if len(text.encode(errors="replace")) > LONGEST_ID:
            reason = Message("A document's id has at most %(limit)s bytes.", limit=LONGEST_ID)
            raise Unsendable(self._columns[self._key[0]], reason, malformed=False)
        return _json(text)

    def _object(self, values: Sequence[bytes], layout: _Layout | None = None) -> bytes:
        members = []
        for key, below in layout or self._layout:
            if isinstance(below, int):
                if self._writes_null or values[below] != b"null":
                    members.append(key + values[below])
            elif (inner := self._object(values, below)) != b"{}":
                members.append(key + inner)
        return b"{%b}" % b",".join(members)


def as_stored(row: bytes) -> bytes:
    """The row as a line of plain values, for a person to read."""
    texts = [_text(value) for value in _values(row)]
    return encode([[None if one is None else one.encode(errors="replace") for one in texts]], {})


def _values(row: bytes) -> list[bytes]:
    # JSON on one line holds nothing that COPY escapes but the backslash.
    if b"\\" not in row:
        return row.split(b"\t")
    return [b"null" if one == NULL else one.replace(b"\\\\", b"\\") for one in row.split(b"\t")]


def _text(value: bytes) -> str | None:
    if value == b"null":
        return None
    return str(json.loads(value)) if value.startswith(b'"') else value.decode()


def _json(text: str) -> bytes:
    return json.dumps(text, ensure_ascii=False).encode(errors="backslashreplace")


def _layout(paths: Sequence[tuple[list[str], int]]) -> _Layout:
    grouped: dict[str, Any] = {}
    for (key, *rest), place in paths:
        grouped[key] = [*grouped.get(key, ()), (rest, place)] if rest else place
    return [
        (_json(key) + b":", below if isinstance(below, int) else _layout(below))
        for key, below in grouped.items()
    ]


def _whole(value: bytes) -> bytes:
    """The server would search 19.9 as 19, and say nothing."""
    assert _WHOLE
    digits = _WHOLE((_text(value) or "").encode())
    return digits.lstrip(b"0") or b"0"


def _surviving_update(value: bytes) -> bytes:
    """An update rewrites the document, with each fraction as a double. Text stays as it is."""
    if value.startswith(b'"') or b"." not in value:
        return value
    if Decimal(repr(float(value))) == Decimal(value.decode()):
        return value
    return b'"%b"' % value
