"""`headrace cron`, in a home where nothing runs."""

from datetime import UTC, datetime

import pytest


def test_cron_prints_the_next_times_with_their_offset_and_loads_no_django(own_home):
    words = ["30 1 * * ?", "0 12 1 * ?", "--after=2026-10-31T01:30", "--tz=America/New_York"]
    done = own_home.command("cron", *words, "-n", 3, PYTHONPROFILEIMPORTTIME="1")
    assert done.stdout.split() == [
        "2026-11-01T01:30:00-04:00",
        "2026-11-01T12:00:00-05:00",
        "2026-11-02T01:30:00-05:00",
    ]
    assert "scheduling.timing" in done.stderr
    assert "django" not in done.stderr


def test_cron_gives_five_times_from_now_in_the_installations_zone(own_home):
    before = datetime.now(UTC)
    times = own_home.command("cron", "0 2 * * *", HEADRACE_TIME_ZONE="Asia/Shanghai").stdout.split()
    assert [time[10:] for time in times] == ["T02:00:00+08:00"] * 5
    assert (datetime.fromisoformat(times[0]) - before).days == 0


@pytest.mark.parametrize(
    ("words", "status", "reason"),
    [
        (["0 0 * * *", "0 0 15W * *"], 1, "0 0 15W * *: Day field: W"),
        (["0", "0", "README.md", "docs"], 1, "in quotes"),
        (["0 0 * * *", "--tz=Asia"], 1, "Asia is not a time zone"),
        (["0 0 * * *", "--after=soon"], 1, "soon is not a time"),
        (["0 0 * * *", "--after=0001-01-01"], 1, "from 1900 to 2999"),
        (["0 0 * * *", "-n0"], 2, "a number from 1"),
    ],
)
def test_cron_refuses_what_it_cannot_read(own_home, words, status, reason):
    done = own_home.command("cron", *words, status=status)
    assert reason in done.stderr
    assert done.stdout == ""
