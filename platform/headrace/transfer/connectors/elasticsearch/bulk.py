"""Sending documents in bulk, and accounting for each."""

import re
import threading
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from typing import Any, NamedTuple

from headrace.core.cancellation import Cancellation
from headrace.core.errors import HeadraceError
from headrace.core.http_line import Unreachable
from headrace.core.messages import Message
from headrace.core.network import Denied
from headrace.transfer.connectors.base import Address
from headrace.transfer.connectors.elasticsearch.cluster import (
    Cluster,
    Nodes,
    NotSignedIn,
    Objection,
    not_a_cluster,
    reason_of,
)
from headrace.transfer.connectors.elasticsearch.documents import Documents, Unsendable, as_stored
from headrace.transfer.connectors.elasticsearch.indices import path_of
from headrace.transfer.connectors.elasticsearch.options import IndexOptions
from headrace.transfer.connectors.writing import Order
from headrace.transfer.ledger import Ledger
from headrace.transfer.rows import Chunk, text_rows

BATCH_BYTES = 4 * 1024 * 1024
FIRST_PAUSE_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 30
_WANTED = "filter_path=items.*.status,items.*.result,items.*.error"
_PARSE_ERRORS = ("mapper_parsing_exception", "document_parsing_exception")
_PASSING = (HTTPStatus.CONFLICT, HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)
_NAMED_FIELD = re.compile(r'(?:field|for|mapper) ?=?[\["]([^\]"]+)')


class _Document(NamedTuple):
    row: bytes
    lines: bytes


class _Failure(NamedTuple):
    document: _Document
    reason: str
    malformed: bool = False
    passing: bool = False


@dataclass
class _Batch:
    """`doubted` once a request went unanswered: from then on, any of these may be in the index."""

    documents: list[_Document]
    doubted: bool = False


def batches(chunks: Iterator[Chunk], size: int) -> Iterator[Chunk]:
    """Chunks of `size` rows, or of fewer if they are large."""
    rows: list[bytes] = []
    length = 0
    for chunk in chunks:
        for row in text_rows(chunk.data):
            rows.append(row)
            length += len(row)
            if len(rows) == size or length >= BATCH_BYTES:
                yield Chunk.of(rows)
                rows, length = [], 0
    if rows:
        yield Chunk.of(rows)


class Sender:
    """`work` runs in each writing thread. `replaced` counts documents whose id was there."""

    def __init__(
        self, address: Address, order: Order[IndexOptions], ledger: Ledger, stop: Cancellation
    ) -> None:
        self.replaced = 0
        self._address, self._ledger, self._stop = address, ledger, stop
        self._options, self._columns = order.options, order.columns
        self._path = f"{path_of(order.target.path[0])}/_bulk?{_WANTED}"
        self._documents = Documents(order)
        self._warn = partial(ledger.log, level="warning")
        self._nodes = Nodes(order.options.discovery, ledger.log, self._warn)
        self._lock = threading.Lock()

    def work(self, chunks: Iterator[Chunk]) -> None:
        with closing(Cluster(self._address, self._stop, self._options.timeout)) as cluster:
            for chunk in chunks:
                self._deliver(cluster, _Batch(list(self._documents_in(chunk))))

    def _documents_in(self, chunk: Chunk) -> Iterator[_Document]:
        for row in chunk.data[:-1].split(b"\n"):
            try:
                yield _Document(row, self._documents.lines(row))
            except Unsendable as unfit:
                ignored = self._ignores(unfit.malformed)
                self._ledger.reject(as_stored(row), unfit.column, unfit.reason, ignored=ignored)

    def _ignores(self, malformed: bool) -> bool:
        return self._options.ignore_parse_error if malformed else self._options.ignore_write_error

    def _deliver(self, cluster: Cluster, batch: _Batch) -> None:
        retried = 0
        while batch.documents:
            last = retried == self._options.try_size
            try:
                why = self._settle(batch, self._request(cluster, batch), last)
            except (Objection, Unreachable) as error:
                status = error.status if isinstance(error, Objection) else None
                if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
                    self._halve(cluster, batch)
                    return
                if status and status not in _PASSING and status < HTTPStatus.INTERNAL_SERVER_ERROR:
                    raise
                if status and self._options.ignore_write_error and not batch.doubted:
                    self._reject_all(batch, error.message)
                    return
                if last:
                    raise
                why = error.message
            if why:
                self._pause(retried, len(batch.documents), why)
            retried += 1

    def _request(self, cluster: Cluster, batch: _Batch) -> list[dict[str, Any]]:
        """The answer for each document. They stay in doubt unless they certainly did not arrive."""
        lines = b"".join([document.lines for document in batch.documents])
        while True:
            node = self._nodes.take(cluster)
            self._stop.check()
            if not batch.doubted:
                self._ledger.sending(len(batch.documents))
            try:
                reply = cluster.bulk(node + self._path, lines, self._options.compression)
                break
            except HeadraceError as error:
                if _may_have_arrived(error) or self._stop.requested:
                    batch.doubted = True
                elif not batch.doubted:
                    self._ledger.turned_away(len(batch.documents))
                if node == cluster.url or not isinstance(error, Unreachable | Denied):
                    raise
                self._nodes.drop(node, error.message)
        try:
            items = [dict(*item.values()) for item in reply["items"]]
        except (KeyError, TypeError, AttributeError, ValueError):
            items = []
        if len(items) != len(batch.documents) or not all("status" in item for item in items):
            raise not_a_cluster(self._address)
        return items

    def _settle(self, batch: _Batch, items: list[dict[str, Any]], last: bool) -> Message | None:
        """Count and reject. If some are left in the batch to be sent again, says why."""
        failures = [
            _failure(document, item)
            for document, item in zip(batch.documents, items, strict=True)
            if item["status"] >= HTTPStatus.MULTIPLE_CHOICES
        ]
        self._ledger.arrived(len(items) - len(failures))
        if not batch.doubted:
            with self._lock:
                self.replaced += sum(item.get("result") in ("updated", "noop") for item in items)
        # A passing failure says nothing of what an unanswered request did.
        unknown = [one for one in failures if batch.doubted and one.passing]
        self._ledger.turned_away(len(failures) - len(unknown))
        retries = batch.doubted or not (last or self._options.ignore_write_error)
        again = [one for one in failures if one.passing and retries]
        for one in failures:
            if not (one.passing and retries):
                self._reject(one)
        batch.documents = [one.document for one in again]
        if again and last:
            raise Objection(HTTPStatus.SERVICE_UNAVAILABLE, again[0].reason)
        return Message.verbatim(again[0].reason) if again else None

    def _halve(self, cluster: Cluster, batch: _Batch) -> None:
        if middle := len(batch.documents) // 2:
            self._deliver(cluster, _Batch(batch.documents[:middle], batch.doubted))
            self._deliver(cluster, _Batch(batch.documents[middle:], batch.doubted))
        else:
            self._ledger.turned_away(int(batch.doubted))
            self._reject_all(batch, Message("The document is larger than the server takes."))

    def _reject_all(self, batch: _Batch, reason: Message) -> None:
        for document in batch.documents:
            self._ledger.reject(as_stored(document.row), None, reason, ignored=self._ignores(False))

    def _reject(self, failure: _Failure) -> None:
        named = (name.removesuffix(".keyword") for name in _NAMED_FIELD.findall(failure.reason))
        column = next(
            (one for name in named for one in self._columns if f"{name}.".startswith(f"{one}.")),
            None,
        )
        row, reason = as_stored(failure.document.row), Message.verbatim(failure.reason)
        self._ledger.reject(row, column, reason, ignored=self._ignores(failure.malformed))

    def _pause(self, retried: int, count: int, why: Message) -> None:
        seconds = min(FIRST_PAUSE_SECONDS * 2**retried, _LONGEST_PAUSE_SECONDS)
        self._warn(
            Message(
                "Documents to send again in %(seconds)s s: %(count)s. %(why)s",
                seconds=f"{seconds:.0f}",
                count=count,
                why=why,
            )
        )
        self._stop.sleep(seconds)


def _failure(document: _Document, item: dict[str, Any]) -> _Failure:
    error = item.get("error") or f"HTTP {item['status']}"
    malformed = isinstance(error, dict) and error.get("type") in _PARSE_ERRORS
    passing = item["status"] in _PASSING or item["status"] >= HTTPStatus.INTERNAL_SERVER_ERROR
    return _Failure(document, reason_of(error), malformed, passing)


def _may_have_arrived(error: HeadraceError) -> bool:
    if isinstance(error, Unreachable):
        return error.connected
    if isinstance(error, Objection):
        # A gateway says so when it has given up waiting for the cluster.
        return error.status >= HTTPStatus.INTERNAL_SERVER_ERROR
    return not isinstance(error, Denied | NotSignedIn)
