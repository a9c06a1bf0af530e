"""Which planned times a backfill runs, and in what order. Nothing here reads the database."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import accumulate, pairwise, takewhile
from zoneinfo import ZoneInfo

from scheduling.specs import INSTANT, ScheduleSpec
from scheduling.upstream import periods

DAILY = ScheduleSpec.model_validate({"cron": ["0 0 * * *"]})

Times = Mapping[int, Sequence[datetime]]  # by job, ascending


@dataclass(frozen=True)
class Network:
    """`links` gives each job's other upstream jobs with their rules. `order` has those first."""

    order: Sequence[int]
    links: Mapping[int, Sequence[tuple[int, str]]]
    specs: Mapping[int, ScheduleSpec]
    zone: ZoneInfo

    def spec(self, job: int) -> ScheduleSpec:
        return self.specs.get(job, DAILY)

    def times(self, job: int, start: datetime, end: datetime) -> Iterator[datetime]:
        found = self.spec(job).times_after(start - INSTANT, self.zone)
        return takewhile(lambda one: one < end, found)

    def needed(self, job: int, planned: datetime, upstream: int, rule: str) -> Sequence[datetime]:
        return periods.match(rule, planned, self.spec(job), self.spec(upstream), self.zone).times


def in_rounds(network: Network, times: Times, *, apart: bool) -> list[tuple[int, int, datetime]]:
    """Round, job and planned time, each after all that it depends on.

    A round is a date. What depends on a later date, as a weekly job does on its seven days, joins
    that date. With `apart`, a job must not write again before its readers have run, so where
    whole dates would allow that, each moment is a round, as under the scheduler.
    """
    ready = _ready_at(network, times)
    by_moment = apart and _dates_would_mix(network, times)
    steps = sorted(
        (moment, rank, planned, job)
        for rank, job in enumerate(network.order)
        for planned, moment in zip(times[job], ready[job], strict=True)
    )
    keys = [step[0] if by_moment else step[0].astimezone(network.zone).date() for step in steps]
    numbers = accumulate((one != other for one, other in pairwise(keys)), initial=0)
    return [(number, step[3], step[2]) for number, step in zip(numbers, steps, strict=False)]


def following(
    network: Network, job: int, planned: datetime, now: datetime
) -> Iterator[tuple[int, list[datetime]]]:
    """Job by job, the past times that depend on this one, directly or not, and this one itself."""
    times: dict[int, list[datetime]] = {}
    for one in network.order:
        found = {planned} if one == job else set()
        for upstream, rule in network.links.get(one, ()):
            if times.get(upstream):
                found.update(_dependants(network, one, upstream, rule, times[upstream], now))
        times[one] = sorted(found)
        yield one, times[one]


def _dependants(
    network: Network, job: int, upstream: int, rule: str, times: list[datetime], now: datetime
) -> Iterator[datetime]:
    specs, zone = (network.spec(job), network.spec(upstream)), network.zone
    period = periods.match(rule, times[0], *specs, zone).period
    # A time is meant at most until the period after that of the upstream job's next.
    end = next(specs[1].times_after(times[-1], zone), now)
    for _ in range(2):
        end = periods.bounds(period, end, zone)[1]
    start = periods.bounds(period, times[0], zone)[0]
    for planned in network.times(job, start, min(end, now)):
        if among(times, network.needed(job, planned, upstream, rule)):
            yield planned


def among(times: Sequence[datetime], needed: Sequence[datetime]) -> range:
    """The positions in `times` that lie within `needed`."""
    if not needed:
        return range(0)
    return range(bisect_left(times, needed[0]), bisect_right(times, needed[-1]))


def _ready_at(network: Network, times: Times) -> dict[int, list[datetime]]:
    """When the scheduler would have started each, if runs took no time."""
    ready: dict[int, list[datetime]] = {}
    # Jobs of a flow mostly share their schedule, so few of their links differ.
    matched: dict[tuple[ScheduleSpec, ScheduleSpec, str], dict[datetime, Sequence[datetime]]] = {}
    for job in network.order:
        moments = list(times[job])
        for upstream, rule in network.links.get(job, ()):
            if not times.get(upstream):
                continue
            known = matched.setdefault((network.spec(job), network.spec(upstream), rule), {})
            for index, planned in enumerate(times[job]):
                if planned not in known:
                    needed = network.needed(job, planned, upstream, rule)
                    known[planned] = [*needed[:1], *needed[-1:]]
                if found := among(times[upstream], known[planned]):
                    moments[index] = max(moments[index], ready[upstream][found[-1]])
        ready[job] = list(accumulate(moments, max))
    return ready


def _dates_would_mix(network: Network, times: Times) -> bool:
    rules = {rule for job in times for other, rule in network.links.get(job, ()) if other in times}
    gaps = (later - earlier for own in times.values() for earlier, later in pairwise(own))
    # A day can be an hour short.
    return bool(rules - {"same_period"}) or any(gap < timedelta(hours=23) for gap in gaps)
