"""Which of an upstream job's planned times a run depends on. Nothing here reads the database."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from functools import lru_cache
from itertools import islice, pairwise, takewhile
from typing import Literal, get_args
from zoneinfo import ZoneInfo

from scheduling.cron import lines, times
from scheduling.specs import INSTANT, ScheduleSpec
from scheduling.timing import Unit

RuleName = Literal["same_period", "previous_period", "latest"]

_SHORTEST_FIRST: tuple[Unit, ...] = get_args(Unit)
_GAP_UNDER: dict[Unit, timedelta] = {
    "minute": timedelta(hours=1),
    "hour": timedelta(days=1),
    "day": timedelta(days=7),
    "week": timedelta(days=28),
}
# Gaps are measured from a fixed day and on a clock that never changes, so a period never does.
_GAPS_FROM, _GAPS = datetime(2024, 1, 1, tzinfo=UTC), 1500
# The last reaches from one 29 February that is a Monday to the next.
_LOOK_BACK = [timedelta(hours=1), *(timedelta(days=days) for days in (1, 8, 63, 370, 41 * 366))]


@dataclass(frozen=True)
class Match:
    """`times` are ascending. They were looked for from `start` to just before `end`.

    With `only_latest`, the last time before `end` is meant, even if it is before `start`.
    """

    period: Unit
    start: datetime
    end: datetime
    times: tuple[datetime, ...]
    only_latest: bool = False


def match(
    rule: str,
    planned: datetime,
    own: ScheduleSpec | None,
    upstream: ScheduleSpec | None,
    zone: ZoneInfo,
) -> Match:
    period = max(period_of(own), period_of(upstream), key=_SHORTEST_FIRST.index)
    start, end = bounds(period, planned, zone)
    if rule == "previous_period":
        start, end = bounds(period, start - INSTANT, zone)
    if rule == "latest":
        end = planned.astimezone(UTC) + INSTANT
    elif upstream is None:
        return Match(period, start, end, ())
    elif within := _between(upstream, start, end, zone):
        return Match(period, start, end, within)
    latest = latest_before(upstream, end, zone) if upstream else None
    earlier = bounds(period, start - INSTANT, zone)[0]
    return Match(period, earlier, end, (latest,) if latest else (), only_latest=True)


def period_of(spec: ScheduleSpec | None) -> Unit:
    """A job without a schedule counts as daily."""
    if spec is None:
        return "day"
    return spec.every or _period_of_lines(spec.lines)


def bounds(period: Unit, instant: datetime, zone: ZoneInfo) -> tuple[datetime, datetime]:
    """The period round an instant, in UTC. Weeks begin on Monday. A repeated hour is two."""
    local = instant.astimezone(zone)
    if period in ("minute", "hour"):
        minutes = local.minute if period == "hour" else 0
        start = instant.astimezone(UTC).replace(second=0, microsecond=0)
        start -= timedelta(minutes=minutes)
        return start, start + timedelta(minutes=60 if period == "hour" else 1)
    day = local.date()
    if period == "day":
        first, following = day, day + timedelta(days=1)
    elif period == "week":
        first = day - timedelta(days=day.weekday())
        following = first + timedelta(days=7)
    else:
        first = day.replace(day=1)
        following = (first + timedelta(days=31)).replace(day=1)
    return (
        datetime.combine(first, time(), zone).astimezone(UTC),
        datetime.combine(following, time(), zone).astimezone(UTC),
    )


@lru_cache(maxsize=4096)
def latest_before(spec: ScheduleSpec, end: datetime, zone: ZoneInfo) -> datetime | None:
    end = min(end, spec.end(zone) or end)
    for reach in _LOOK_BACK:
        if last := deque(_times(spec, end - reach, end, zone), maxlen=1):
            return last[0]
    return None


@lru_cache(maxsize=128)
def _between(
    spec: ScheduleSpec, start: datetime, end: datetime, zone: ZoneInfo
) -> tuple[datetime, ...]:
    return tuple(_times(spec, start, end, zone))


def _times(
    spec: ScheduleSpec, start: datetime, end: datetime, zone: ZoneInfo
) -> Iterator[datetime]:
    return takewhile(lambda one: one < end, spec.planned_after(start - INSTANT, zone))


@lru_cache(maxsize=1024)
def _period_of_lines(cron: tuple[str, ...]) -> Unit:
    planned = times.times_after(map(lines.read, cron), _GAPS_FROM, UTC)
    # The calendar repeats after 28 years.
    sample = takewhile(lambda one: one.year <= _GAPS_FROM.year + 28, islice(planned, _GAPS))
    gap = min((later - earlier for earlier, later in pairwise(sample)), default=timedelta.max)
    return next((unit for unit, limit in _GAP_UNDER.items() if gap < limit), "month")
