"""The account of one export: what was read, what reached the target, and what was rejected."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from headrace.transfer.loading import KEPT_CHARACTERS, BadRow, described
from headrace.transfer.rows import Chunk, shown, text_values

Level = Literal["info", "warning"]


@dataclass(frozen=True)
class Witness:
    """`before_lasting` is called once, before the first row is sent that nothing can take back."""

    log: Callable[[Message, Level], None]
    keep: Callable[[BadRow], None]
    progress: Callable[[int], None]
    before_lasting: Callable[[], None]


class Ledger:
    """Safe in any thread. `fields` names a row's values, and `key` those that identify it.

    Rows are in doubt from `sending` until `arrived` or `turned_away`. Rows inside a transaction
    are sent by its commit.
    """

    def __init__(
        self, fields: Sequence[str], key: Sequence[str], max_bad_rows: int, witness: Witness
    ) -> None:
        self.read = self.written = self.rejected = self.ignored = self.in_doubt = 0
        self.remains: list[Message] = []
        self._fields, self._key, self._limit = fields, key, max_bad_rows
        self._witness = witness
        self._lasting = False
        self._lock = threading.Lock()

    def log(self, message: Message, level: Level = "info") -> None:
        self._witness.log(message, level)

    def counted(self, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
        for chunk in chunks:
            self.read += chunk.rows
            self._witness.progress(self.read)
            yield chunk

    def sending(self, rows: int) -> None:
        with self._lock:
            if rows and not self._lasting:
                self._witness.before_lasting()
                self._lasting = True
            self.in_doubt += rows

    def arrived(self, rows: int) -> None:
        with self._lock:
            self.in_doubt -= rows
            self.written += rows

    def turned_away(self, rows: int) -> None:
        """These were certainly not written. Each is then sent again, or rejected."""
        with self._lock:
            self.in_doubt -= rows

    def leaves(self, change: Message) -> None:
        """Note a lasting change other than rows, for a failure to mention."""
        if change not in self.remains:
            self.remains.append(change)

    def reject(
        self, row: bytes, column: str | None, reason: Message, *, ignored: bool = False
    ) -> None:
        """Keep a line of text as a bad row. Raises past the limit, which `ignored` ones spare."""
        values = [shown(value, KEPT_CHARACTERS) for value in text_values(row)]
        self.keep(BadRow(dict(zip(self._fields, values, strict=True)), column, reason), ignored)

    def keep(self, bad: BadRow, ignored: bool = False) -> None:
        with self._lock:
            self.rejected += 1
            self.ignored += ignored
            too_many = not ignored and self.rejected - self.ignored > self._limit
        self._witness.keep(bad)
        if too_many:
            raise HeadraceError(
                Message(
                    "More rows were rejected than the limit of %(limit)s. %(last)s",
                    limit=self._limit,
                    last=described(bad, self._key),
                )
            )

    def require_balance(self, uncommitted: int = 0) -> None:
        if self.read != self.written + uncommitted + self.rejected:
            raise HeadraceError(
                Message(
                    "Rows went missing. Read: %(read)s, written: %(written)s, "
                    "rejected: %(rejected)s.",
                    read=self.read,
                    written=self.written + uncommitted,
                    rejected=self.rejected,
                )
            )

    def outcome(self) -> Message:
        """What an export that did not finish has left in the target."""
        if self.in_doubt:
            told = Message(
                "Rows that reached the target: %(written)s, and perhaps %(more)s more for which "
                "no answer came.",
                written=self.written,
                more=self.in_doubt,
            )
        else:
            told = Message("Rows that reached the target: %(written)s.", written=self.written)
        for change in self.remains:
            told = Message("%(first)s %(second)s", first=told, second=change)
        return told
