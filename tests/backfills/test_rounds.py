import random
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from scheduling.backfills.rounds import Network, following, in_rounds
from scheduling.specs import ScheduleSpec

ZONE = ZoneInfo("Europe/Berlin")  # whose clocks change within the range
START, END = datetime(2024, 3, 20, tzinfo=ZONE), datetime(2024, 4, 9, tzinfo=ZONE)
CRONS = ["15 */6 * * *", "30 2 * * *", "0 23 * * *", "0 4 * * MON", "0 4 * * FRI", "0 5 1 * *"]
RULES = ["same_period", "previous_period", "latest"]


def random_network(dice):
    jobs = list(range(6))
    links = {
        job: [(one, dice.choice(RULES)) for one in range(job) if dice.random() < 0.4]
        for job in jobs
    }
    specs = {job: ScheduleSpec(cron=[dice.choice(CRONS)]) for job in jobs[1:]}
    return Network(jobs, links, specs, ZONE)


def needs(network, job, planned):
    for upstream, rule in network.links[job]:
        yield from ((upstream, one) for one in network.needed(job, planned, upstream, rule))


@pytest.mark.parametrize("seed", range(20))
def test_every_time_comes_once_and_after_all_that_it_needs(seed):
    network = random_network(random.Random(seed))
    times = {job: list(network.times(job, START, END)) for job in network.order}
    steps = in_rounds(network, times, apart=seed % 2 == 0)
    position = {(job, planned): index for index, (_, job, planned) in enumerate(steps)}
    assert [step[0] for step in steps] == sorted(step[0] for step in steps)
    for job, own in times.items():
        assert [planned for _, one, planned in steps if one == job] == own
    for step, index in position.items():
        assert all(position.get(needed, -1) < index for needed in needs(network, *step))


@pytest.mark.parametrize("seed", range(10))
def test_a_rerun_reaches_exactly_what_depends_on_it(seed):
    network, now = random_network(random.Random(seed)), END + timedelta(days=40)
    planned = next(network.times(0, START, END))
    expected = {(0, planned)}
    for job in network.order:
        for one in network.times(job, START - timedelta(days=70), now):
            if not expected.isdisjoint(needs(network, job, one)):
                expected.add((job, one))
    found = {(job, one) for job, own in following(network, 0, planned, now) for one in own}
    assert found == expected
