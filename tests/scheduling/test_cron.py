"""The cron dialect: the times of lines, daylight saving, and what is refused."""

from datetime import UTC, datetime, timedelta
from itertools import islice, takewhile
from zoneinfo import ZoneInfo

import pytest
from cronsim import CronSim, CronSimError
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from headrace.core.errors import Refused
from headrace.core.specs import parse
from scheduling.cron.lines import MONTHS, WEEKDAYS
from scheduling.timing import Timing

SHANGHAI, NEW_YORK = "Asia/Shanghai", "America/New_York"


def times(cron, after, count, zone=SHANGHAI):
    zone, start = ZoneInfo(zone), datetime.fromisoformat(after)
    found = parse(Timing, {"cron": cron}).times_after(
        start if start.tzinfo else start.replace(tzinfo=zone), zone
    )
    return [time.astimezone(zone) for time in islice(found, count)]


def refusal(cron):
    with pytest.raises(Refused) as refused:
        parse(Timing, {"cron": cron})
    (problem,) = refused.value.problems
    return problem


# 1 March 2026 is a Sunday.
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("0/5 * * * ?", "03-01 00:05, 03-01 00:10, 03-01 00:15"),
        ("0 12 * * ?", "03-01 12:00, 03-02 12:00, 03-03 12:00"),
        ("0 12 ? * WED", "03-04 12:00, 03-11 12:00, 03-18 12:00"),
        ("0 0 1 * ?", "04-01 00:00, 05-01 00:00, 06-01 00:00"),
        ("0 12 1 * ?", "03-01 12:00, 04-01 12:00, 05-01 12:00"),
        ("0/30 9-17 * * MON-FRI", "03-02 09:00, 03-02 09:30, 03-02 10:00"),
        ("0 10,14,16 * * ?", "03-01 10:00, 03-01 14:00, 03-01 16:00, 03-02 10:00"),
        ("0 12 ? * 6L", "03-28 12:00, 04-25 12:00, 05-30 12:00"),
        ("* * * 5-6 *", "05-01 00:00, 05-01 00:01, 05-01 00:02"),
        ("0 12 L * ?", "03-31 12:00, 04-30 12:00, 05-31 12:00"),
        ("0 9 * * 0", "03-01 09:00, 03-08 09:00"),
        ("0 9 * * 7", "03-01 09:00, 03-08 09:00"),
        ("0 9 * * 7-0", "03-01 09:00, 03-08 09:00"),
        (
            "0 9 * * 1-5",
            "03-02 09:00, 03-03 09:00, 03-04 09:00, 03-05 09:00, 03-06 09:00, 03-09 09:00",
        ),
        ("0 9 * * sat-sun", "03-01 09:00, 03-07 09:00, 03-08 09:00"),
        ("0 9 * * sun-mon", "03-01 09:00, 03-02 09:00, 03-08 09:00"),
        ("0 9 * * mon-fri/2", "03-02 09:00, 03-04 09:00, 03-06 09:00, 03-09 09:00"),
        ("0 0 1 jan-dec/3 *", "04-01 00:00, 07-01 00:00, 10-01 00:00"),
        ("0 0 31 * *", "03-31 00:00, 05-31 00:00, 07-31 00:00"),
        ("0 0 15,L * *", "03-15 00:00, 03-31 00:00, 04-15 00:00"),
        ("0 0 * * 7L,FRIL", "03-27 00:00, 03-29 00:00, 04-24 00:00"),
        ("０　９，10 ＊ * ？", "03-01 09:00, 03-01 10:00"),
    ],
)
def test_a_line_fires_at_its_times(line, expected):
    found = times(line, "2026-03-01", expected.count(",") + 1)
    assert ", ".join(f"{time:%m-%d %H:%M}" for time in found) == expected


@pytest.mark.parametrize(
    ("line", "after", "expected"),
    [
        ("0 0 1 1 ?", "2026-03-01", ["2027-01-01 00:00", "2028-01-01 00:00"]),
        ("0 12 L * ?", "2028-02-01", ["2028-02-29 12:00", "2028-03-31 12:00"]),
        ("0 0 29 2 *", "2095-01-01", ["2096-02-29 00:00", "2104-02-29 00:00"]),
        ("0/30 9-17 * * MON-FRI", "2026-03-06T17:00", ["2026-03-06 17:30", "2026-03-09 09:00"]),
        ("* * * 5-6 *", "2026-06-30T23:58:59", ["2026-06-30 23:59", "2027-05-01 00:00"]),
    ],
)
def test_times_go_on_across_weeks_and_years(line, after, expected):
    assert [f"{time:%Y-%m-%d %H:%M}" for time in times(line, after, 2)] == expected


@pytest.mark.parametrize(
    ("line", "days"),
    [
        ("0 0 10 * FRI", [6, 10, 13]),
        ("0 0 13 * FRI", [6, 13, 20]),
        ("0 0 */10 * FRI", [6, 11, 13]),
        ("0 0 1-31 * FRI", [2, 3, 4]),
        ("0 0 31 4 FRI", [3, 10, 17]),
    ],
)
def test_with_a_day_and_a_weekday_either_is_enough(line, days):
    assert [time.day for time in times(line, "2026-03-01", 3)] == days


def test_lines_that_overlap_fire_once():
    found = times(["0 * * * *", "0 12 * * *", "30 12 * * *"], "2026-03-01T10:30", 4)
    assert [f"{time:%H:%M}" for time in found] == ["11:00", "12:00", "12:30", "13:00"]


# New York skips 02:00-03:00 on 8 March 2026, and repeats 01:00-02:00 on 1 November.
@pytest.mark.parametrize(
    ("line", "after", "expected"),
    [
        ("0 0 * * *", "2026-03-07T12:00", "08 00:00-05, 09 00:00-04, 10 00:00-04"),
        ("0 0 * * MON", "2026-03-07T12:00", "09 00:00-04, 16 00:00-04"),
        ("30 2 * * *", "2026-03-07T12:00", "08 03:00-04, 09 02:30-04"),
        ("0 2,3 * * *", "2026-03-07T12:00", "08 03:00-04, 09 02:00-04"),
        ("30 * * * *", "2026-03-08T01:00", "08 01:30-05, 08 03:30-04"),
        ("30 1 * * *", "2026-10-31T12:00", "01 01:30-04, 02 01:30-05"),
        ("30 1 * * *", "2026-11-01T01:10-05:00", "02 01:30-05"),
        ("30 * * * *", "2026-11-01T01:00", "01 01:30-04, 01 01:30-05, 01 02:30-05"),
        ("*/30 1 * * *", "2026-11-01T01:10", "01 01:30-04, 01 01:00-05, 01 01:30-05, 02 01:00-05"),
    ],
)
def test_daylight_saving_fires_a_fixed_time_once_and_keeps_a_pace(line, after, expected):
    found = times(line, after, expected.count(",") + 1, NEW_YORK)
    assert ", ".join(f"{time:%d %H:%M%z}"[:-2] for time in found) == expected


@pytest.mark.parametrize(
    ("zone", "line", "after", "expected"),
    [
        ("America/Santiago", "0 0 * * *", "2026-09-05T12:00", "2026-09-06T01:00:00-03:00"),
        ("Australia/Lord_Howe", "15 2 * * *", "2026-10-03T12:00", "2026-10-04T02:30:00+11:00"),
    ],
)
def test_a_skipped_midnight_or_half_hour_fires_when_the_gap_ends(zone, line, after, expected):
    assert times(line, after, 1, zone)[0].isoformat() == expected


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("0 0 12 * * ?", "Seconds and years are not supported"),
        ("0 0 12 * * ? 2026", "Seconds and years are not supported"),
        ("0 12 * *", "This line has 4"),
        ("@daily", "This line has 1"),
        ("0 12 15W * ?", "Day field: W (the nearest working day)"),
        ("0 12 lw * ?", "Day field: W (the nearest working day)"),
        ("0 12 ? * FRI#2", "# (the nth weekday of a month)"),
        ("0 0 30 2 *", "never comes: month 2 has no day 30"),
        ("0 0 31 APR,6 ?", "never comes: month APR,6 has no day 31"),
        ("60 * * * *", "Minute field: 60 is not among its values (0-59)"),
        ("0 24 * * *", "Hour field: 24 is not among"),
        ("0 0 0 * *", "Day field: 0 is not among"),
        ("0 0 * MON *", "Month field: MON is not among its values (1-12, JAN-DEC)"),
        ("0 0 * * 8L", "Weekday field: 8 is not among"),
        ("0 22-2 * * *", "Hour field: 22-2 runs backwards. Write it as two ranges: 22-23,0-2"),
        ("*/0 * * * *", "Minute field: the step in */0 must be from 1 to 60"),
        ("*/90 * * * *", "Minute field: the step in */90"),
        ("? * * * *", "Minute field: ? can only be"),
        ("0 0 L-2 * *", "Day field: write L in the day field"),
        ("0 0 * * L", "Weekday field: write L in the day field"),
        ("1,,2 * * * *", "Minute field: a comma needs a value"),
        ("1-2-3 * * * *", "Minute field: 1-2-3 cannot be read"),
    ],
)
def test_a_wrong_line_is_refused_at_its_place_naming_the_part(line, reason):
    problem = refusal(["0 0 * * *", "", line])
    assert reason in str(problem.message)
    assert problem.path == "cron.2"


def test_ten_distinct_lines_are_the_most_and_blank_or_repeated_ones_do_not_count():
    ten = [f"{minute} 0 * * MON" for minute in range(10)]
    typed = "\n".join([*ten, "", " 0  0 * * mon "])
    assert parse(Timing, {"cron": typed}).lines == tuple(ten)
    assert "at most 10 different" in str(refusal([*ten, "0 1 * * *"]).message)
    assert "at least one" in str(refusal(" \n").message)
    assert "too long" in str(refusal(ten * 1000).message)


@st.composite
def terms(draw, low, high, names=()):
    first, last = sorted(
        draw(st.lists(st.integers(low, high), min_size=2, max_size=2, unique=True))
    )
    step = draw(st.integers(2, 6))
    word = names[first - low] if names and draw(st.booleans()) else first
    return draw(
        st.sampled_from([f"{word}", f"{word}-{last}", f"{word}-{last}/{step}", f"{first}/{step}"])
    )


def fields(term, *whole):
    return st.sampled_from(["*", *whole]) | st.lists(term, min_size=1, max_size=3).map(",".join)


# No step after * in the two day fields: cronsim then wants both to match, as Vixie cron does.
LINES = st.tuples(
    fields(terms(0, 59), "*/7", "*/15"),
    fields(terms(0, 23), "*/5"),
    fields(terms(1, 31) | st.just("L")),
    fields(terms(1, 12, MONTHS), "*/3"),
    fields(terms(0, 7, WEEKDAYS) | st.integers(0, 7).map("{}L".format)),
).map(" ".join)
DAILY_LINES = st.tuples(fields(terms(0, 59), "*/15"), fields(terms(0, 3) | st.just("23"))).map(
    lambda clock: " ".join([*clock, "* * *"])
)
AROUND_CLOCK_CHANGES = st.sampled_from(
    [
        (NEW_YORK, "2026-03-08T07:00Z"),
        (NEW_YORK, "2026-11-01T06:00Z"),
        ("America/Santiago", "2026-04-05T03:00Z"),
        ("America/Santiago", "2026-09-06T04:00Z"),
        ("Australia/Lord_Howe", "2026-04-04T15:00Z"),
        ("Australia/Lord_Howe", "2026-10-03T15:30Z"),
    ]
)


@settings(max_examples=300)
@given(LINES, st.datetimes(datetime(2020, 1, 1), datetime(2100, 1, 1)))  # noqa: DTZ001
def test_times_agree_with_an_independent_matcher(line, after):
    try:
        expected = list(islice(CronSim(line, after.replace(tzinfo=ZoneInfo(SHANGHAI))), 12))
    except CronSimError:  # it also refuses a day that never comes when a weekday does
        assume(False)
    assert times(line, after.isoformat(), 12) == expected


@given(DAILY_LINES, AROUND_CLOCK_CHANGES, st.integers(-3 * 3600, 3 * 3600))
def test_the_times_are_the_same_wherever_the_search_starts(line, change, seconds):
    """The scheduler starts afresh from each time, so any difference would lose or double a run."""
    timing, zone = Timing(cron=line), ZoneInfo(change[0])
    middle = datetime.fromisoformat(change[1])
    start, end = middle + timedelta(seconds=seconds), middle + timedelta(hours=6)

    def since(instant):
        return list(takewhile(lambda time: time < end, timing.times_after(instant, zone)))

    whole = since(middle - timedelta(hours=6))
    assert whole == sorted(set(whole))
    assert since(start) == [time for time in whole if time > start]


@given(st.text("0123456789*?/,-LW# MONJAé", max_size=6), st.integers(0, 4))
def test_any_text_in_a_field_is_refused_or_has_a_next_time(text, position):
    typed = ["0", "0", "*", "2", "?"]
    typed[position] = text
    try:
        timing = parse(Timing, {"cron": " ".join(typed)})
    except Refused:
        return
    now = datetime(2026, 3, 1, tzinfo=UTC)
    assert next(timing.times_after(now, UTC)) > now
    assert str(timing.describe()).startswith("Runs ")
