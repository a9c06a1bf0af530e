"""Where the placeholders of a Python script stand, and how a value is written there."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial

from nodes.scripting.templates import PLACEHOLDER, Slot, Writer, plain

_CODE = re.compile(
    rf"""{PLACEHOLDER}|\#[^\n]*|(?P<prefix>(?<!\w)[rbfutRBFUT]{{1,2}})?"""
    r"""(?P<quote>'''|\"\"\"|['"])|[][(){}:]"""
)
_TEXT = re.compile(rf"""\\?{PLACEHOLDER}|\\N\{{[\w -]*\}}|\\[^{{}}]|['"{{}}\n]""")
_SPECIFICATION = re.compile(rf"{PLACEHOLDER}|[{{}}]")
_SAFE = re.compile(r"[A-Za-z0-9 _.,:/=+@-]*")


@dataclass
class _String:
    prefix: str
    quote: str

    @property
    def formatted(self) -> bool:
        return "f" in self.prefix or "t" in self.prefix


@dataclass
class _Field:
    """The code between the braces of an f-string, and then its format specification."""

    brackets: int = 0
    specifying: bool = False


def slots(source: str, names: Collection[str]) -> Iterator[Slot]:
    """Python's own tokeniser cannot do this: with its placeholders, the source is not Python."""
    within: list[_String | _Field] = []
    position = 0
    while found := _pattern(within).search(source, position):
        token, position = found[0], found.end()
        inner = within[-1] if within else None
        if placeholder := re.fullmatch(rf"(\\?){PLACEHOLDER}", token):
            if (name := token.partition("{")[2][:-1]) in names:
                yield Slot(found.start(), position, name, _writer(within, bool(placeholder[1])))
        elif isinstance(inner, _String):
            position = _step_in_string(source, found, inner, within)
        elif found.re is _CODE and found["quote"]:
            within.append(_String((found["prefix"] or "").lower(), found["quote"]))
        elif inner:
            _step_in_field(token, inner, within)


def _pattern(within: list[_String | _Field]) -> re.Pattern[str]:
    match within[-1:]:
        case [_String()]:
            return _TEXT
        case [_Field(specifying=True)]:
            return _SPECIFICATION
    return _CODE


def _step_in_string(
    source: str, found: re.Match[str], string: _String, within: list[_String | _Field]
) -> int:
    if source.startswith(string.quote, found.start()):
        within.pop()
        return found.start() + len(string.quote)
    if found[0] == "\n" and len(string.quote) == 1:  # unclosed, as Python will say
        within.pop()
    elif found[0] == "{" and string.formatted:
        if source.startswith("{", found.end()):
            return found.end() + 1
        within.append(_Field())
    return found.end()


def _step_in_field(token: str, field: _Field, within: list[_String | _Field]) -> None:
    if token == "{" and field.specifying:
        within.append(_Field())
    elif token in ("(", "[", "{"):
        field.brackets += 1
    elif token in (")", "]", "}") and field.brackets:
        field.brackets -= 1
    elif token == "}":
        within.pop()
    elif token == ":" and not field.brackets:
        field.specifying = True


def _writer(within: list[_String | _Field], after_backslash: bool) -> Writer:
    if not within or not isinstance(string := within[-1], _String):
        return plain
    if "r" in string.prefix or len(within) > 1:
        return partial(_unescaped, after_backslash=after_backslash, nested=len(within) > 1)
    lead = "\\" if after_backslash else ""
    return lambda value: _escaped(lead + value, as_bytes="b" in string.prefix)


def _escaped(value: str, as_bytes: bool) -> str:
    characters = value.encode().decode("latin-1") if as_bytes else value
    return "".join(one if _SAFE.fullmatch(one) else _escape(ord(one)) for one in characters)


def _escape(code: int) -> str:
    return f"\\x{code:02x}" if code < 0x100 else f"\\U{code:08x}"


def _unescaped(value: str, after_backslash: bool, nested: bool) -> str | None:
    """For a raw string, and a string within an f-string's braces, where escapes do not work."""
    if not value.isprintable() or set(value) & set("\\'\"{}#"):
        return None
    if after_backslash:
        return f"\\{value}" if value and not nested else None
    return value
