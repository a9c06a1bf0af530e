"""Going through a source's listing to find the files that have to be fetched."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import timedelta

from django.utils import timezone

from filesync.filters import NameFilter, Period
from filesync.ledger import Known, Ledger, modified_at
from filesync.models import Outcome
from filesync.outcomes import Line, Tally
from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.transfer.remotes import Entry, Unusable
from jobs.context import NodeContext

_LOOKED_UP_AT_ONCE = 2000
_BY_NAME = Message("Its name matches no expression.")
_BY_TIME = Message("It was last changed outside the period.")


@dataclass(frozen=True)
class Wanted:
    """`known` is what the ledger said of the file when it was listed."""

    entry: Entry
    known: Known | None


@dataclass(frozen=True)
class Choice:
    names: NameFilter
    period: Period
    settle_seconds: int
    # Otherwise a folder is made only for a file: few of many might be wanted.
    every_directory: bool


@dataclass
class Plan:
    """`directories` are paths below the target."""

    files: list[Wanted] = field(default_factory=list)
    directories: list[str] = field(default_factory=list)


def line_of(entry: Entry, reason: Message | None = None) -> Line:
    return Line(entry.path, entry.size, entry.modified, reason)


class Planner:
    """Tallies every file that it does not put in the plan."""

    def __init__(self, choice: Choice, ledger: Ledger, tally: Tally, context: NodeContext) -> None:
        self._choice, self._ledger, self._tally, self._context = choice, ledger, tally, context
        self._settled_before = timezone.now() - timedelta(seconds=choice.settle_seconds)
        self._plan = Plan()

    def plan(self, listing: Iterable[Entry | Unusable]) -> Plan:
        chosen: list[Entry] = []
        for entry in listing:
            self._context.cancellation.check()
            if isinstance(entry, Unusable):
                self._pass_over(entry)
            elif entry.is_directory:
                if self._choice.every_directory and self._is_storable(entry):
                    self._plan.directories.append("/".join(entry.parts))
            elif self._is_chosen(entry) and self._is_storable(entry):
                chosen.append(entry)
                if len(chosen) == _LOOKED_UP_AT_ONCE:
                    self._compare(chosen)
                    chosen = []
        self._compare(chosen)
        return self._plan

    def _pass_over(self, entry: Unusable) -> None:
        if entry.file_name is not None and not self._choice.names.takes(entry.file_name):
            self._tally.add(Outcome.FILTERED, Line(entry.path, reason=_BY_NAME))
        else:
            outcome = Outcome.FILTERED if entry.harmless else Outcome.FAILED
            self._tally.add(outcome, Line(entry.path, reason=entry.reason))

    def _is_chosen(self, entry: Entry) -> bool:
        if not self._choice.names.takes(entry.name):
            self._tally.add(Outcome.FILTERED, line_of(entry, _BY_NAME))
        elif not self._choice.period.takes(modified_at(entry)):
            self._tally.add(Outcome.FILTERED, line_of(entry, _BY_TIME))
        else:
            return True
        return False

    def _is_storable(self, entry: Entry) -> bool:
        try:
            self._ledger.check(entry)
        except Refused as refusal:
            self._tally.add(Outcome.FAILED, line_of(entry, refusal.message))
            return False
        return True

    def _compare(self, entries: list[Entry]) -> None:
        seconds = self._choice.settle_seconds
        for entry, known in zip(entries, self._ledger.look_up(entries), strict=True):
            if known and self._ledger.is_current(entry, known):
                # What an earlier attempt at this node stored has been tallied as that.
                if known.stored_by != self._tally.node_id:
                    self._tally.add(Outcome.UNCHANGED, line_of(entry))
            elif seconds and modified_at(entry) > self._settled_before:
                reason = Message("It was changed less than %(seconds)s s ago.", seconds=seconds)
                self._tally.add(Outcome.POSTPONED, line_of(entry, reason))
            else:
                self._plan.files.append(Wanted(entry, known))
