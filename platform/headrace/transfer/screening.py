"""Going through rows of text value by value, for only those columns and chunks that need it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal
from zoneinfo import ZoneInfo

from headrace.core.messages import Message
from headrace.transfer.fitting import Fit, Unfit, fit_for
from headrace.transfer.rows import NULL, STRAY, Chunk, text_rows, unescape
from headrace.transfer.shapes import Field, Pair
from headrace.transfer.types import DATES, ColumnType, Family, compatible

Repair = Literal["zero date", "nul"]

_NUL = b"\0"
_ZERO_DATE = b"0000-00-00"


@dataclass(frozen=True)
class _Step:
    """With a `trigger`, the step is left out for chunks that do not contain those bytes."""

    index: int
    fit: Fit
    trigger: bytes = b""
    repair: Repair | None = None
    sees_null: bool = False


class Screen:
    """`repairs` counts the values that were changed on purpose, by kind and column."""

    def __init__(self, pairs: Sequence[Pair], time_zone: str, strip_nul: bool) -> None:
        self.repairs: Counter[tuple[Repair, str]] = Counter()
        self._pairs = pairs
        self._steps: list[_Step] = []
        for index, pair in enumerate(pairs):
            source, target = map(ColumnType.parse, (pair.field.warehouse_type, pair.type))
            if pair.field.raw and target.family is Family.BINARY:
                self._steps.append(_Step(index, _as_bytes))
                continue
            self._steps.append(_Step(index, partial(_without_nul, strip_nul), _NUL, "nul"))
            if source.family in DATES and target.family in DATES:
                zero_date = partial(_without_zero_date, pair.nullable)
                self._steps.append(_Step(index, zero_date, _ZERO_DATE, "zero date"))
            fit = fit_for(source, target, ZoneInfo(time_zone))
            if pair.field.loose:
                either = partial(_either, fit or bytes, _as_text(pair, ZoneInfo(time_zone)))
                self._steps.append(_Step(index, either, b"" if fit else STRAY))
            elif fit:
                self._steps.append(_Step(index, fit))

    def add(self, index: int, fit: Fit) -> None:
        """Put a column's values through one more check, after the usual ones."""
        self._steps.append(_Step(index, fit))

    def require(self, index: int) -> None:
        """Reject NULL in a column whose server would put another value in its place."""
        self._steps.append(_Step(index, _not_null, NULL, sees_null=True))

    def passed(self, chunk: Chunk, reject: Callable[[bytes, str, Message], None]) -> Chunk:
        """The chunk's fit rows. The others go to `reject` with their column and the reason."""
        present = {one for one in {step.trigger for step in self._steps} if one in chunk.data}
        steps = [step for step in self._steps if step.trigger in present]
        if not steps:
            return chunk
        kept = []
        for row in text_rows(chunk.data):
            values = row[:-1].split(b"\t")
            repaired = []
            try:
                for step in steps:
                    if (value := values[step.index]) != NULL or step.sees_null:
                        values[step.index] = step.fit(value)
                        if step.repair and values[step.index] != value:
                            repaired.append((step.repair, self._pairs[step.index].column))
            except Unfit as unfit:
                reject(row, self._pairs[step.index].column, unfit.reason)
                continue
            kept.append(b"\t".join(values) + b"\n")
            if repaired:
                self.repairs.update(repaired)
        return Chunk.of(kept)


def _not_null(value: bytes) -> bytes:
    if value == NULL:
        raise Unfit(Message("This column does not allow NULL."))
    return value


def _either(usual: Fit, stray: Fit | None, value: bytes) -> bytes:
    if not value.startswith(STRAY):
        return usual(value)
    if stray is None:
        raise Unfit(Message("This value has another type than the rest of its field."))
    return stray(value.removeprefix(STRAY))


def _as_text(pair: Pair, zone: ZoneInfo) -> Fit | None:
    """A value of an unforeseen type is checked as text is, if the column takes text at all."""
    if not compatible(Field("", "", "text"), pair.type):
        return None
    return fit_for(ColumnType("text"), ColumnType.parse(pair.type), zone) or bytes


def _as_bytes(value: bytes) -> bytes:
    return b"\\\\x" + unescape(value).hex().encode()


def _without_nul(strip: bool, value: bytes) -> bytes:
    if _NUL in value and not strip:
        raise Unfit(
            Message("PostgreSQL cannot store the NUL character. The option strip_nul removes it.")
        )
    return value.replace(_NUL, b"")


def _without_zero_date(nullable: bool, value: bytes) -> bytes:
    if not value.startswith(_ZERO_DATE):
        return value
    if not nullable:
        raise Unfit(Message("A zero date becomes NULL, which this column does not allow."))
    return NULL
