"""Reading on from a watermark, so that no row is lost or doubled at its boundary.

Each run reads the rows at the boundary again, since more of them may have arrived, and knows by
their digests which it has had before.
"""

import sys
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from decimal import MAX_PREC, Decimal, localcontext
from hashlib import blake2b
from typing import Any

from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from headrace.transfer.connectors.base import Bound
from headrace.transfer.rows import Chunk, text_rows
from headrace.transfer.shapes import Field
from headrace.transfer.types import ColumnType, Family

MAX_BOUNDARY_ROWS = 5_000_000
DIGEST_BYTES = 8


def _decimal(text: str) -> Decimal:
    if not (number := Decimal(text)).is_finite():
        raise ValueError(text)
    return number


def _instant(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    # In one zone, equal moments compare as equal and subtracting is exact.
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


_READERS: dict[Family, Callable[[str], Bound]] = {
    Family.INTEGER: int,
    Family.DECIMAL: _decimal,
    Family.DATE: date.fromisoformat,
    Family.TIMESTAMP: datetime.fromisoformat,
    Family.INSTANT: _instant,
}


def family_of(field: Field) -> Family | None:
    """None for a field that cannot be a watermark."""
    family = ColumnType.parse(field.warehouse_type).family
    return family if family in _READERS else None


def bound_of(family: Family, text: str) -> Bound | None:
    """None for what has no place in the order: NULL, a zero date, infinity."""
    try:
        return _READERS[family](text)
    except (ValueError, ArithmeticError):
        return None


def earlier(bound: Any, by: int | timedelta) -> Any:
    """A date goes back by whole days, rounded up."""
    if not by:
        return bound
    if isinstance(by, int):
        with localcontext(prec=MAX_PREC):
            return bound - by
    try:
        return bound - by if isinstance(bound, datetime) else bound + timedelta((-by).days)
    except OverflowError:
        return bound


class Seen:
    """The digests that an earlier run left. One that is there twice excuses two rows."""

    def __init__(self, packed: bytes) -> None:
        self._digests = array("Q", packed)
        if sys.byteorder == "big":
            self._digests.byteswap()
        # The next unused one of equal digests, counted from the first of them.
        self._used = array("I", [0]) * len(self._digests)

    def __len__(self) -> int:
        return len(self._digests)

    def take(self, digest: int) -> bool:
        first = bisect_left(self._digests, digest)
        if first == len(self._digests):
            return False
        place = first + self._used[first]
        if place == len(self._digests) or self._digests[place] != digest:
            return False
        self._used[first] += 1
        return True

    def untaken(self) -> Iterator[int]:
        to_skip = 0
        for digest, used in zip(self._digests, self._used, strict=True):
            if to_skip := to_skip + used:
                to_skip -= 1
            else:
                yield digest


class Remembered:
    """The digests for the next run, in buckets that can be sorted one at a time."""

    def __init__(self) -> None:
        self._buckets = [array("Q") for _ in range(256)]
        self._count = 0

    def add(self, digest: int) -> None:
        self._buckets[digest >> 56].append(digest)
        self._count += 1
        if self._count > MAX_BOUNDARY_ROWS:
            message = Message(
                "More than %(limit)s rows are at the watermark, within its look-back or without "
                "a value. Choose a finer field or a shorter look-back.",
                limit=MAX_BOUNDARY_ROWS,
            )
            raise HeadraceError(message)

    def extend(self, digests: Iterable[int]) -> None:
        for digest in digests:
            self.add(digest)

    def packed(self) -> bytes:
        digests = array("Q")
        for bucket in self._buckets:
            digests.extend(sorted(bucket))
        if sys.byteorder == "big":
            digests.byteswap()
        return digests.tobytes()


class Sieve:
    """Lets new rows through. Of `fields`, the first `width` are loaded, the last is the watermark.

    Rows below `start` are dropped, and those from `keep_from` on are remembered. `was` and `now`
    are the fields that told, and will tell, one row from another.
    """

    def __init__(
        self,
        fields: Sequence[Field],
        width: int,
        start: Bound | None,
        keep_from: Bound | None,
        *,
        seen: Sequence[Seen],
        was: Sequence[Field],
        now: Sequence[Field],
    ) -> None:
        self.remembered = Remembered()
        self.known = self.unordered = 0
        self._family = ColumnType.parse(fields[-1].warehouse_type).family
        self._unloaded = len(fields) - width
        self._start: Any = start
        self._keep_from: Any = keep_from
        self._seen = [one for one in seen if one and was]
        self._was, self._now = _digester(fields, was), _digester(fields, now)

    def passed(self, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
        for chunk in chunks:
            if rows := [new for row in text_rows(chunk.data) if (new := self._new(row))]:
                yield Chunk.of(rows)

    def _new(self, row: bytes) -> bytes | None:
        parts = row.rsplit(b"\t", self._unloaded)
        value = bound_of(self._family, parts[-1][:-1].decode())
        if value is not None and self._start is not None and value < self._start:
            return None
        if value is None or self._keep_from is None or value >= self._keep_from:
            self.remembered.add(self._now(row))
        if self._seen and self._is_known(self._was(row)):
            self.known += 1
            return None
        self.unordered += value is None
        return parts[0] + b"\n"

    def _is_known(self, digest: int) -> bool:
        return any(one.take(digest) for one in self._seen)


def _digester(fields: Sequence[Field], naming: Sequence[Field]) -> Callable[[bytes], int]:
    places = [fields.index(field) for field in naming]
    instants = [place for place in places if family_of(fields[place]) is Family.INSTANT]

    def digest(row: bytes) -> int:
        values = row[:-1].split(b"\t")
        # A source spells these in the space's time zone, which may be changed.
        for place in instants:
            if moment := bound_of(Family.INSTANT, values[place].decode()):
                values[place] = str(moment).encode()
        text = b"\t".join([values[place] for place in places])
        return int.from_bytes(blake2b(text, digest_size=DIGEST_BYTES).digest())

    return digest
