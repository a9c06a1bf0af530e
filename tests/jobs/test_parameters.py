from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from headrace.core.errors import Refused
from jobs.parameters import Value, When, evaluate

ZONE = ZoneInfo("Asia/Shanghai")
PLANNED = datetime(2019, 9, 1, 1, 30, tzinfo=ZONE)


@pytest.mark.parametrize(
    ("source", "text", "time"),
    [
        ("[yyyyMMdd]", "20190901", "2019-09-01 00:00:00"),
        ("[yyyyMMdd HH:mm:ss]", "20190901 01:30:00", "2019-09-01 01:30:00"),
        ("{yyyyMMdd}", "20190831", "2019-08-31 00:00:00"),
        ("{yyyy-MM-dd HH:mm:ss}", "2019-08-31 01:30:00", "2019-08-31 01:30:00"),
        ("[yyyyMMdd]-1D", "20190831", "2019-08-31 00:00:00"),
        ("{yyyyMMdd}+2D", "20190902", "2019-09-02 00:00:00"),
        ("[yyyy-MM-dd]-1Y", "2018-09-01", "2018-09-01 00:00:00"),
        ("{yyyy-MM-dd}+1M", "2019-09-30", "2019-09-30 00:00:00"),
        ("{yyyy-MM-dd}+6M", "2020-02-29", "2020-02-29 00:00:00"),
        ("{yyyyMM}", "201908", "2019-08-01 00:00:00"),
        ("[yyyyMMddHH]-2H", "2019083123", "2019-08-31 23:00:00"),
        ("[HH:mm] - 45m", "00:45", "2019-09-01 00:45:00"),
        (" [yyyy-MM-dd]+1M-1D ", "2019-09-30", "2019-09-30 00:00:00"),
        ("[yy年MM月dd日]", "19年09月01日", "2019-09-01 00:00:00"),
        ("[yyyy-MM-ddTHH:mm]", "2019-09-01T01:30", "2019-09-01 01:30:00"),
    ],
)
def test_a_time_expression_gives_its_text_and_time(source, text, time):
    assert evaluate(source, PLANNED) == Value(text, datetime.fromisoformat(time))


@pytest.mark.parametrize("source", ["", "42", " east ", "[1, 2]", '{"a": 1}', "yyyyMMdd", "[]"])
def test_anything_else_is_a_fixed_value(source):
    assert evaluate(source, PLANNED) == Value(source)


@pytest.mark.parametrize(
    "source",
    [
        "[YYYYMMDD]",
        "[yyyyMMdd",
        "[yyyyMMdd}",
        "[yyyyMMdd]-1d",
        "[yyyyMMdd]-1",
        "[yyyyMMdd-1D]",
        "[yyyMMdd]",
        "{yyyy-MM-dd hh:mm}",
        "$[yyyyMMdd]",
        "【yyyyMMdd】",
        "'{yyyyMMdd}'",
    ],
)
def test_a_mistyped_expression_is_refused_instead_of_taken_as_text(source):
    with pytest.raises(Refused, match="not a time expression"):
        evaluate(source, PLANNED)


@pytest.mark.parametrize("offset", ["+9000Y", "-999999999D", "-999999999M", "+999999999H"])
def test_a_time_beyond_the_calendar_is_refused(offset):
    with pytest.raises(Refused, match="outside the years"):
        evaluate(f"[yyyyMMdd]{offset}", PLANNED)


@given(st.dates(date(1900, 1, 1), date(2999, 1, 1)), st.integers(-600, 600))
def test_adding_months_lands_in_that_month_on_the_same_day_or_its_last(day, months):
    planned = datetime.combine(day, PLANNED.timetz())
    moved = evaluate(f"[yyyy-MM-dd]{months:+}M", planned).time
    assert (moved.year - day.year) * 12 + moved.month - day.month == months
    next_day = evaluate(f"[yyyy-MM-dd]{months:+}M+1D", planned).time
    assert moved.day == day.day or (moved.day < day.day and next_day.day == 1)


@given(st.text("[]{}yMdHms+-1DY :", max_size=20))
def test_any_text_gives_a_value_or_a_refusal(source):
    try:
        value = evaluate(source, PLANNED)
    except Refused:
        return
    assert value.text == source if value.time is None else "]" not in value.text


@pytest.mark.parametrize(
    ("when", "planned"),
    [
        ({}, "2019-09-01T01:30:00+08:00"),
        ({"business_date": "2026-02-28"}, "2026-03-01T01:30:00+08:00"),
        ({"plan_time": "2026-03-01T02:00"}, "2026-03-01T02:00:00+08:00"),
        ({"plan_time": "2026-03-01"}, "2026-03-01T00:00:00+08:00"),
        ({"plan_time": "2026-02-28T17:30Z"}, "2026-03-01T01:30:00+08:00"),
        ({"plan_time": "20260301"}, "2026-03-01T00:00:00+08:00"),
        ({"business_date": "20260228"}, "2026-03-01T01:30:00+08:00"),
    ],
)
def test_the_planned_time_is_in_the_zone_of_the_space(when, planned):
    assert When(**when).planned(PLANNED, ZONE).isoformat() == planned
