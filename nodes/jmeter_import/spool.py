"""The batches that a plan has posted, kept on the worker's disk until the plan has succeeded."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.transfer.apis.values import read_json

MAX_KEYS = 2000
_LONGEST_KEY = 100  # no column's name is as long
_LENGTH_BYTES = 4
_GROUP_BYTES = 1 << 20


class Spool:
    """`keys` holds every key that some record has, in the order in which they came."""

    def __init__(self, file: IO[bytes], limit_mb: int) -> None:
        self.keys: dict[str, None] = {}
        self.batches = 0
        self.rows = 0
        self._file = file
        self._limit_mb = limit_mb
        self._lock = threading.Lock()

    def add(self, body: bytes) -> int:
        """Keep a whole batch and return its number of rows, or keep none of it."""
        # Parsed under the lock: a batch takes many times its size in memory.
        with self._lock:
            records = _records(body)
            seen = dict.fromkeys(key for record in records for key in record)
            keys = self.keys | dict.fromkeys(key[:_LONGEST_KEY] for key in seen)
            if len(keys) > MAX_KEYS:
                message = Message("The rows have more than %(limit)s keys.", limit=MAX_KEYS)
                raise Refused(message)
            if self._file.tell() + len(body) > self._limit_mb << 20:
                message = Message(
                    "One run may post at most %(limit)s MB. An administrator can raise "
                    "HEADRACE_JMETER_SPOOL_MB.",
                    limit=self._limit_mb,
                )
                raise Refused(message)
            self._file.writelines([len(body).to_bytes(_LENGTH_BYTES), body])
            self._file.flush()
            self.keys = keys
            self.batches += 1
            self.rows += len(records)
            return len(records)

    def read(self) -> Iterator[list[Any]]:
        """The records in order. Small batches are joined, since a plan may post row by row."""
        self._file.seek(0)
        records, size = [], 0
        while length := int.from_bytes(self._file.read(_LENGTH_BYTES)):
            records += read_json(self._file.read(length))
            if (size := size + length) >= _GROUP_BYTES:
                yield records
                records, size = [], 0
        yield records


@contextmanager
def open_spool(limit_mb: int) -> Iterator[Spool]:
    # The file has no name, so the plan cannot reach it and a dead worker leaves nothing.
    with tempfile.TemporaryFile() as file:
        yield Spool(file, limit_mb)


def _records(body: bytes) -> list[dict[str, Any]]:
    """No error quotes the body, which may hold a secret that only the plan knows."""
    try:
        data = read_json(body)
    except UnicodeDecodeError:
        raise Refused(Message("The body is not UTF-8. Set the content encoding to it.")) from None
    except ValueError as error:
        raise Refused(Message("The body is not JSON: %(reason)s", reason=str(error))) from None
    if not isinstance(data, list) or not all(isinstance(record, dict) for record in data):
        raise Refused(Message("The body must be a JSON array of objects, one for each row."))
    return data
