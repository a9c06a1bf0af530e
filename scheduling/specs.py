"""A schedule as users give it: its times, how long it is valid, and its rules for delays."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from itertools import takewhile
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import Field, ValidationInfo, field_validator

from headrace.core.messages import Message
from headrace.core.specs import Invalid
from jobs.parameters import Date
from scheduling.timing import Timing

INSTANT = timedelta(microseconds=1)


class ScheduleSpec(Timing):
    valid_from: Date | None = Field(None, description="The first day, in the space's zone.")
    valid_until: Date | None = Field(None, description="The last. Then the job goes offline.")
    overlap: Literal["wait", "ignore"] = Field(
        "wait", description="For a time that comes while an earlier run is unfinished."
    )
    catch_up: Literal["all", "latest"] = Field(
        "all", description="Which of the times missed while the platform was down are run."
    )

    @field_validator("valid_from", "valid_until")
    @classmethod
    def _in_order(cls, day: date | None, checked: ValidationInfo) -> date | None:
        if day and not 1900 <= day.year <= 2999:
            raise Invalid(Message("Choose a year from 1900 to 2999."))
        if day and day < (checked.data.get("valid_from") or day):
            raise Invalid(Message("The last day cannot be before the first."))
        return day

    @property
    def timeless(self) -> "ScheduleSpec":
        """A backfill also runs the times before its first day and after its last."""
        return self.model_copy(update={"valid_from": None, "valid_until": None})

    def end(self, zone: ZoneInfo) -> datetime | None:
        """The first instant at which it is no longer valid."""
        return _start_of(self.valid_until + timedelta(days=1), zone) if self.valid_until else None

    def planned_after(self, instant: datetime, zone: ZoneInfo) -> Iterator[datetime]:
        """In UTC, because Python compares two times of one zone by their wall clocks."""
        if self.valid_from:
            instant = max(instant, _start_of(self.valid_from, zone) - INSTANT)
        end = self.end(zone)
        times = (one.astimezone(UTC) for one in self.times_after(instant, zone))
        return takewhile(lambda one: end is None or one < end, times)

    def due_after(self, instant: datetime, zone: ZoneInfo) -> datetime | None:
        return next(self.planned_after(instant, zone), self.end(zone))


def _start_of(day: date, zone: ZoneInfo) -> datetime:
    return datetime.combine(day, time(), zone).astimezone(UTC)
