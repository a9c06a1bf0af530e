from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from scheduling.specs import ScheduleSpec
from scheduling.upstream import periods

SHANGHAI, BERLIN = ZoneInfo("Asia/Shanghai"), ZoneInfo("Europe/Berlin")
HOURLY, DAILY, MONDAYS, MONTHLY = "0 * * * *", "0 2 * * *", "0 3 * * MON", "0 4 1 * *"


def matched(rule, planned, own, upstream, zone=SHANGHAI, fold=0):
    planned = datetime.fromisoformat(f"2026-{planned}").replace(tzinfo=zone, fold=fold)
    specs = (ScheduleSpec(cron=line) for line in (own, upstream))
    return [one.astimezone(zone) for one in periods.match(rule, planned, *specs, zone).times]


@pytest.mark.parametrize(
    ("timing", "period"),
    [
        ({"cron": "*/59 * * * *"}, "minute"),
        ({"cron": HOURLY}, "hour"),
        ({"cron": "0 1,13 * * *"}, "hour"),
        ({"cron": ["0 1 * * *", "30 1 1 12 *"]}, "minute"),
        ({"cron": DAILY}, "day"),
        ({"cron": "0 2 * * MON-FRI"}, "day"),
        ({"cron": MONDAYS}, "week"),
        ({"cron": "0 2 1,15 * *"}, "week"),
        ({"cron": MONTHLY}, "month"),
        ({"cron": "0 2 L * *"}, "month"),
        ({"cron": "0 2 29 2 *"}, "month"),
        ({"every": "day", "at": ["01:00", "01:10"]}, "day"),
        ({"every": "week", "weekdays": ["mon", "tue"], "at": "01:00"}, "week"),
    ],
)
def test_a_period_is_the_forms_unit_or_follows_from_the_shortest_gap(timing, period):
    assert periods.period_of(ScheduleSpec(**timing)) == period


@pytest.mark.parametrize(
    ("rule", "planned", "own", "upstream", "count", "first", "last"),
    [
        ("same_period", "03-11 02:00", DAILY, HOURLY, 24, "03-11 00:00", "03-11 23:00"),
        ("same_period", "03-11 00:00", HOURLY, DAILY, 1, "03-11 02:00", "03-11 02:00"),
        ("same_period", "03-11 02:00", DAILY, "0 9 * * *", 1, "03-11 09:00", "03-11 09:00"),
        ("same_period", "03-09 03:00", MONDAYS, DAILY, 7, "03-09 02:00", "03-15 02:00"),
        ("same_period", "03-15 02:00", DAILY, MONDAYS, 1, "03-09 03:00", "03-09 03:00"),
        ("same_period", "02-01 04:00", MONTHLY, DAILY, 28, "02-01 02:00", "02-28 02:00"),
        ("same_period", "03-15 02:00", DAILY, "0 1 * * MON-FRI", 1, "03-13 01:00", "03-13 01:00"),
        ("same_period", "03-11 05:00", HOURLY, "*/20 * * * *", 3, "03-11 05:00", "03-11 05:40"),
        ("same_period", "07-01 04:00", MONTHLY, "0 0 1 1 *", 1, "01-01 00:00", "01-01 00:00"),
        ("previous_period", "03-01 02:00", DAILY, HOURLY, 24, "02-28 00:00", "02-28 23:00"),
        ("previous_period", "03-09 03:00", MONDAYS, DAILY, 7, "03-02 02:00", "03-08 02:00"),
        ("previous_period", "01-01 04:00", MONTHLY, DAILY, 31, "12-01 02:00", "12-31 02:00"),
        ("latest", "03-11 02:00", DAILY, HOURLY, 1, "03-11 02:00", "03-11 02:00"),
        ("latest", "03-11 01:00", HOURLY, DAILY, 1, "03-10 02:00", "03-10 02:00"),
    ],
)
def test_which_runs_a_rule_means(rule, planned, own, upstream, count, first, last):
    times = [f"{one:%m-%d %H:%M}" for one in matched(rule, planned, own, upstream)]
    assert (len(times), times[0], times[-1]) == (count, first, last)


@pytest.mark.parametrize(("day", "hours"), [("03-29", 23), ("10-25", 25)])
def test_a_day_on_which_the_clock_changes_has_its_real_hours(day, hours):
    assert len(matched("same_period", f"{day} 05:00", "0 5 * * *", HOURLY, BERLIN)) == hours


@pytest.mark.parametrize("fold", [0, 1])
def test_a_repeated_hour_is_two_periods(fold):
    [one] = matched("same_period", "10-25 02:30", "30 * * * *", HOURLY, BERLIN, fold)
    assert (one.hour, one.fold) == (2, fold)


def test_an_hour_is_that_of_the_spaces_clock():
    times = matched("same_period", "03-11 05:00", HOURLY, "*/30 * * * *", ZoneInfo("Asia/Kolkata"))
    assert [f"{one:%H:%M}" for one in times] == ["05:00", "05:30"]
