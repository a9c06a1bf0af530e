"""The schedule form as cron lines, and both as sentences."""

import pytest
from django.utils import translation

from headrace.core.errors import Refused
from headrace.core.specs import parse
from headrace.spaces.language import say
from scheduling.timing import Timing


@pytest.mark.parametrize(
    ("form", "lines"),
    [
        ({"every": "minute"}, ["* * * * *"]),
        (
            {"every": "minute", "interval": 15, "from_hour": 9, "to_hour": 17, "weekdays": "Mon"},
            ["*/15 9-17 * * MON"],
        ),
        ({"every": "minute", "from_hour": 22, "to_hour": 0}, ["* 0,22-23 * * *"]),
        ({"every": "hour", "interval": 6, "minute": 5}, ["5 */6 * * *"]),
        (
            {"every": "hour", "interval": 3, "from_hour": 20, "to_hour": 6},
            ["0 2-5/3,20-23/3 * * *"],
        ),
        ({"every": "hour", "interval": 9, "from_hour": 22, "to_hour": 2}, ["0 22 * * *"]),
        ({"every": "day", "at": ["14:00", "1：30", "01:30:00"]}, ["30 1 * * *", "0 14 * * *"]),
        ({"every": "week", "weekdays": ["sun", "mon"], "at": "09:00"}, ["0 9 * * MON,SUN"]),
        ({"every": "month", "days": ["last", 2, 1], "at": "10:00"}, ["0 10 1,2,L * *"]),
    ],
)
def test_the_form_stands_for_cron_lines_and_survives_being_stored(form, lines):
    timing = parse(Timing, form)
    assert list(timing.lines) == lines
    assert parse(Timing, timing.model_dump(mode="json")) == timing


@pytest.mark.parametrize(
    ("form", "place", "reason"),
    [
        ({}, "every", "Say when to run"),
        ({"every": "day", "cron": "0 0 * * *"}, "every", "not both"),
        ({"every": "second"}, "every", "Choose one of"),
        ({"every": "day"}, "at", "at least one time"),
        ({"every": "day", "at": ["01:00", "24:00"]}, "at.1", "such as 01:30"),
        ({"every": "day", "at": "01:00:30"}, "at.0", "hours and minutes"),
        ({"every": "day", "at": [f"{hour}:00" for hour in range(11)]}, "at", "at most 10"),
        ({"every": "day", "at": "01:00", "interval": 2}, "interval", "not go with every: day"),
        ({"cron": "0 0 * * *", "at": "01:00"}, "at", "does not go with cron"),
        ({"every": "week", "at": "01:00"}, "weekdays", "at least one day"),
        ({"every": "hour", "weekdays": []}, "weekdays", "at least one day"),
        ({"every": "month", "at": "01:00", "days": [32]}, "days.0", "from 1 to 31"),
        ({"every": "minute", "interval": 60}, "interval", "at most 59"),
        ({"every": "hour", "interval": 24}, "interval", "at most 23"),
        ({"every": "hour", "interval": 0}, "interval", "at least 1"),
    ],
)
def test_a_wrong_form_is_refused_at_the_field(form, place, reason):
    with pytest.raises(Refused) as refused:
        parse(Timing, form)
    (problem,) = refused.value.problems
    assert problem.path == place
    assert reason in str(problem.message)


SENTENCES = [
    ("0/5 * * * ?", "every 5 minutes", "每 5 分钟一次"),
    ("0 12 * * ?", "every day at 12:00", "每天 12:00"),
    ("0 12 ? * WED", "every Wednesday at 12:00", "每周三 12:00"),
    ("0 0 1 * ?", "on day 1 of every month at 00:00", "每月 1 日 00:00"),
    ("0 0 1 1 ?", "on day 1 of January at 00:00", "每年 1 月的 1 日 00:00"),
    (
        "0/30 9-17 * * MON-FRI",
        "every 30 minutes from 09:00 to 17:30, every Monday to Friday",
        "每周一至周五，09:00 至 17:30 每 30 分钟一次",
    ),
    ("0 10,14,16 * * ?", "every day at 10:00, 14:00 and 16:00", "每天 10:00、14:00、16:00"),
    ("0 12 ? * 6L", "on the last Saturday of every month at 12:00", "每月最后一个周六 12:00"),
    ("* * * 5-6 *", "every minute, every day in May and June", "每年 5 月、6 月的每天，每分钟一次"),
    ("0 12 L * ?", "on the last day of every month at 12:00", "每月最后一天 12:00"),
    (
        "0 0 13 * FRI",
        "on day 13 of every month and every Friday at 00:00",
        "每月 13 日以及每周五 00:00",
    ),
    ("*/25 * * * *", "at minutes 0, 25 and 50 of every hour", "每小时的第 0、25、50 分"),
    (
        "5 */2 * * *",
        "every 2 hours from 00:05 to 22:05, every day",
        "每天，00:05 至 22:05 每 2 小时一次",
    ),
    (
        "0 * * * *\n30 1 * * 0\n45 2 * * 7",
        "every hour on the hour; also every Sunday at 01:30 and 02:45",
        "每小时整点；每周日 01:30、02:45",
    ),
]


@pytest.mark.parametrize(("cron", "english"), [(cron, english) for cron, english, _ in SENTENCES])
def test_lines_are_said_in_english(cron, english):
    assert str(Timing(cron=cron).describe()) == f"Runs {english}"


@pytest.mark.parametrize(("cron", "chinese"), [(cron, chinese) for cron, _, chinese in SENTENCES])
def test_lines_are_said_in_chinese(cron, chinese):
    with translation.override("zh-hans"):
        assert say(Timing(cron=cron).describe()) == f"运行时间：{chinese}"
