"""Says in words when lines fire. It describes the values that they allow, not how they are typed.

Templates that read alike in English have placeholders of different names, so that each gets its
own Chinese.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import pairwise

from headrace.core.messages import Message
from scheduling.cron.lines import Days, Line

Words = Message | str

_MOST_LISTED = 4
_MOST_WINDOWS = 2
# Weeks are read from Monday.
_WEEKDAYS = (
    Message("Monday"),
    Message("Tuesday"),
    Message("Wednesday"),
    Message("Thursday"),
    Message("Friday"),
    Message("Saturday"),
    Message("Sunday"),
)
_MONTHS = (
    Message("January"),
    Message("February"),
    Message("March"),
    Message("April"),
    Message("May"),
    Message("June"),
    Message("July"),
    Message("August"),
    Message("September"),
    Message("October"),
    Message("November"),
    Message("December"),
)
_EVERY_DAY = Days(months=tuple(range(1, 13)), weekdays=tuple(range(7)))


def describe(lines: Iterable[Line]) -> Message:
    listed: dict[Days, set[str]] = {}
    paced = []
    for line in lines:
        if pace := _pace(line):
            always = line.hourly and line.days == _EVERY_DAY
            paced.append(
                pace if always else Message("%(pace)s, %(days)s", pace=pace, days=_days(line.days))
            )
        else:
            times = (_clock(hour, minute) for hour in line.hours for minute in line.minutes)
            listed.setdefault(line.days, set()).update(times)
    fixed = [
        Message("%(days)s at %(times)s", days=_days(days), times=_list(sorted(times)))
        for days, times in listed.items()
    ]
    when = reduce(
        lambda some, more: Message("%(some)s; also %(more)s", some=some, more=more), paced + fixed
    )
    return Message("Runs %(when)s", when=when)


def _pace(line: Line) -> Message | None:
    """How often the line fires within a day, or None if its times are better listed."""
    if len(line.hours) * len(line.minutes) <= _MOST_LISTED:
        return None
    return _hourly_pace(line) if len(line.minutes) == 1 else _minutely_pace(line)


def _hourly_pace(line: Line) -> Message | None:
    (minute,) = line.minutes
    if line.hourly:
        if minute == 0:
            return Message("every hour on the hour")
        return Message("every hour at minute %(minute)s", minute=minute)
    step = min(later - earlier for earlier, later in pairwise(line.hours))
    stretches = _stretches(line.hours, step)
    if len(stretches) > _MOST_WINDOWS or any(len(hours) == 1 for hours in stretches):
        return None
    pace = Message("every hour") if step == 1 else Message("every %(count)s hours", count=step)
    return _within(pace, stretches, line.minutes)


def _minutely_pace(line: Line) -> Message:
    step = line.minutes[1] - line.minutes[0]
    # */7 is not every 7 minutes: it starts again at each full hour, 4 minutes after :56.
    even = len(line.minutes) * step == 60 and len(_stretches(line.minutes, step)) == 1
    pace = Message("every minute") if step == 1 else Message("every %(count)s minutes", count=step)
    minutes = _numbers(line.minutes)
    if line.hourly:
        if even and line.minutes[0] == 0:
            return pace
        return Message("at minutes %(minutes)s of every hour", minutes=minutes)
    stretches = _stretches(line.hours)
    if even and len(stretches) <= _MOST_WINDOWS:
        return _within(pace, stretches, line.minutes)
    hours = _numbers(line.hours)
    if len(line.hours) == 1:
        return Message("at minutes %(minutes)s of hour %(hour)s", minutes=minutes, hour=hours)
    return Message("at minutes %(minutes)s of hours %(hours)s", minutes=minutes, hours=hours)


def _within(pace: Message, stretches: list[list[int]], minutes: Sequence[int]) -> Message:
    windows = [
        Message(
            "from %(opening)s to %(closing)s",
            opening=_clock(hours[0], minutes[0]),
            closing=_clock(hours[-1], minutes[-1]),
        )
        for hours in stretches
    ]
    return Message("%(pace)s %(windows)s", pace=pace, windows=_list(windows))


def _days(days: Days) -> Message:
    months = None if len(days.months) == 12 else _spans(days.months, _month, _month_span)
    monthly, weekly = _monthly(days, months), _weekly(days, months)
    if monthly and weekly:
        return Message("%(monthly)s and %(weekly)s", monthly=monthly, weekly=weekly)
    found = monthly or weekly
    assert found, "a line names some day"
    return found


def _weekly(days: Days, months: Words | None) -> Message | None:
    if not days.weekdays:
        return None
    if len(days.weekdays) == 7:
        return Message("every day in %(months)s", months=months) if months else Message("every day")
    weekdays = _spans(_from_monday(days.weekdays), _weekday, _weekday_span)
    if months:
        return Message("every %(weekdays)s in %(months)s", weekdays=weekdays, months=months)
    return Message("every %(weekdays)s", weekdays=weekdays)


def _monthly(days: Days, months: Words | None) -> Message | None:
    lasts = [Message("the last day")] if days.last else []
    lasts += [
        Message("the last %(weekday)s", weekday=_weekday(number))
        for number in _from_monday(days.last_weekdays)
    ]
    if days.numbers:
        numbered = (
            Message("day %(number)s", number=days.numbers[0])
            if len(days.numbers) == 1
            else Message("days %(numbers)s", numbers=_numbers(days.numbers))
        )
        dates = _list([numbered, *lasts])
        if months:
            return Message("on %(dates)s of %(months)s", dates=dates, months=months)
        return Message("on %(dates)s of every month", dates=dates)
    if not lasts:
        return None
    if months:
        return Message("on %(last_days)s of %(months)s", last_days=_list(lasts), months=months)
    return Message("on %(last_days)s of every month", last_days=_list(lasts))


def _from_monday(weekdays: Iterable[int]) -> list[int]:
    return sorted(number or 7 for number in weekdays)


def _weekday(number: int) -> Message:
    return _WEEKDAYS[number - 1]


def _weekday_span(first: Words, last: Words) -> Message:
    return Message("%(first_weekday)s to %(last_weekday)s", first_weekday=first, last_weekday=last)


def _month(number: int) -> Message:
    return _MONTHS[number - 1]


def _month_span(first: Words, last: Words) -> Message:
    return Message("%(first_month)s to %(last_month)s", first_month=first, last_month=last)


def _clock(hour: int, minute: int) -> str:
    return f"{hour:02}:{minute:02}"


def _numbers(values: Sequence[int]) -> Words:
    return _spans(values, str, "{}–{}".format)


def _spans(
    values: Sequence[int], name: Callable[[int], Words], span: Callable[[Words, Words], Words]
) -> Words:
    """A list in which three or more values in a row are given by their ends."""
    items: list[Words] = []
    for stretch in _stretches(values):
        items += (
            [span(name(stretch[0]), name(stretch[-1]))] if stretch[2:] else list(map(name, stretch))
        )
    return _list(items)


def _stretches(values: Sequence[int], step: int = 1) -> list[list[int]]:
    found = [[values[0]]]
    for earlier, value in pairwise(values):
        if value - earlier != step:
            found.append([])
        found[-1].append(value)
    return found


def _list(items: Sequence[Words]) -> Words:
    if len(items) == 1:
        return items[0]
    return Message("%(items)s and %(last_item)s", items=_commas(items[:-1]), last_item=items[-1])


def _commas(items: Sequence[Words]) -> Words:
    if len(items) == 1:
        return items[0]
    half = len(items) // 2  # by halves, to keep the messages' nesting shallow
    return Message("%(items)s, %(more)s", items=_commas(items[:half]), more=_commas(items[half:]))
