"""Reads a cron line into the values that it allows, or says which part is wrong."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from headrace.core.messages import Message
from headrace.core.specs import Invalid

WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")

_MOST_DAYS = dict(enumerate((31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31), start=1))
_UNRESTRICTED = ("*", "?", "*/1")
_VALUE = r"[0-9]+|[A-Z]{3}"
_TERM = re.compile(rf"(?:\*|(?P<first>{_VALUE})(?:-(?P<last>{_VALUE}))?)(?:/(?P<step>[0-9]+))?")
_LAST_WEEKDAY = re.compile(rf"({_VALUE})L")


@dataclass(frozen=True)
class Days:
    """A day of `months` matches if any of the other parts names it. Sunday is 0."""

    months: tuple[int, ...]
    numbers: tuple[int, ...] = ()
    last: bool = False
    weekdays: tuple[int, ...] = ()
    last_weekdays: tuple[int, ...] = ()


@dataclass(frozen=True)
class Line:
    minutes: tuple[int, ...]
    hours: tuple[int, ...]
    days: Days
    # The minutes were written with * or /: a pace to keep, not times on the clock.
    paced: bool

    @property
    def hourly(self) -> bool:
        return len(self.hours) == 24


def tidy(typed: str) -> str:
    """The line as it is stored: plain characters, capitals and single spaces."""
    spaced = " ".join(unicodedata.normalize("NFKC", typed).upper().split())
    return re.sub(" ?, ?", ",", spaced)


@lru_cache(maxsize=4096)
def read(text: str) -> Line:
    """`text` is a tidy line."""
    minute, hour, day, month, weekday = _five_fields(text)
    return Line(
        minutes=_MINUTE.values(minute.split(",")),
        hours=_HOUR.values(hour.split(",")),
        days=_days(day, month, weekday),
        paced="*" in minute or "/" in minute,
    )


def _five_fields(text: str) -> list[str]:
    fields = text.split()
    if "#" in text:
        raise Invalid(Message("# (the nth weekday of a month) is not supported."))
    if len(fields) in (6, 7):
        raise Invalid(
            Message(
                "Seconds and years are not supported. "
                "Write five fields: minute, hour, day, month and weekday."
            )
        )
    if len(fields) != 5:
        raise Invalid(
            Message(
                "Write five fields, with spaces between them: minute, hour, day, month and "
                "weekday. This line has %(count)s.",
                count=len(fields),
            )
        )
    return fields


def _days(day: str, month: str, weekday: str) -> Days:
    day_terms = [] if day in _UNRESTRICTED else day.split(",")
    weekday_terms = [] if weekday in _UNRESTRICTED else weekday.split(",")
    numbers = _DAY.values([term for term in day_terms if term != "L"])
    months = _MONTH.values(month.split(","))
    weekdays = _weekdays([term for term in weekday_terms if not _LAST_WEEKDAY.fullmatch(term)])
    last_weekdays = _weekdays(
        [term[:-1] for term in weekday_terms if _LAST_WEEKDAY.fullmatch(term)]
    )

    longest = max(_MOST_DAYS[number] for number in months)
    numbers = tuple(number for number in numbers if number <= longest)
    if not (day_terms or weekday_terms) or len(numbers) == longest or len(weekdays) == 7:
        return Days(months, weekdays=tuple(range(7)))
    if not (numbers or "L" in day_terms or weekday_terms):
        raise Invalid(
            Message(
                "This date never comes: month %(month)s has no day %(day)s.", month=month, day=day
            )
        )
    return Days(months, numbers, "L" in day_terms, weekdays, last_weekdays)


def _weekdays(terms: list[str]) -> tuple[int, ...]:
    return tuple(sorted({number % 7 for number in _WEEKDAY.values(terms)}))


@dataclass(frozen=True)
class _Field:
    label: Message
    low: int
    high: int
    names: tuple[str, ...] = ()

    def values(self, terms: list[str]) -> tuple[int, ...]:
        try:
            return tuple(sorted({value for term in terms for value in self._expand(term)}))
        except Invalid as error:
            raise Invalid(
                Message("%(cron_field)s: %(problem)s", cron_field=self.label, problem=error.message)
            ) from None

    def _expand(self, term: str) -> range:
        found = _TERM.fullmatch(term)
        if not found:
            raise Invalid(_unreadable(term))
        first, last = self.low, self.high
        if found["first"]:
            first = self._number(found["first"])
            if found["last"]:
                last = self._number(found["last"])
            elif not found["step"]:
                last = first
        if self is _WEEKDAY and first > last:  # Sunday stands at both ends of the week
            first, last = (0, last) if first == 7 else (first, last or 7)
        if first > last:
            raise Invalid(
                Message(
                    "%(range)s runs backwards. Write it as two ranges: %(ranges)s.",
                    range=f"{found['first']}-{found['last']}",
                    ranges=f"{first}-{self.high},{self.low}-{last}",
                )
            )
        step, size = int(found["step"] or 1), len(self.names) or self.high - self.low + 1
        if not 1 <= step <= size:
            raise Invalid(
                Message("the step in %(term)s must be from 1 to %(most)s.", term=term, most=size)
            )
        return range(first, last + 1, step)

    def _number(self, word: str) -> int:
        if word in self.names:
            return self.names.index(word) + self.low
        if word.isdecimal() and self.low <= int(word) <= self.high:
            return int(word)
        allowed = f"{self.low}-{self.high}"
        if self.names:
            allowed += f", {self.names[0]}-{self.names[-1]}"
        raise Invalid(
            Message("%(value)s is not among its values (%(allowed)s).", value=word, allowed=allowed)
        )


def _unreadable(term: str) -> Message:
    if not term:
        return Message("a comma needs a value on each side.")
    if re.fullmatch(r"(?:[0-9]*|L)W", term):
        return Message("W (the nearest working day) is not supported.")
    if "?" in term:
        return Message("? can only be the whole day field or the whole weekday field.")
    if re.fullmatch(r"[0-9]*L(?:[-/].*)?", term):
        return Message(
            "write L in the day field for the last day, or after a weekday, "
            "as in 6L for the last Saturday."
        )
    return Message("%(term)s cannot be read. Write it like 5, 1-5, */2 or 1,3,5.", term=term)


_MINUTE = _Field(Message("Minute field"), 0, 59)
_HOUR = _Field(Message("Hour field"), 0, 23)
_DAY = _Field(Message("Day field"), 1, 31)
_MONTH = _Field(Message("Month field"), 1, 12, MONTHS)
_WEEKDAY = _Field(Message("Weekday field"), 0, 7, WEEKDAYS)
