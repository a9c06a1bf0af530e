"""Putting the value of each `${name}` into source code, so that it stays a value.

A language finds what each piece of the source is. This module does the rest.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from headrace.core.errors import Refused
from headrace.core.messages import Message
from nodes.scripting.config import MAX_SCRIPT_LENGTH

PLACEHOLDER = r"\$\{\w+\}"
_PLAIN = re.compile(r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?|[^\W\d]\w*")
_LEADING_ZEROS = re.compile(r"^(-?)0+(?=[0-9])")
_POWER = re.compile(r"\s*\*\*")

# Gives a value as it is written at some place, or None if it cannot be written there.
Writer = Callable[[str], str | None]


def plain(value: str) -> str | None:
    return value if _PLAIN.fullmatch(value) else None


@dataclass(frozen=True)
class Slot:
    start: int
    end: int
    name: str
    write: Writer


def fill(
    source: str,
    slots: Iterable[Slot],
    values: Mapping[str, str],
    seen: Callable[[str, str], None] = lambda value, written: None,
) -> str:
    """`seen` is told how each value was written, so that a secret can be masked in that form."""
    parts, done, length = [], 0, len(source)
    for slot in slots:
        written = slot.write(values[slot.name])
        if written is None or (not written and _joins_quotes(source, slot)):
            line = source.count("\n", 0, slot.start) + 1
            raise Refused(_unfit(slot), at="script", line=line)
        if slot.write is plain:
            written = _as_operand(written, source, slot)
        if (length := length + len(written)) > 10 * MAX_SCRIPT_LENGTH:
            raise Refused(Message("With its parameters, the script is too long."), at="script")
        seen(values[slot.name], written)
        parts += [source[done : slot.start], written]
        done = slot.end
    return "".join([*parts, source[done:]])


def _as_operand(written: str, source: str, slot: Slot) -> str:
    """Java reads 010 as eight, and Python -3 ** 2 as minus nine."""
    before = source[max(slot.start - 1, 0) : slot.start]
    if re.fullmatch(r"[\w.}]", before) or source.startswith("${", slot.end):
        return written  # a part of a longer name or number
    if before == ":" and source.startswith(("d}", "f}", "}"), slot.end):
        return written  # a format's width
    written = _LEADING_ZEROS.sub(r"\1", written)
    torn = written.startswith("-") and (before == "-" or _POWER.match(source, slot.end))
    return f"({written})" if torn else written


def _joins_quotes(source: str, slot: Slot) -> bool:
    """Whether taking the slot out could make a triple quote of the quotes around it."""
    before, after = source[max(slot.start - 2, 0) : slot.start], source[slot.end : slot.end + 2]
    return any(
        before.endswith(quote) and after.startswith(quote) and quote * 3 in before + after
        for quote in "'\""
    )


def _unfit(slot: Slot) -> Message:
    if slot.write is plain:
        return Message(
            "The value of %(name)s is neither a number nor a plain word. "
            "Put its placeholder inside a string.",
            name=slot.name,
        )
    return Message(
        "The value of %(name)s cannot be written in this string. "
        "Put its placeholder in an ordinary string of its own.",
        name=slot.name,
    )
