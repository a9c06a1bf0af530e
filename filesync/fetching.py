"""Downloading files over several connections at once. Nothing here uses the database."""

import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from filesync.ledger import modified_at
from filesync.planning import Wanted
from headrace.core.cancellation import Cancellation, Cancelled
from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from headrace.files.folders.stores import Blob, Store, StoreFailure
from headrace.transfer.remotes import Changed, Entry, Link, RemoteError

# Downloads are checked against the server, and then stored, in batches of this size and age.
_BATCH_FILES, _BATCH_SECONDS, _BATCH_BYTES = 250, 1.0, 16 << 20
_MOST_AT_ONCE = 2000
# Servers give times in whole seconds, so a second change within one second would go unseen. A
# file is therefore read only after its second is over. The margin is for a clock that differs.
_RECENT, _TICK_SECONDS = timedelta(seconds=5), 1.05

# How long a stop waits for the threads. One that hangs in the store is left behind.
_STOP_SECONDS = 1.0
_POLL_SECONDS = 0.2

_GONE = Message("It was moved or deleted while it was being fetched, so nothing was stored.")
_CHANGED = Message(
    "It changed while it was being fetched, so nothing was stored. The next run fetches it whole."
)


@dataclass(frozen=True)
class Download:
    """A whole file, which the server still had in the listed version afterwards."""

    wanted: Wanted
    blob: Blob

    @property
    def entry(self) -> Entry:
        return self.wanted.entry


@dataclass(frozen=True)
class Miss:
    entry: Entry
    reason: Message


class Fetcher:
    """Its threads take files from one list, and hand what they got to the thread that made it."""

    def __init__(
        self, files: Sequence[Wanted], store: Store, stop: Cancellation, warn: Callable[..., None]
    ) -> None:
        self._recent_since = datetime.now(UTC) - _RECENT
        self._tick_over = time.monotonic() + _TICK_SECONDS
        self._waiting = deque(sorted(files, key=self._is_recent))
        self._owed = {one.entry.path: one.entry for one in files}
        self._store, self._stop, self._warn = store, stop, warn
        self._results: queue.SimpleQueue[Sequence[Download | Miss] | Exception | None]
        self._results = queue.SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._received: dict[int, int] = {}
        self._breakdown: Message | None = None

    @property
    def received(self) -> int:
        """Bytes, so far."""
        return sum(self._received.values())

    @contextmanager
    def running(
        self, first: Link, connect: Callable[[], AbstractContextManager[Link]], connections: int
    ) -> Iterator[None]:
        """`first` is open already. Leaving early stops the threads and drops what they hold."""
        openers = [lambda: nullcontext(first), *[connect] * (connections - 1)]
        self._received = dict.fromkeys(range(connections), 0)
        try:
            for number, opener in enumerate(openers):
                self._threads.append(_started(self._work, number, opener))
            yield
        except BaseException:
            self._stop.request()
            raise
        finally:
            clearing = _started(self._clear_up)
            give_up_at = time.monotonic() + _STOP_SECONDS
            while clearing.is_alive() and time.monotonic() < give_up_at:
                clearing.join(_POLL_SECONDS)
                if self._stop.requested:
                    self._stop.request()  # for a socket that was opened just after the first

    def batches(self) -> Iterator[list[Download | Miss]]:
        """One result for each file. While there is none, empty batches come."""
        working = len(self._threads)
        while working:
            batch: list[Download | Miss] = []
            with suppress(queue.Empty):
                while working and len(batch) < _MOST_AT_ONCE:
                    result = self._results.get(block=not batch, timeout=_POLL_SECONDS)
                    if isinstance(result, Exception):
                        raise result
                    working -= result is None
                    batch += result or ()
            for one in batch:
                self._owed.pop(one.entry.path, None)
            yield batch
            self._stop.check()
        if self._owed:
            reason = Message("It was not fetched: %(reason)s", reason=self._breakdown)
            yield [Miss(entry, reason) for entry in self._owed.values()]

    def _clear_up(self) -> None:
        for thread in self._threads:
            thread.join()
        while not self._results.empty():
            if isinstance(left := self._results.get(), Sequence):
                self._discard(left)

    def _work(self, number: int, connect: Callable[[], AbstractContextManager[Link]]) -> None:
        try:
            with connect() as link:
                self._fetch_all(number, link)
        except Cancelled:
            pass
        except HeadraceError as error:
            # Servers limit a client's connections. The other threads take over, if they can.
            self._breakdown = error.message
            self._warn(Message("A connection was given up: %(reason)s", reason=error.message))
        except Exception as error:
            self._results.put(error)
        finally:
            self._results.put(None)

    def _fetch_all(self, number: int, link: Link) -> None:
        unchecked: list[Download] = []
        due = 0.0
        try:
            while wanted := self._next():
                if unchecked and (
                    len(unchecked) >= _BATCH_FILES
                    or wanted.entry.size >= _BATCH_BYTES
                    or time.monotonic() >= due
                ):
                    self._hand_over(link, unchecked)
                    unchecked = []
                if not unchecked:
                    due = time.monotonic() + _BATCH_SECONDS
                if download := self._fetch(number, link, wanted):
                    unchecked.append(download)
        finally:
            self._hand_over(link, unchecked)

    def _next(self) -> Wanted | None:
        self._stop.check()
        with suppress(IndexError):
            return self._waiting.popleft()
        return None

    def _is_recent(self, wanted: Wanted) -> bool:
        return modified_at(wanted.entry) > self._recent_since

    def _fetch(self, number: int, link: Link, wanted: Wanted) -> Download | None:
        entry = wanted.entry
        if self._is_recent(wanted) and (wait := self._tick_over - time.monotonic()) > 0:
            self._stop.sleep(wait)
        try:
            with self._store.writer() as writer:

                def write(data: memoryview) -> None:
                    self._received[number] += writer.write(data)

                link.download(entry, write)
                return Download(wanted, writer.finish())
        except StoreFailure as failure:
            self._results.put([Miss(entry, failure.message)])
            self._require_store()
        except RemoteError as error:
            self._miss(link, entry, error)
        return None

    def _miss(self, link: Link, entry: Entry, error: RemoteError) -> None:
        """Raises if the server is out of reach, or that would be waited out for each file."""
        self._results.put([Miss(entry, _CHANGED if isinstance(error, Changed) else error.message)])
        link.version()  # logs in again if the failure ended the session

    def _require_store(self) -> None:
        """Tells a store that is out of order from one that has no room for a large file."""
        self._stop.check()
        with self._store.writer() as writer:
            writer.write(b"x")
            self._store.discard([writer.finish().key])

    def _hand_over(self, link: Link, downloads: list[Download]) -> None:
        """Pass on those whose file is still what the listing said, and drop the others."""
        if not downloads:
            return
        results: list[Download | Miss] = []
        try:
            self._stop.check()
            found = link.restat([one.entry for one in downloads])
            results = [_checked(one, now) for one, now in zip(downloads, found, strict=True)]
        except RemoteError as error:
            results = [Miss(one.entry, error.message) for one in downloads]
        finally:
            whole = {id(one) for one in results}
            self._discard([one for one in downloads if id(one) not in whole])
            self._results.put(results)

    def _discard(self, results: Sequence[Download | Miss]) -> None:
        with suppress(StoreFailure):  # the store's sweep takes what is left
            self._store.discard([one.blob.key for one in results if isinstance(one, Download)])


def _started(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, name="fetch", daemon=True)
    thread.start()
    return thread


def _checked(download: Download, now: Entry | None) -> Download | Miss:
    entry = download.entry
    if now is None:
        return Miss(entry, _GONE)  # as when an upload gets its final name
    if (now.size, now.modified) != (entry.size, entry.modified):
        return Miss(entry, _CHANGED)
    return download
