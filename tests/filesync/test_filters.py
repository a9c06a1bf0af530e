from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from filesync.config import FileSyncConfig, remote_path
from filesync.filters import NameFilter, Period, moment, split_expressions
from headrace.core import yaml_text
from headrace.core.errors import Refused
from headrace.core.specs import parse
from jobs import parameters

SHANGHAI = ZoneInfo("Asia/Shanghai")
EXPRESSIONS = [r"a{1,3}", r"[,;]x", r"[],]y", r"[^\],]", r"b\,c", r"\[", r"\{", r".*\.csv", "一月"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(EXPRESSIONS)), st.sampled_from([",", " , ", ",,", "\n", ",\r\n"]))
def test_expressions_come_apart_as_they_were_joined(expressions, separator):
    assert split_expressions(separator.join(expressions)) == expressions


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(r"a1,\[]{}()^$*+?|#.", max_size=12))
def test_any_text_is_a_filter_or_is_refused_at_its_key(text):
    try:
        taken = NameFilter(text, {}).takes("a1")
    except Refused as refusal:
        taken = refusal.problems[0].place
    assert taken in (True, False, ("name_filter",))


@pytest.mark.parametrize(
    ("text", "taken", "left"),
    [
        (r".*\.csv", "a.csv", "a.csv.part"),
        (r"\.csv$", "a.csv", "a.csv.part"),
        (r"^sales", "sales_1.csv", "old_sales.csv"),
        (r"[^x]+\.csv", "a.csv", "a.csv.part"),
        (r"a\d{1,2}\.csv, .*\.txt", "a12.csv", "a123.csv"),
        (r"a\d{1,2}\.csv, .*\.txt", "b.txt", "b.TXT"),
        (r"(?i).*\.csv", "A.CSV", "A.CSX"),
        (r"(?!tmp).*", "a.csv", "tmp.csv"),
        (r"\w+\.csv", "一月.csv", "一 月.csv"),
        (r"sales_#{day}\.csv", "sales_3.1,(.csv", "sales_3x1,(.csv"),
        (r"\d{14}_\d{14}_\w{32}_\w{32}|a", "a", "b"),
    ],
)
def test_names_are_matched(text, taken, left):
    names = NameFilter(text, {"day": "3.1,("})
    assert (names.takes(taken), names.takes(left)) == (True, False)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("a,(b", "(b is not a regular expression"),
        ("*.csv", r"Write .*\.csv"),
        ("(?R)", "not a regular expression"),
        ("#{nothing}", "no parameter nothing"),
        ("((a{1000}){1000}){1000}", "repeats too much"),
        ("(?x)((a{1000}) (?#.){1000}) {1000}", "repeats too much"),
        ("a{99999999999}", "repeats too much"),
        ("(" * 40 + "a" + ")+" * 40, "repeats too much"),
        ("(" * 900 + ")" * 900, "repeats too much"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_expression_is_refused(text, said):
    with pytest.raises(Refused) as refusal:
        NameFilter(text, {})
    assert said in str(refusal.value)


def test_a_catastrophic_expression_is_given_up_on(monkeypatch):
    monkeypatch.setattr("filesync.filters.MATCH_SECONDS", 0.02)
    with pytest.raises(Refused, match="takes too long on the name aaa"):
        NameFilter("(a|aa)+", {}).takes("a" * 200 + "!")


def test_an_expression_that_is_slow_on_every_name_is_given_up_on(monkeypatch):
    monkeypatch.setattr("filesync.filters.MATCH_SECONDS", 0.1)
    names = NameFilter("(a|aa)+", {})
    with pytest.raises(Refused, match="takes too long"):
        any(names.takes("a" * 24 + "!") for _ in range(1000))


@pytest.mark.parametrize(
    ("expression", "meant"),
    [
        ("[yyyyMMdd]", "2019-09-01 00:00:00"),
        ("[yyyyMMdd HH:mm:ss]", "2019-09-01 01:30:00"),
        ("{yyyyMMdd}", "2019-08-31 00:00:00"),
        ("{yyyyMMdd HH:mm:ss}", "2019-08-31 01:30:00"),
        ("[yyyy-MM-dd]", "2019-09-01 00:00:00"),
        ("{yyyy-MM-dd HH:mm:ss}", "2019-08-31 01:30:00"),
        ("[yyyyMMdd]-1D", "2019-08-31 00:00:00"),
        ("{yyyyMMdd}+2D", "2019-09-02 00:00:00"),
        ("[yyyyMMdd]-1Y", "2018-09-01 00:00:00"),
        ("[yyyyMM]-1M", "2019-08-01 00:00:00"),
        ("[yyyyMMdd]+6H", "2019-09-01 06:00:00"),
        ("[yyyyMMdd HH:mm:ss]-45m", "2019-09-01 00:45:00"),
        ("2019-01-02 03:04:05", "2019-01-02 03:04:05"),
        ("20190102", "2019-01-02 00:00:00"),
    ],
)
def test_a_parameter_stands_for_its_time(expression, meant):
    value = parameters.evaluate(expression, datetime(2019, 9, 1, 1, 30, tzinfo=SHANGHAI))
    times = {"datetime": value.time} if value.time else {}
    found = moment("#{datetime}", {"datetime": value.text}, times, SHANGHAI)
    assert found == datetime.fromisoformat(f"{meant}+08:00")


@pytest.mark.parametrize(
    "text", ["yesterday", "2026-02-30 00:00:00", "2026-03-01 25:00:00", "01/02/2026", "0001-01-01"]
)
def test_a_bad_time_is_refused(text):
    with pytest.raises(Refused, match="is not a time"):
        moment(text, {}, {}, SHANGHAI)


def test_a_period_holds_both_its_ends_to_the_second():
    start, end = datetime(2026, 3, 1, tzinfo=UTC), datetime(2026, 3, 2, tzinfo=UTC)
    second = timedelta(seconds=1)
    times = [start - second / 2, start, end + second / 2, end + second]
    assert [Period(start, end).takes(time) for time in times] == [False, True, True, False]
    assert [Period(start=start).takes(time) for time in times] == [False, True, True, True]
    assert [Period(end=end).takes(time) for time in times] == [True, True, True, False]


def config(**keys):
    return parse(FileSyncConfig, {"source": "drop", "path": "/", "folder": "inbox"} | keys)


def test_a_time_needs_no_quotes_in_yaml():
    keys = yaml_text.read("modified_from: 2026-03-01 01:30:00\nmodified_to: 2026-03-02")
    read = config(**keys.data)
    assert (read.modified_from, read.modified_to) == ("2026-03-01 01:30:00", "2026-03-02")


@pytest.mark.parametrize(
    ("path", "meant"),
    [("/", "/"), ("/out//a/./", "/out/a"), ("out/#{day}/", "out/0301"), ("./", ".")],
)
def test_a_path_has_one_spelling(path, meant):
    assert remote_path(config(path=path), {"day": "0301"}) == meant


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("..", "cannot contain"),
        ("a/../..", "cannot contain"),
        ("a\r\nb", "cannot hold line breaks"),
    ],
)
def test_a_parameter_cannot_lead_out_of_the_path(value, cause):
    with pytest.raises(Refused, match=cause):
        remote_path(config(path="/out/#{day}"), {"day": value})
