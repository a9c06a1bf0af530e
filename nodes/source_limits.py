"""A source's cap on connections and its rate limit, shared by all jobs on all machines."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from django.db import Error as DatabaseError
from django.db import connection as metadata
from django.db import transaction
from django.db.models import QuerySet

from headrace.core.cancellation import Cancelled
from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.sources.models import Source
from headrace.transfer.rows import Chunk
from jobs.context import NodeContext
from jobs.models import Run, State
from nodes.models import ConnectionShare

_ASK_SECONDS = 0.2
_RATE_SECONDS = 1.0
_JOBS_NAMED = 3


class Share:
    """`connections` is how many the attempt may have open at once."""

    def __init__(self, source: Source, context: NodeContext) -> None:
        self.connections = 0
        self._source, self._context = source, context
        self._place = ConnectionShare(source=source, attempt_id=context.attempt_id)
        self._thread = threading.current_thread()
        self._rate: float | None = None
        self._rate_until = 0.0

    def take(self, wanted: int) -> None:
        """Wait in line for a free connection, and take as many of those wanted as are free."""
        report = self._context.report
        self._place.save()
        if not self._granted(wanted):
            report.log(_waiting_for(self._source))
            started = time.monotonic()
            while not self._granted(wanted):
                self._pause(_ASK_SECONDS)
            seconds = f"{time.monotonic() - started:.1f}"
            report.log(Message("Waited %(seconds)s s for a connection.", seconds=seconds))
        if self.connections < wanted:
            message = Message(
                "The cap of source %(source)s leaves %(count)s of the %(wanted)s connections "
                "that this node could use.",
                source=self._source,
                count=self.connections,
                wanted=wanted,
            )
            report.log(message)
        if self._source.max_rows_per_second:
            report.log(_held_back_by(self._source))

    def keep(self, connections: int) -> None:
        """Give back all but so many."""
        if connections >= self.connections:
            return
        self.connections = connections
        ConnectionShare.objects.filter(pk=self._place.pk).update(connections=connections)

    def release(self) -> None:
        # Should this fail, the share still ends with its attempt.
        with suppress(DatabaseError):
            if self._place.pk:
                self._place.delete()

    def paced(self, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
        """The chunks, no faster than this attempt's part of the rate limit."""
        paid_until = time.monotonic()
        for chunk in chunks:
            owed = float(chunk.rows)
            while owed > 0 and (rate := self._present_rate()):
                now = time.monotonic()
                # Time that was spent elsewhere counts, but does not add up to a burst.
                paid_until = max(paid_until, now - _RATE_SECONDS)
                rows = min(owed, rate * _ASK_SECONDS)
                owed -= rows
                paid_until += rows / rate
                self._pause(paid_until - now)
            yield chunk

    def _granted(self, wanted: int) -> bool:
        with transaction.atomic():
            sources = Source.objects.select_for_update(no_key=True).filter(pk=self._source.pk)
            cap = sources.values_list("max_connections", flat=True).first()
            if cap is None:
                raise Refused(Message("There is no source %(name)s.", name=self._source.name))
            live = _live(self._source)
            ConnectionShare.objects.filter(source=self._source).exclude(pk__in=live).delete()
            shares = dict(live.values_list("pk", "connections"))
            if self._place.pk not in shares:
                raise Cancelled  # the attempt was given up on
            first_in_line = next(place for place, held in shares.items() if not held)
            free = cap - sum(shares.values())
            if first_in_line != self._place.pk or free < 1:
                return False
            self.connections = self._place.connections = min(wanted, free)
            self._place.save(update_fields=["connections"])
            return True

    def _present_rate(self) -> float | None:
        """The limit may be changed, and other transfers come and go, while this one runs."""
        if time.monotonic() >= self._rate_until:
            try:
                holders = _live(self._source).exclude(connections=0)
                limits = list(holders.values_list("source__max_rows_per_second", flat=True))
                if limits:
                    self._rate = limits[0] and limits[0] / len(limits)
            except DatabaseError:
                metadata.close()  # the last rate holds through an outage
            if threading.current_thread() is not self._thread:
                metadata.close()
            self._rate_until = time.monotonic() + _RATE_SECONDS
        return self._rate

    def _pause(self, seconds: float) -> None:
        self._context.cancellation.check()
        time.sleep(max(seconds, 0))


@contextmanager
def share_of(source: Source, context: NodeContext, wanted: int) -> Iterator[Share]:
    """Enter this before locking a table, or two nodes could each wait for what the other holds."""
    share = Share(source, context)
    try:
        share.take(wanted)
        yield share
    finally:
        share.release()


def waits_of(run: Run) -> dict[str, Message]:
    """By the keys of the run's nodes that stand in line for a connection, or are paced."""
    shares = ConnectionShare.objects.filter(attempt__node__run=run, attempt__state=State.RUNNING)
    return {
        share.attempt.node.key: (_held_back_by if share.connections else _waiting_for)(share.source)
        for share in shares.select_related("source", "attempt__node")
        if share.source.max_rows_per_second or not share.connections
    }


def _held_back_by(source: Source) -> Message:
    return Message(
        "Source %(source)s allows %(limit)s rows a second, for all jobs together.",
        source=source,
        limit=source.max_rows_per_second,
    )


def _live(source: Source) -> QuerySet[ConnectionShare]:
    return ConnectionShare.objects.filter(source=source, attempt__state=State.RUNNING)


def _waiting_for(source: Source) -> Message:
    holders = _live(source).exclude(connections=0)
    jobs = list(dict.fromkeys(holders.values_list("attempt__node__run__job__name", flat=True)))
    if not jobs:
        return Message("It waits for a connection to source %(source)s.", source=source)
    return Message(
        "It waits for a connection to source %(source)s, whose cap of %(cap)s is taken by "
        "%(jobs)s.",
        source=source,
        cap=source.max_connections,
        jobs=", ".join(jobs[:_JOBS_NAMED]) + ("…" if jobs[_JOBS_NAMED:] else ""),
    )
