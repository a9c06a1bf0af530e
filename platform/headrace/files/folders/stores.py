"""What a store of blobs does. Nothing here uses the database, so any thread may call it."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import BinaryIO, Self

from headrace.core.errors import HeadraceError
from headrace.core.messages import Message

Bytes = bytes | bytearray | memoryview


class StoreFailure(HeadraceError):
    """The store is full, out of reach or wrongly set up."""

    @classmethod
    def because(cls, reason: object) -> Self:
        return cls(Message("The file store failed: %(reason)s", reason=reason))

    @staticmethod
    def missing() -> "MissingBlob":
        message = Message(
            "The content of this file is not in the file store. Every Headrace process must have "
            "the same HEADRACE_FILE_STORE."
        )
        return MissingBlob(message)


class MissingBlob(StoreFailure):
    """The store answers, and has nothing under that key."""


@dataclass
class Blob:
    """Bytes that never change. Unless a file gets them, they are swept."""

    key: str
    size: int
    durable: bool = False


class Writer(ABC):
    """Leaving its `with` block without `finish` aborts it."""

    def __init__(self, key: str) -> None:
        self.key = key
        self.size = 0
        self._ended = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.abort()

    def write(self, data: Bytes) -> int:
        """The caller may reuse its buffer afterwards."""
        self._write(data)
        self.size += len(data)
        return len(data)

    def finish(self) -> Blob:
        blob = self._finish()
        self._ended = True
        return blob

    def abort(self) -> None:
        if not self._ended:
            self._ended = True
            self._abort()

    @abstractmethod
    def _write(self, data: Bytes) -> None: ...

    @abstractmethod
    def _finish(self) -> Blob: ...

    @abstractmethod
    def _abort(self) -> None:
        """Never raises: the sweep takes what is left."""


class Store(ABC):
    """Every key that it makes or lists begins with `owner`."""

    def __init__(self, owner: str) -> None:
        self.owner = owner

    def new_key(self) -> str:
        name = secrets.token_hex(16)
        return f"{self.owner}/{name[:2]}/{name[2:]}"

    @abstractmethod
    def writer(self, key: str | None = None) -> Writer:
        """Only a restore chooses the key, which must be new."""

    @abstractmethod
    def make_durable(self, blobs: Sequence[Blob]) -> None:
        """Many at once cost little more than one."""

    @abstractmethod
    def open(self, key: str) -> BinaryIO:
        """Buffered and seekable."""

    @abstractmethod
    def discard(self, keys: Iterable[str]) -> None:
        """Only for blobs that no file has."""

    @abstractmethod
    def written_before(self, time: datetime) -> Iterator[str]: ...

    @abstractmethod
    def drop_unfinished(self, before: datetime) -> None:
        """Remove what dead writers left, where `written_before` does not list it."""

    def same_content(self, one: str, other: str, check: Callable[[], None] = lambda: None) -> bool:
        """`check` is called for each block, and may raise to stop the comparison."""
        with self.open(one) as first, self.open(other) as second:
            while (block := first.read(1 << 20)) == second.read(1 << 20):
                if not block:
                    return True
                check()
        return False
