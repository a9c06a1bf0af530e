"""What a run did with each file."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from django.db.models import QuerySet, Sum

from filesync.models import Outcome, OutcomeBatch
from headrace.core.messages import Message, storable

STORED = (Outcome.FETCHED, Outcome.KEPT, Outcome.OVERWRITTEN)
# Of each outcome, so many files are listed by name. The rest are only counted.
MAX_LISTED = 10_000
# A job that runs every minute repeats these every minute.
MAX_LISTED_SKIPPED = 1000
_FIRST_FAILURES = 20
_SKIPPED = (Outcome.UNCHANGED, Outcome.FILTERED)


@dataclass(frozen=True)
class Line:
    """`path` is the file's on the source. `file` and `stored_as` are its copy's id and path."""

    path: str
    size: int | None = None
    modified: datetime | None = None
    reason: Message | None = None
    file: int | None = None
    stored_as: str | None = None

    def to_json(self) -> list[Any]:
        modified = self.modified and self.modified.timestamp()
        reason = self.reason and self.reason.to_json()
        return [storable(self.path), self.size, modified, reason, self.file, self.stored_as]

    @classmethod
    def from_json(cls, stored: list[Any]) -> "Line":
        path, size, modified, reason, file, stored_as = stored
        time = None if modified is None else datetime.fromtimestamp(modified, UTC)
        return cls(path, size, time, reason and Message.from_json(reason), file, stored_as)


class Tally:
    """A node's outcomes on their way to the database. For one thread."""

    def __init__(self, node_id: int) -> None:
        self.node_id = node_id
        self.totals = Counter(totals_of(self._batches().filter(outcome__in=STORED)))
        self.first_failures: list[Line] = []
        self._unsaved: Counter[str] = Counter()
        self._lines: dict[str, list[Line]] = defaultdict(list)

    @property
    def stored(self) -> int:
        return sum(self.totals[outcome] for outcome in STORED)

    def start_afresh(self) -> None:
        """What earlier attempts stored stands. All else is about to be looked at again."""
        self._batches().exclude(outcome__in=STORED).delete()

    def add(self, outcome: Outcome, line: Line) -> None:
        self.totals[outcome] += 1
        self._unsaved[outcome] += 1
        if outcome == Outcome.FAILED and self.totals[outcome] <= _FIRST_FAILURES:
            self.first_failures.append(line)
        if self.totals[outcome] <= (MAX_LISTED_SKIPPED if outcome in _SKIPPED else MAX_LISTED):
            self._lines[outcome].append(line)

    def save(self) -> None:
        OutcomeBatch.objects.bulk_create(
            OutcomeBatch(
                node_id=self.node_id,
                outcome=outcome,
                count=count,
                lines=[line.to_json() for line in self._lines[outcome]],
            )
            for outcome, count in self._unsaved.items()
        )
        self._unsaved.clear()
        self._lines.clear()

    def _batches(self) -> QuerySet[OutcomeBatch]:
        return OutcomeBatch.objects.filter(node=self.node_id)


def totals_of(batches: QuerySet[OutcomeBatch]) -> dict[str, int]:
    return dict(batches.order_by().values_list("outcome").annotate(Sum("count")))


def lines_of(batches: QuerySet[OutcomeBatch]) -> Iterator[tuple[str, Outcome, list[Any]]]:
    """Each stored line with its node's name, in the order of `Outcome` and then by path."""
    found: dict[str, list[tuple[str, list[Any]]]] = defaultdict(list)
    for node, outcome, lines in batches.values_list("node__name", "outcome", "lines"):
        found[outcome] += [(node, line) for line in lines]
    for outcome in Outcome:
        for node, line in sorted(found[outcome], key=lambda one: (one[0], one[1][0])):
            yield node, outcome, line
