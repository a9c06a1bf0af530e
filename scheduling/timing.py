"""When a job is due, as its user said it: by the form or by cron lines. No Django here."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from datetime import datetime, tzinfo
from typing import Annotated, Any, Literal, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    StringConstraints,
    ValidationInfo,
    field_validator,
)

from headrace.core.messages import Message
from headrace.core.specs import Invalid, Spec
from scheduling.cron import lines, sentences, times

MAX_LINES = 10
MAX_TIMES = 10

Unit = Literal["minute", "hour", "day", "week", "month"]
Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
Day = int | Literal["last"]

_WINDOW = ("interval", "from_hour", "to_hour", "weekdays")
_REQUIRED = {"day": ("at",), "week": ("at", "weekdays"), "month": ("at", "days")}
_ALLOWED = {"minute": _WINDOW, "hour": (*_WINDOW, "minute"), **_REQUIRED}
_LONGEST_INTERVAL = {"minute": 59, "hour": 23}
_CLOCK = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9])(?::00)?")
# Entries before blank and repeated ones are dropped.
_MOST_TYPED = 100


def _listed(value: object) -> object:
    """One entry may stand for a list, and so may a text with an entry on each line."""
    if isinstance(value, str):
        value = value.splitlines()
    elif isinstance(value, int):
        value = [value]
    if isinstance(value, list) and len(value) > _MOST_TYPED:
        raise Invalid(Message("This list is too long."))
    return value


def _cron_line(typed: str) -> str:
    if text := lines.tidy(typed):
        lines.read(text)
    return text


def _distinct_lines(typed: tuple[str, ...]) -> tuple[str, ...]:
    distinct = tuple(dict.fromkeys(filter(None, typed)))
    if not distinct:
        raise Invalid(Message("Write at least one cron line."))
    if len(distinct) > MAX_LINES:
        raise Invalid(Message("Give at most %(limit)s different cron lines.", limit=MAX_LINES))
    return distinct


def _time_of_day(typed: str) -> str:
    found = _CLOCK.fullmatch(unicodedata.normalize("NFKC", typed).strip())
    if not found:
        raise Invalid(Message("Write a time of day in hours and minutes, such as 01:30."))
    return f"{found[1]:0>2}:{found[2]}"


def _distinct_times(typed: tuple[str, ...]) -> tuple[str, ...]:
    if len(set(typed)) > MAX_TIMES:
        raise Invalid(Message("Give at most %(limit)s different times.", limit=MAX_TIMES))
    return tuple(sorted(set(typed)))


def _lower(typed: object) -> object:
    return typed.lower() if isinstance(typed, str) else typed


def _day(typed: object) -> Day:
    if _lower(typed) in ("last", "l"):
        return "last"
    if isinstance(typed, str | int) and re.fullmatch("0?[1-9]|[12][0-9]|3[01]", str(typed)):
        return int(typed)
    raise Invalid(Message("A day of the month is a number from 1 to 31, or last."))


CronLines = Annotated[
    tuple[Annotated[str, StringConstraints(max_length=500), AfterValidator(_cron_line)], ...],
    BeforeValidator(_listed),
    AfterValidator(_distinct_lines),
]
TimeOfDay = Annotated[str, AfterValidator(_time_of_day)]
Times = Annotated[
    tuple[TimeOfDay, ...],
    BeforeValidator(_listed),
    AfterValidator(_distinct_times),
]
Weekdays = Annotated[
    tuple[Annotated[Weekday, BeforeValidator(_lower)], ...],
    BeforeValidator(_listed),
    AfterValidator(lambda chosen: tuple(day for day in get_args(Weekday) if day in chosen)),
]
Days = Annotated[
    tuple[Annotated[Day, PlainValidator(_day, json_schema_input_type=Day)], ...],
    BeforeValidator(_listed),
    AfterValidator(lambda chosen: tuple(day for day in (*range(1, 32), "last") if day in chosen)),
]


def _optional() -> Any:
    """A key that is checked even when it is left out, and is then left out of dumps too."""
    return Field(None, validate_default=True, exclude_if=lambda value: value is None)


class Timing(Spec):
    """Either `cron`, or `every` with the keys that suit its unit."""

    cron: CronLines | None = _optional()
    every: Unit | None = _optional()
    interval: Annotated[int, Field(ge=1)] | None = _optional()
    minute: Annotated[int, Field(ge=0, le=59)] | None = _optional()
    from_hour: Annotated[int, Field(ge=0, le=23)] | None = _optional()
    to_hour: Annotated[int, Field(ge=0, le=23)] | None = _optional()
    weekdays: Weekdays | None = _optional()
    days: Days | None = _optional()
    at: Times | None = _optional()

    @field_validator("every")
    @classmethod
    def _one_way(cls, every: Unit | None, info: ValidationInfo) -> Unit | None:
        has_cron = info.data.get("cron", "refused") is not None
        if has_cron and every:
            raise Invalid(Message("Give either cron or every, not both."))
        if not (has_cron or every):
            raise Invalid(
                Message("Say when to run: give cron, or every (minute, hour, day, week or month).")
            )
        return every

    @field_validator("interval", "minute", "from_hour", "to_hour", "weekdays", "days", "at")
    @classmethod
    def _suits_the_unit(cls, value: Any, info: ValidationInfo) -> Any:
        if "every" not in info.data:  # it was refused
            return value
        every, key = info.data["every"], info.field_name
        if value is None and key not in _REQUIRED.get(every, ()):
            return None
        if key not in _ALLOWED.get(every, ()):
            way = f"every: {every}" if every else "cron"
            raise Invalid(Message("%(key)s does not go with %(way)s.", key=key, way=way))
        if value in (None, ()):
            if key == "at":
                raise Invalid(Message("Give at least one time of day."))
            raise Invalid(Message("Choose at least one day."))
        if key == "interval" and value > (longest := _LONGEST_INTERVAL[every]):
            raise Invalid(Message("This must be at most %(limit)s.", limit=longest))
        return value

    @property
    def lines(self) -> tuple[str, ...]:
        """The cron lines, as typed or as the form compiles to them."""
        if self.cron:
            return self.cron
        days = _joined("L" if day == "last" else day for day in self.days or ())
        dates = f"{days} * {_joined(self.weekdays or ()).upper()}"
        if self.at:
            return tuple(f"{int(at[3:])} {int(at[:2])} {dates}" for at in self.at)
        step = self.interval or 1
        if self.every == "minute":
            return (f"{_stepped('*', step)} {self._hours(1)} {dates}",)
        return (f"{self.minute or 0} {self._hours(step)} {dates}",)

    def times_after(self, instant: datetime, zone: tzinfo) -> Iterator[datetime]:
        """The planned times strictly after `instant`: in UTC, ascending, each once."""
        return times.times_after(map(lines.read, self.lines), instant, zone)

    def describe(self) -> Message:
        return sentences.describe(map(lines.read, self.lines))

    def _hours(self, step: int) -> str:
        first, last = self.from_hour or 0, 23 if self.to_hour is None else self.to_hour
        if first <= last:
            return _hour_range(first, last, step)
        # The window spans midnight, and the count of hours goes on across it.
        hours = range(first, last + 25, step)
        evening = [hour for hour in hours if hour < 24]
        morning = [hour - 24 for hour in hours if hour >= 24]
        return _joined(_hour_range(part[0], part[-1], step) for part in (morning, evening) if part)


def _hour_range(first: int, last: int, step: int) -> str:
    if first == last:
        return str(first)
    return _stepped("*" if (first, last) == (0, 23) else f"{first}-{last}", step)


def _stepped(span: str, step: int) -> str:
    return span if step == 1 else f"{span}/{step}"


def _joined(terms: Iterable[object]) -> str:
    return ",".join(map(str, terms)) or "*"
