"""Finding runs among very many: filters, periods, and pages in each order."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

import django_filters
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import Count, F, QuerySet, TextChoices
from django.db.models.functions import Coalesce, Now
from django.utils import timezone
from django.utils.functional import cached_property
from django.utils.translation import gettext_lazy as _

from jobs.models import Job, Kind, Run
from jobs.models.runs import TIME_TAKEN
from jobs.states import FINISHED, RUN_STATES

STATES = [(state.value, state.label) for state in RUN_STATES]
KINDS = [(kind.value, kind.label) for kind in Kind if kind != Kind.TRIAL]
# Each order but that by job is an index of `Run`. The id breaks ties.
SORTS = {
    "run": (),
    "job": (),
    "state": ("state", "finished_at"),
    "date": ("plan_time",),
    "started": ("started_at",),
    "duration": ("time_taken",),
}
NEWEST_FIRST = "-run"
_MAY_BE_EMPTY = ("started", "duration")
_HOUR, _DAY = timedelta(hours=1), timedelta(days=1)
# At the very ends of the calendar, a time cannot be put into another zone.
_IN_ANY_ZONE = [
    MinValueValidator(datetime(1000, 1, 1, tzinfo=UTC)),
    MaxValueValidator(datetime(9000, 1, 1, tzinfo=UTC)),
]


class Period(TextChoices):
    """A stretch of time up to now. Its days are those of the active time zone."""

    TODAY = "today", _("Today")
    DAY = "24h", _("Last 24 hours")
    WEEK = "7d", _("Last 7 days")
    MONTH = "30d", _("Last 30 days")

    @property
    def days(self) -> int:
        return {Period.WEEK: 7, Period.MONTH: 30}.get(self, 1)

    def start(self, now: datetime) -> datetime:
        if self == Period.DAY:
            return now.astimezone(UTC) - _DAY
        return _midnight(timezone.localdate(now) - (self.days - 1) * _DAY)

    def edges(self, now: datetime) -> list[datetime]:
        """Its start, and the end of each hour or day in it."""
        start = self.start(now)
        if self.days > 1:
            first = timezone.localdate(start)
            return [_midnight(first + number * _DAY) for number in range(self.days + 1)]
        hour = timezone.localtime(start).replace(minute=0, second=0, microsecond=0).astimezone(UTC)
        return [start, *(hour + number * _HOUR for number in range(1, (now - hour) // _HOUR + 2))]


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time(), timezone.get_current_timezone()).astimezone(UTC)


def _midnight_after(day: date, days: int) -> datetime:
    within_the_calendar = min(max(day, date.min + 3 * _DAY), date.max - 3 * _DAY)
    return _midnight(within_the_calendar + days * _DAY)


def with_duration(runs: QuerySet[Run]) -> QuerySet[Run]:
    return runs.annotate(duration=Coalesce("finished_at", Now()) - F("started_at"))


def ended(runs: QuerySet[Run], **bounds: datetime) -> QuerySet[Run]:
    """Naming the states lets PostgreSQL use the index that begins with them."""
    times = {f"finished_at__{lookup}": moment for lookup, moment in bounds.items()}
    return runs.filter(state__in=FINISHED, **times)


class _AnyOf(django_filters.BaseInFilter, django_filters.ChoiceFilter):  # type: ignore[misc]
    pass


class RunFilter(django_filters.FilterSet):  # type: ignore[misc]
    job = django_filters.NumberFilter("job_id", min_value=1, max_value=10**18)
    flow = django_filters.NumberFilter(
        "job__flow_member__flow",
        min_value=1,
        max_value=10**18,
        help_text="The id of the flow that the run's job is in now.",
    )
    state = _AnyOf(choices=STATES)
    kind = django_filters.ChoiceFilter(choices=KINDS)
    first = django_filters.DateFilter(method="from_date", help_text="The first business date.")
    last = django_filters.DateFilter(method="to_date", help_text="The last business date.")
    ended = django_filters.ChoiceFilter(choices=Period.choices, method="in_period")
    ended_from = django_filters.IsoDateTimeFilter(method="from_time", validators=_IN_ANY_ZONE)
    ended_before = django_filters.IsoDateTimeFilter(method="before_time", validators=_IN_ANY_ZONE)

    def from_date(self, runs: QuerySet[Run], name: str, day: date) -> QuerySet[Run]:
        return runs.filter(plan_time__gte=_midnight_after(day, 1))

    def to_date(self, runs: QuerySet[Run], name: str, day: date) -> QuerySet[Run]:
        return runs.filter(plan_time__lt=_midnight_after(day, 2))

    def in_period(self, runs: QuerySet[Run], name: str, period: str) -> QuerySet[Run]:
        return ended(runs, gte=Period(period).start(timezone.now()))

    def from_time(self, runs: QuerySet[Run], name: str, moment: datetime) -> QuerySet[Run]:
        return ended(runs, gte=moment)

    def before_time(self, runs: QuerySet[Run], name: str, moment: datetime) -> QuerySet[Run]:
        return ended(runs, lt=moment)


class Listing:
    """The `matching` runs in an order, for a paginator. A page's rows are taken from `shown`.

    Its ids are found first, from the nearer end, so that the runs before it are skipped within an
    index. Runs without the value that is sorted by come last in both directions.
    """

    def __init__(self, matching: QuerySet[Run], sort: str, shown: QuerySet[Run]) -> None:
        self._matching, self._shown = matching.alias(time_taken=TIME_TAKEN), shown
        self._key = sort.removeprefix("-")
        self._sign = sort.removesuffix(self._key)

    def __len__(self) -> int:
        return self._total

    def __getitem__(self, page: slice) -> list[Run]:
        start, stop, _step = page.indices(len(self))
        ids = self._by_job(start, stop) if self._key == "job" else self._by_index(start, stop)
        found = self._shown.order_by().in_bulk(ids)
        return [found[pk] for pk in ids if pk in found]

    @cached_property
    def _total(self) -> int:
        if self._key == "job":
            return sum(self._sizes.values())
        return self._matching.count()

    @cached_property
    def _sizes(self) -> dict[int, int]:
        return dict(self._matching.order_by().values_list("job").annotate(size=Count("*")))

    def _by_index(self, start: int, stop: int) -> list[int]:
        ids: list[int] = []
        for runs, size in self._parts():
            ids += _ids(runs, size, max(start, 0), min(stop, size))
            start, stop = start - size, stop - size
        return ids

    def _by_job(self, start: int, stop: int) -> list[int]:
        """No index of runs holds their jobs' names, so whole jobs are skipped by their sizes."""
        jobs = Job.objects.filter(pk__in=self._sizes).order_by(self._sign + "name")
        pieces = {}
        for job in jobs.values_list("pk", flat=True):
            size = self._sizes[job]
            if start < size and stop > 0:
                runs = self._in_order(self._matching.filter(job=job)).values_list("job", "pk")
                pieces[job] = runs[max(start, 0) : stop]
            start, stop = start - size, stop - size
        if not pieces:
            return []
        first, *others = pieces.values()
        rows = sorted(first.union(*others, all=True) if others else first, reverse=bool(self._sign))
        return [pk for job in pieces for of_job, pk in rows if of_job == job]

    def _parts(self) -> Iterator[tuple[QuerySet[Run], int]]:
        fields = SORTS[self._key]
        if self._key not in _MAY_BE_EMPTY:
            yield self._in_order(self._matching, *fields), len(self)
            return
        empty: dict[str, Any] = {f"{fields[0]}__isnull": True}
        without = self._matching.filter(**empty)
        size = without.count()
        yield self._in_order(self._matching.exclude(**empty), *fields), len(self) - size
        yield self._in_order(without, *fields), size

    def _in_order(self, runs: QuerySet[Run], *fields: str) -> QuerySet[Run]:
        return runs.order_by(*(self._sign + field for field in (*fields, "pk")))


def _ids(runs: QuerySet[Run], size: int, start: int, stop: int) -> list[int]:
    if start >= stop:
        return []
    ids = runs.values_list("pk", flat=True)
    if start <= size - stop:
        return list(ids[start:stop])
    return list(ids.reverse()[size - stop : size - start])[::-1]
