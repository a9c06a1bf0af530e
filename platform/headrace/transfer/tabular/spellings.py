"""Numbers, dates and truth values as people write them, respelled as PostgreSQL reads them.

Each function takes a trimmed value and raises `Unfit` rather than guess.
"""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta

from headrace.core.messages import Message
from headrace.transfer.fitting import Unfit
from headrace.transfer.tabular.options import FileOptions


class Unsettled(Unfit):
    """The value would be read if an option said how."""


# Full-width forms, the minus sign and the spaces that do not break.
NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x2212: ord("-")}
NARROW |= dict.fromkeys((0xA0, 0x2009, 0x202F, 0x3000), ord(" "))

_NUMBERS = {
    mark: re.compile(
        rf"(?P<whole>\d*|[1-9]\d{{0,2}}(?P<group>[{other} '’])(?:\d{{3}}(?P=group))*\d{{3}}"
        rf"|[1-9]\d?(?:{re.escape(other)}\d\d)+{re.escape(other)}\d{{3}})"
        rf"(?:{re.escape(mark)}(?P<fraction>\d*))?(?P<exponent>[eE][-+]?\d{{1,4}})?",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}
_NOT_FINITE = re.compile(r"nan|[-+]?inf(inity)?", re.IGNORECASE)
_SHORTENED = re.compile(r"\d(?:\.(\d+))?E\+(\d\d)")
_ROUND_THOUSANDS = re.compile(r"[-+(]?[1-9]\d{0,2}\.000[-)]?")
_LONGEST_NUMBER = 2000
_TRUTHS = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "on", "是", "真"), "true")
_TRUTHS |= dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "off", "否", "假"), "false")

_MONTHS = "january february march april may june july august september october november december"
_MONTH = {name[:n]: at for at, name in enumerate(_MONTHS.split(), 1) for n in (3, 4, None)}
_CLOCK = (
    r"(?P<before>上午|下午)? ?(?P<hour>\d\d?)[:时時](?P<minute>\d\d?)"
    r"(?:[:分](?P<second>\d\d?)(?:[.,](?P<fraction>\d+))?秒?|分)? ?(?P<after>[AP]M)?"
)
_TIME = re.compile(_CLOCK, re.ASCII | re.IGNORECASE)
_THEN = rf"(?:(?:,? +|T|(?<=日)){_CLOCK} ?(?P<offset>Z|UTC|GMT|[-+]\d\d(?::?\d\d){{0,2}})?)?"
_DAYS = [
    re.compile(day + _THEN, re.ASCII | re.IGNORECASE)
    for day in (
        r"(?P<year>\d{4})(?P<s>[-/.])(?P<month>\d\d?)(?P=s)(?P<day>\d\d?)",
        r"(?P<year>\d{4}) ?年 ?(?P<month>\d\d?) ?月 ?(?P<day>\d\d?) ?[日号]?",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
        r"(?P<one>\d\d?)(?P<s>[-/.])(?P<other>\d\d?)(?P=s)(?P<year>\d{4})",
        r"(?P<day>\d\d?)[- /](?P<name>[a-z]{3,9})[-,. /]{1,2}(?P<year>\d{4})",
        r"(?P<name>[a-z]{3,9})\.? (?P<day>\d\d?),? (?P<year>\d{4})",
    )
]
_COMPACT = re.compile(r"(\d{8})[T ]?(\d\d)(\d\d)(\d\d)(Z?)", re.ASCII)
_SERIAL = re.compile(r"\d{1,5}(?:[.,]\d+)?", re.ASCII)
_SHORT_YEAR = re.compile(r"\d\d?[-/. ]\w{1,9}[-/. ]\d\d\b")
_EXCEL_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
_FIRST_TRUE_SERIAL = 61  # Excel counts a 29 February 1900


def number(text: str, options: FileOptions) -> str:
    if _NOT_FINITE.fullmatch(text):
        return text
    sign, digits = "", text
    if text[0] + text[-1] == "()":
        sign, digits = "-", text[1:-1]
    elif text[0] in "+-":
        sign, digits = text[0].strip("+"), text[1:]
    elif text[-1] == "-":
        sign, digits = "-", text[:-1]
    readings = {
        mark: plain for mark in _NUMBERS if (plain := _plain(digits[:_LONGEST_NUMBER], mark))
    }
    if not readings or len(digits) > _LONGEST_NUMBER:
        if re.search(r"[%$¥￥€£元]", text):
            raise Unfit(Message("A number cannot have a unit or a percent sign. Load it as text."))
        raise Unfit(Message("This is not a number. If it stands for no value, set null_text."))
    mark = options.decimal_mark or "."
    if not options.decimal_mark and "," in digits and len(readings) > 1:
        raise Unsettled(
            Message(
                "The comma in %(value)s may mark thousands or decimals. Set decimal_mark.",
                value=text,
            )
        )
    if mark not in readings:
        raise Unsettled(
            Message(
                '%(value)s is a number only if decimal_mark is set to "%(mark)s".',
                value=text,
                mark=next(iter(readings)),
            )
        )
    return sign + readings[mark]


def whole_number(text: str, options: FileOptions) -> str:
    plain = number(text, options)
    if not options.decimal_mark and _ROUND_THOUSANDS.fullmatch(text):
        raise Unsettled(
            Message(
                "The point in %(value)s may mark thousands or decimals. Set decimal_mark.",
                value=text,
            )
        )
    found = _SHORTENED.fullmatch(plain.lstrip("-"))
    if found and int(found[2]) > max(len(found[1] or ""), 10):
        raise Unfit(
            Message(
                "Excel has dropped the last digits of this long number. Format the column as "
                "text and enter it again."
            )
        )
    return plain


def truth(text: str, options: FileOptions) -> str:
    if (found := _TRUTHS.get(text.lower())) is None:
        raise Unfit(Message("This is not true or false, yes or no, 1 or 0."))
    return found


def time_of_day(text: str, options: FileOptions) -> str:
    found = _TIME.fullmatch(text)
    return _clock(found) if found else text


def moment(text: str, options: FileOptions) -> str:
    if text in ("infinity", "-infinity"):
        return text
    if options.date_format:
        with suppress(ValueError):
            return datetime.strptime(text, options.date_format).isoformat(" ")  # noqa: DTZ007
    if compact := _COMPACT.fullmatch(text):
        text = compact.expand(r"\1 \2:\3:\4\5")
    for form in _DAYS:
        if found := form.fullmatch(text):
            day = _day(found, options.date_order)
            offset = (found["offset"] or "").upper().replace("UTC", "Z").replace("GMT", "Z")
            return f"{day} {_clock(found)}{offset}" if found["hour"] else day
    if _SERIAL.fullmatch(text) and (days := float(text.replace(",", "."))) >= _FIRST_TRUE_SERIAL:
        if not options.excel_dates:
            raise Unsettled(
                Message("If %(value)s is a day as Excel counts them, set excel_dates.", value=text)
            )
        return str(_EXCEL_EPOCH + timedelta(seconds=round(days * 86_400)))
    if _SHORT_YEAR.match(text):
        raise Unsettled(
            Message(
                "The year in %(value)s has two digits. Set date_format, such as %(example)s.",
                value=text[:40],
                example="%d/%m/%y",
            )
        )
    raise _no_date()


def _plain(digits: str, mark: str) -> str | None:
    found = _NUMBERS[mark].fullmatch(digits)
    if not found or not (found["whole"] or found["fraction"]):
        return None
    fraction = f".{found['fraction']}" if found["fraction"] else ""
    return (re.sub(r"\D", "", found["whole"]) or "0") + fraction + (found["exponent"] or "")


def _day(found: re.Match[str], order: str) -> str:
    parts = found.groupdict()
    if "one" in parts:
        day, month = int(parts["one"]), int(parts["other"])
        if not order and day != month and max(day, month) <= 12:
            raise Unsettled(
                Message(
                    "In %(value)s the day or the month may come first. Set date_order.",
                    value=found[0],
                )
            )
        if order == "mdy" or (not order and month > day):
            day, month = month, day
    elif "name" in parts:
        day, month = int(parts["day"]), _MONTH.get(parts["name"].lower(), 0)
    else:
        day, month = int(parts["day"]), int(parts["month"])
    try:
        return date(int(parts["year"]), month, day).isoformat()
    except ValueError:
        raise Unfit(
            Message("The calendar has no such day. Check the value, and date_order.")
        ) from None


def _clock(found: re.Match[str]) -> str:
    hour, minute, second = (int(found[part] or 0) for part in ("hour", "minute", "second"))
    half = (found["before"] or found["after"] or "").upper()
    if half and hour <= 12:
        hour = hour % 12 + (12 if half in ("PM", "下午") else 0)
    if hour > 23 or minute > 59 or second > 59 or (hour > 12 and half in ("AM", "上午")):
        raise Unfit(Message("This is not a time of day such as 01:30:00."))
    return f"{hour:02}:{minute:02}:{second:02}" + (f".{x}" if (x := found["fraction"]) else "")


def _no_date() -> Unfit:
    return Unfit(
        Message(
            "This is not a date such as 2026-03-01. Set date_format for another spelling, or "
            "null_text if it stands for no value."
        )
    )
