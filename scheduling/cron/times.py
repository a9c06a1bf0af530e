"""When lines fire: first on the wall clock, then as instants, by our daylight-saving rule."""

import heapq
from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator
from datetime import MAXYEAR, UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache

from apscheduler.triggers.cron import CronTrigger

from scheduling.cron.lines import WEEKDAYS, Days, Line

# A change of zone in the calendar's last year could overflow.
_END = datetime(MAXYEAR - 1, 12, 31, tzinfo=UTC)


def times_after(lines: Iterable[Line], instant: datetime, zone: tzinfo) -> Iterator[datetime]:
    """The times of all lines, ascending and each once.

    They are in UTC, since Python compares two times of one zone by the clock, which is wrong in
    a repeated hour.
    """
    if instant >= _END:
        return
    latest = instant.astimezone(UTC)
    wall = instant.astimezone(zone).replace(tzinfo=None)
    # In the first pass of a repeated hour, earlier readings of the clock are yet to come again.
    first, second = _readings(wall, zone)
    start = wall - (second - first)
    for found in heapq.merge(*(_instants(line, start, zone) for line in lines)):
        if found > latest:
            yield (latest := found)


def _instants(line: Line, start: datetime, zone: tzinfo) -> Iterator[datetime]:
    repeats: deque[datetime] = deque()
    for wall in _wall_times(line, start):
        first, second = _readings(wall, zone)
        if first > second:  # the clock skips this time
            if line.hourly:
                continue
            while first > second:
                wall += timedelta(minutes=1)
                first, second = _readings(wall, zone)
        while repeats and repeats[0] < first:
            yield repeats.popleft()
        yield first
        if first < second and (line.hourly or line.paced):
            repeats.append(second)


def _readings(wall: datetime, zone: tzinfo) -> tuple[datetime, datetime]:
    """What `wall` means before a change of the clock and after it; mostly the same instant."""
    return (
        wall.replace(tzinfo=zone, fold=0).astimezone(UTC),
        wall.replace(tzinfo=zone, fold=1).astimezone(UTC),
    )


def _wall_times(line: Line, start: datetime) -> Iterator[datetime]:
    day = _first_day(line.days, start.date())
    while day:
        since = start.time() if day == start.date() else time.min
        for hour in line.hours[bisect_left(line.hours, since.hour) :]:
            passed = bisect_left(line.minutes, since.minute) if hour == since.hour else 0
            for minute in line.minutes[passed:]:
                yield datetime.combine(day, time(hour, minute))
        day = _first_day(line.days, day + timedelta(days=1))


@lru_cache(maxsize=4096)
def _first_day(days: Days, since: date) -> date | None:
    midnight = datetime.combine(since, time.min, UTC)
    found = (trigger.get_next_fire_time(None, midnight) for trigger in _triggers(days))
    return min((when.date() for when in found if when), default=None)


@lru_cache(maxsize=1024)
def _triggers(days: Days) -> list[CronTrigger]:
    """One trigger wants both its day and its weekday to match, so each gets its own.

    Weekdays go by name, because APScheduler counts from Monday.
    """
    fields = {
        "day": [
            *map(str, days.numbers),
            *(["last"] if days.last else []),
            *(f"last {WEEKDAYS[number]}" for number in days.last_weekdays),
        ],
        "day_of_week": [WEEKDAYS[number] for number in days.weekdays],
    }
    month = ",".join(map(str, days.months))
    return [
        CronTrigger(month=month, **{name: ",".join(terms)}, end_date=_END, timezone=UTC)
        for name, terms in fields.items()
        if terms
    ]
