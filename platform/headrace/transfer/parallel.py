"""Cutting a table into key ranges, and reading several streams at once."""

import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import pairwise

from headrace.core.cancellation import Cancellation
from headrace.transfer.rows import Chunk

WAITING_CHUNKS = 8
_GLANCE_SECONDS = 0.05

Stream = Callable[[Callable[[Chunk], None]], None]


@dataclass(frozen=True)
class KeyRange:
    """From `start` up to but not including `stop`. None leaves that side open."""

    start: int | None = None
    stop: int | None = None

    def conditions(self, key: str) -> list[str]:
        bounds = ((">=", self.start), ("<", self.stop))
        return [f"{key} {sign} {bound}" for sign, bound in bounds if bound is not None]


def key_ranges(lowest: int, highest: int, count: int) -> list[KeyRange]:
    """At most `count` ranges that hold every integer once, even those outside the two given."""
    span = highest - lowest + 1
    count = min(count, span)
    cuts = [lowest + span * step // count for step in range(1, count)]
    return [KeyRange(start, stop) for start, stop in pairwise([None, *cuts, None])]


@contextmanager
def merged(streams: Sequence[Stream], stop: Cancellation) -> Iterator[Iterator[Chunk]]:
    """Run each stream in a thread, and give their chunks as they come.

    A stream hands its chunks to the function it is called with, which blocks while the consumer
    is behind. The first failure is raised to the consumer. Leaving early requests `stop`.
    """
    waiting: queue.Queue[Chunk | BaseException | None] = queue.Queue(WAITING_CHUNKS)

    def emit(chunk: Chunk) -> None:
        stop.check()
        waiting.put(chunk)

    def run(stream: Stream) -> None:
        try:
            stream(emit)
        except BaseException as error:
            waiting.put(error)
        else:
            waiting.put(None)

    def chunks() -> Iterator[Chunk]:
        for _ in streams:
            while (item := waiting.get()) is not None:
                stop.check()
                if isinstance(item, BaseException):
                    raise item
                yield item

    threads = [threading.Thread(target=run, args=[one], daemon=True) for one in streams]
    for thread in threads:
        thread.start()
    try:
        yield chunks()
    finally:
        for thread in threads:
            while thread.is_alive():
                stop.request()
                with suppress(queue.Empty):
                    while True:
                        waiting.get_nowait()
                thread.join(_GLANCE_SECONDS)


def fan_out(
    chunks: Iterator[Chunk],
    count: int,
    work: Callable[[Iterator[Chunk]], None],
    stop: Cancellation,
) -> None:
    """Run `work` in `count` threads, which share the chunks. The first failure is raised.

    After a failure the others get no more chunks, but are not interrupted: what they have sent
    gets its answer, and can be counted.
    """
    turn = threading.Lock()
    failures: list[BaseException] = []

    def take() -> Chunk | None:
        with turn:
            stop.check()
            return None if failures else next(chunks, None)

    def run() -> None:
        try:
            work(iter(take, None))
        except BaseException as error:
            failures.append(error)

    threads = [threading.Thread(target=run, daemon=True) for _ in range(count)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    if failures:
        raise failures[0]
