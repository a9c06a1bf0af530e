from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headrace.transfer.fitting import fit_for
from headrace.transfer.types import ColumnType
from tests.tabular.support import read

TIMESTAMP, INSTANT = "timestamp without time zone", "timestamp with time zone"
DOUBLE = "double precision"


def one(value, kind, **options):
    rows, refused = read(f'v,n\n"{value}",1\n', {"v": kind, "n": "text"}, **options)
    return rows[0][0] if rows else f"refused: {refused[2]}"


@pytest.mark.parametrize(
    ("kind", "options", "spellings"),
    [
        ("bigint", {}, {"1.0": "1", " +7 ": "7", "1,234,567": "1234567", "１２": "12", " ": None}),
        ("bigint", {"decimal_mark": "."}, {"1,234": "1234", "12,34,567": "1234567"}),
        ("numeric", {}, {"(1.5)": "-1.5", "1.5-": "-1.5", "−.5": "-0.5", "1 234.5": "1234.5"}),
        ("numeric", {"decimal_mark": ","}, {"1.234,5": "1234.5", "1.234": "1234", "1,5": "1.5"}),
        (DOUBLE, {}, {"0.30000000000000004": "0.30000000000000004", "1E-3": "1E-3"}),
        ("boolean", {}, {"是": "true", "No": "false", "TRUE": "TRUE"}),
        ("text", {}, {" 007 ": " 007 ", "NULL": "NULL", "\\N": "\\N", "\\?": "\\?"}),
        ("text", {"trim": True, "null_text": "\\N"}, {" a ": "a", "\\N": None}),
        ("time without time zone", {}, {"9:05": "09:05:00", "12:30 AM": "00:30:00"}),
        ("date", {"date_order": "mdy"}, {"3/1/2026": "2026-03-01"}),
        (
            "date",
            {},
            dict.fromkeys(["2026/3/1", "2026.03.01", "20260301", "1-Mar-2026"], "2026-03-01")
            | dict.fromkeys(["13/3/2026", "3/13/2026", "March 13, 2026"], "2026-03-13"),
        ),
        (
            TIMESTAMP,
            {"excel_dates": True},
            dict.fromkeys(
                [
                    *("2026/3/1 13:30", "2026/3/1 下午 1:30:00", "2026年3月1日13时30分"),
                    *("20260301133000", "Mar 1, 2026 1:30 PM", "46082.5625"),
                ],
                "2026-03-01 13:30:00",
            )
            | {"2026-03-01T05:30:00Z": "2026-03-01T13:30:00"},
        ),
    ],
)
def test_a_value_is_read_however_it_is_spelled(kind, options, spellings):
    assert {value: one(value, kind, **options) for value in spellings} == spellings


@pytest.mark.parametrize(
    ("kind", "value", "said"),
    [
        ("bigint", "1,234", "thousands or decimals"),
        ("bigint", "2.000", "thousands or decimals"),
        ("bigint", "1.5", "not a whole number"),
        ("bigint", "1.10101E+17", "Excel has dropped"),
        ("bigint", "1_000", "not a number"),
        ("bigint", "0x10", "not a number"),
        ("numeric", "10²", "not a number"),
        ("numeric", "12%", "percent"),
        ("numeric", "1,5", "decimal_mark"),
        ("numeric(5,2)", "1.239", "rounded"),
        ("numeric(3,-2)", "1250", "rounded"),
        (DOUBLE, "0.12345678901234567891", "rounded"),
        ("real", "16777217", "rounded"),
        ("character varying(3)", "abc ", "cut"),
        ("boolean", "2", "true or false"),
        ("date", "01/02/2026", "date_order"),
        ("date", "2026/2/30", "no such day"),
        ("date", "today", "not a date"),
        ("date", "2026-03-01 10:00:00", "lose the time"),
        (TIMESTAMP, "2026-03-01 10:00:00.1234567", "rounded"),
        (TIMESTAMP, "2026-03-01 23:59:60", "not a time"),
        (INSTANT, "2026-03-01 10:00:00 CST", "not a date"),
    ],
)
def test_a_value_is_never_guessed_or_rounded(kind, value, said):
    assert said in one(value, kind).partition("refused: ")[2]


def test_a_set_date_order_is_not_overruled_by_a_value():
    assert "no such day" in one("13/3/2026", "date", date_order="mdy")


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.from_regex(r"-?[0-9]{1,18}(\.[0-9]{1,18})?", fullmatch=True),
    st.sampled_from(["real", DOUBLE, "numeric(30,4)", "numeric(30,0)"]),
)
def test_what_passes_as_clean_would_pass_the_check_of_each_value(value, kind):
    loaded = one(value, kind)
    fit = fit_for(ColumnType("text"), ColumnType.parse(kind), ZoneInfo("UTC"))

    assert "rounded" in loaded or fit(value.encode()) == loaded.encode()
