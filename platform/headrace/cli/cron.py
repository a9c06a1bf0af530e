"""The command that lists the next times of cron lines. It needs no server."""

import sys
from argparse import Namespace
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice
from zoneinfo import ZoneInfo

from headrace.core.errors import Problem, Refused
from headrace.core.messages import Message
from headrace.core.specs import parse
from headrace.local.configuration import chosen_zone, is_zone
from headrace.local.language import tell
from scheduling.timing import Timing


def next_times(arguments: Namespace) -> None:
    timing, zone = _timing(arguments.lines), _zone(arguments.tz)
    after = datetime.now(UTC) if arguments.after is None else _instant(arguments.after, zone)
    if sys.stderr.isatty():
        tell(timing.describe(), sys.stderr)
    for time in islice(timing.times_after(after, zone), arguments.count):
        print(time.astimezone(zone).isoformat())


def _timing(words: list[str]) -> Timing:
    # Without quotes, the shell splits a line into its fields and turns each * into file names.
    if len(words) > 1 and all(len(word.split()) == 1 for word in words):
        raise Refused(Message("Put each cron line in quotes: headrace cron '30 1 * * ?'"))
    lines = "\n".join(words).splitlines()
    try:
        return parse(Timing, {"cron": lines})
    except Refused as refusal:
        raise Refused.for_all([_naming_line(one, lines) for one in refusal.problems]) from None


def _naming_line(problem: Problem, lines: list[str]) -> Problem:
    match problem.place:
        case ("cron", int(index)):
            message = Message("%(cron)s: %(problem)s", cron=lines[index], problem=problem.message)
            return replace(problem, message=message)
    return problem


def _zone(name: str | None) -> ZoneInfo:
    if name is not None and not is_zone(name):
        raise Refused(
            Message("%(name)s is not a time zone. Use a name such as Asia/Shanghai.", name=name)
        )
    return ZoneInfo(name or chosen_zone())


def _instant(text: str, zone: ZoneInfo) -> datetime:
    try:
        instant = datetime.fromisoformat(text)
    except ValueError:
        raise Refused(
            Message("%(text)s is not a time. Write it like 2026-03-01T01:30.", text=text)
        ) from None
    if not 1900 <= instant.year <= 2999:
        raise Refused(Message("Choose a year from 1900 to 2999."))
    return (instant if instant.tzinfo else instant.replace(tzinfo=zone)).astimezone(UTC)
