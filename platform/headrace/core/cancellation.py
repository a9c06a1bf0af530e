"""Stopping work that is blocked in a query or on a socket."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from headrace.core.errors import HeadraceError
from headrace.core.messages import Message

logger = logging.getLogger(__name__)


class Cancelled(HeadraceError):
    def __init__(self) -> None:
        super().__init__(Message("Stopped on request."))


class Cancellation:
    """A stop request, shared by the threads of one piece of work."""

    def __init__(self) -> None:
        self.requested = False
        self._interrupts: list[Callable[[], object]] = []
        self._lock = threading.Lock()

    def request(self) -> None:
        """Interrupt whatever is blocked. Asking again interrupts again."""
        with self._lock:
            self.requested = True
            interrupts = list(self._interrupts)
        for interrupt in interrupts:
            try:
                interrupt()
            except Exception:
                # One dead connection must not keep the others running.
                logger.warning("Could not interrupt work", exc_info=True)

    def check(self) -> None:
        if self.requested:
            raise Cancelled

    def sleep(self, seconds: float) -> None:
        """Wait, unless a stop request comes first."""
        stopped = threading.Event()
        with self.interrupting(stopped.set):
            stopped.wait(seconds)
        self.check()

    @contextmanager
    def interrupting(self, interrupt: Callable[[], object]) -> Iterator[None]:
        """While the block runs, a stop request calls `interrupt` from another thread."""
        with self._lock:
            self.check()
            self._interrupts.append(interrupt)
        try:
            yield
        finally:
            with self._lock:
                self._interrupts.remove(interrupt)
