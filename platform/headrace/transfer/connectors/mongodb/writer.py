"""Sending an export's rows to a collection, a chunk to a batch."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any
from zoneinfo import ZoneInfo

import bson
from bson import json_util
from bson.errors import BSONError
from bson.raw_bson import RawBSONDocument
from pymongo import InsertOne, UpdateOne, errors
from pymongo.client_session import ClientSession

from headrace.core.cancellation import Cancellation
from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from headrace.transfer.connectors.mongodb.documents import nested, reader_of
from headrace.transfer.connectors.mongodb.fields import KEY
from headrace.transfer.connectors.mongodb.link import UNAUTHORIZED, Link
from headrace.transfer.connectors.mongodb.values import CODEC, Document
from headrace.transfer.connectors.writing import Order
from headrace.transfer.fitting import Unfit
from headrace.transfer.ledger import Ledger
from headrace.transfer.loading import duplicate
from headrace.transfer.parallel import fan_out
from headrace.transfer.rows import Chunk, text_rows, text_values
from headrace.transfer.screening import Screen
from headrace.transfer.shapes import Field

MAX_DOCUMENT_BYTES = 16 * 1024 * 1024
_DUPLICATE_KEY = 11000
_REASON_CHARACTERS = 1000

Request = InsertOne[Any] | UpdateOne


def write(
    link: Link,
    order: Order[Any],
    fields: Sequence[Field],
    chunks: Iterator[Chunk],
    ledger: Ledger,
    stop: Cancellation,
) -> None:
    """`fields` has the type that each of the order's pairs is written as."""

    def work(share: Iterator[Chunk]) -> None:
        writer = _Writer(link, order, fields, ledger, keys)
        with link.session() as session:
            for chunk in share:
                writer.send(chunk, session)

    with closing(_Keys()) as keys:
        fan_out(chunks, order.streams, work, stop)


class _Keys:
    """The ids of one overwrite, in a temporary file. A second row would replace the first."""

    def __init__(self) -> None:
        self._file = sqlite3.connect("", check_same_thread=False)
        self._file.execute("CREATE TABLE seen (id BLOB PRIMARY KEY) WITHOUT ROWID")
        self._lock = threading.Lock()

    def is_new(self, key: object) -> bool:
        encoded = bson.encode({KEY: key}, codec_options=CODEC)
        with self._lock:
            added = self._file.execute("INSERT OR IGNORE INTO seen VALUES (?)", [encoded])
            return bool(added.rowcount)

    def close(self) -> None:
        self._file.close()


class _Writer:
    def __init__(
        self, link: Link, order: Order[Any], fields: Sequence[Field], ledger: Ledger, keys: _Keys
    ) -> None:
        self._collection = link.database[order.target.name]
        self._ledger, self._keys = ledger, keys
        self._replaces = order.replaces_by_key
        self._nests = any("." in field.name for field in fields)
        zone = ZoneInfo(order.time_zone)
        self._readers = [(field.name, reader_of(field.type, zone)) for field in fields]
        # Dates are checked here, where the refusal can name the option that helps.
        pairs = [
            replace(pair, type=field.warehouse_type.replace("(3)", "(6)"))
            for pair, field in zip(order.pairs, fields, strict=True)
        ]
        self._screen = Screen(pairs, order.time_zone, strip_nul=False)

    def send(self, chunk: Chunk, session: ClientSession) -> None:
        ledger = self._ledger
        fit = text_rows(self._screen.passed(chunk, ledger.reject).data)
        sent = [(row, request) for row in fit if (request := self._request(row))]
        if not sent:
            return
        outcome: Any = {}
        ledger.sending(len(sent))
        try:
            requests = [request for _, request in sent]
            self._collection.bulk_write(requests, ordered=False, session=session)
        except errors.BulkWriteError as error:
            outcome = error.details
        except errors.OperationFailure as error:
            if error.code == UNAUTHORIZED:
                ledger.turned_away(len(sent))
            raise
        refusals = outcome.get("writeErrors", [])
        ledger.turned_away(len(refusals))
        if unconfirmed := outcome.get("writeConcernErrors"):
            message = Message(
                "MongoDB could not confirm the write: %(reason)s", reason=unconfirmed[0]["errmsg"]
            )
            raise HeadraceError(message)
        ledger.arrived(len(sent) - len(refusals))
        for refusal in refusals:
            ledger.reject(sent[refusal["index"]][0], *_blame(refusal))

    def _request(self, row: bytes) -> Request | None:
        flat: Document = {}
        name = None
        try:
            for (name, read), value in zip(self._readers, text_values(row), strict=True):
                flat[name] = None if value is None else read(value.decode())
            name = KEY
            if flat.get(KEY, "") is None:
                raise Unfit(Message("This column does not allow NULL."))
            name = None
            if not self._replaces:
                return InsertOne(_encoded(nested(flat) if self._nests else flat))
            changes = {"$set": _encoded(flat)}
            if self._keys.is_new(flat[KEY]):
                return UpdateOne({KEY: {"$eq": flat[KEY]}}, changes, upsert=True)
            name, reason = duplicate([KEY])
            raise Unfit(reason)
        except Unfit as unfit:
            self._ledger.reject(row, name, unfit.reason)
            return None


def _encoded(document: Document) -> RawBSONDocument:
    """Left to the driver, a document that it cannot encode would fail its whole batch."""
    try:
        data = bson.encode(document, codec_options=CODEC)
    except (BSONError, ValueError, OverflowError, RecursionError) as error:
        raise Unfit(Message.verbatim(str(error)[:_REASON_CHARACTERS])) from None
    if len(data) > MAX_DOCUMENT_BYTES:
        raise Unfit(Message("A document may be 16 MB at most."))
    return RawBSONDocument(data)


def _blame(refusal: Document) -> tuple[str | None, Message]:
    if refusal["code"] == _DUPLICATE_KEY:
        key = ", ".join(refusal.get("keyPattern", ())) or None
        return key, Message("Duplicate key: another row has the same value.")
    reason = refusal["errmsg"]
    if details := refusal.get("errInfo", {}).get("details"):
        reason += f": {json_util.dumps(details, ensure_ascii=False)}"
    return _invalid_field(details or {}), Message.verbatim(reason[:_REASON_CHARACTERS])


def _invalid_field(details: Document) -> str | None:
    """The first field that a collection's $jsonSchema objects to."""
    for rule in details.get("schemaRulesNotSatisfied", ()):
        named = [one["propertyName"] for one in rule.get("propertiesNotSatisfied", ())]
        for name in (*named, *rule.get("missingProperties", ())):
            return str(name)
    return None
