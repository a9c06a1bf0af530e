"""The language of branch conditions, such as `#{rows} > 0 && #{kind} != 'test'`.

A parameter's value is never read as part of the condition, so no value can change its meaning.
"""

import operator
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from headrace.core.errors import Refused
from headrace.core.messages import Message

MAX_LENGTH = 2000
MAX_DEPTH = 50

_NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,4})?"
_PARAMETER = re.compile(r"#\{(\w+)\}")
_TOKEN = re.compile(
    rf"""\s*(?:
        (?P<parameter>\#\{{\w+\}})
      | (?P<number>{_NUMBER})(?![\w.])
      | (?P<text>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")
      | (?P<sign>==|!=|！=|>=|<=|&&|\|\||[<>!！()])
      | (?P<word>\w+)
      | (?P<other>\S)
    )""",
    re.VERBOSE | re.DOTALL,
)
_SPELLINGS = {"and": "&&", "or": "||", "not": "!", "！": "!", "！=": "!="}
_TRUTHS = {"true": True, "false": False}
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
    ">=": operator.ge,
    "<=": operator.le,
}
_MEANT = {"=": "==", "&": "&&", "|": "||", "（": "(", "）": ")", "＞": ">", "＜": "<", "＝": "=="}
_MEANT |= dict.fromkeys("‘’“”", "'")

Values = Mapping[str, str]


@dataclass(frozen=True)
class _Value:
    text: str
    written_as: str  # the kind of its token


_Term = Callable[[Values], _Value]


class _Token(NamedTuple):
    kind: str
    text: str


@dataclass(frozen=True)
class Condition:
    names: frozenset[str]
    _term: _Term

    def holds(self, values: Values) -> bool:
        return _truth(self._term(values))


def read(source: str) -> Condition:
    if len(source) > MAX_LENGTH:
        raise Refused(Message("A condition has at most %(limit)s characters.", limit=MAX_LENGTH))
    if not source.strip():
        return Condition(frozenset(), lambda _: _of_truth(True))
    return Condition(frozenset(_PARAMETER.findall(source)), _Parser(source).whole())


class _Parser:
    """From the loosest binding: or, and, not, a comparison."""

    def __init__(self, source: str) -> None:
        self._tokens = [_Token("end", ""), *reversed(list(_tokens(source)))]

    def whole(self) -> _Term:
        term = self._either(0)
        if (left := self._tokens[-1]).kind != "end":
            raise _unexpected(left)
        return term

    def _either(self, depth: int) -> _Term:
        return self._joined("||", any, lambda: self._joined("&&", all, lambda: self._not(depth)))

    def _joined(
        self, sign: str, combine: Callable[[Iterator[bool]], bool], part: Callable[[], _Term]
    ) -> _Term:
        parts = [part()]
        while self._takes(sign):
            parts.append(part())
        if len(parts) == 1:
            return parts[0]
        return lambda values: _of_truth(combine(_truth(one(values)) for one in parts))

    def _not(self, depth: int) -> _Term:
        if depth > MAX_DEPTH:
            raise Refused(Message("A condition nests at most %(limit)s deep.", limit=MAX_DEPTH))
        if self._takes("!"):
            negated = self._not(depth + 1)
            return lambda values: _of_truth(not _truth(negated(values)))
        left = self._single(depth)
        if sign := next((sign for sign in _COMPARISONS if self._takes(sign)), None):
            right = self._single(depth)
            return lambda values: _of_truth(_compare(left(values), sign, right(values)))
        return left

    def _single(self, depth: int) -> _Term:
        if self._takes("("):
            inner = self._either(depth + 1)
            if not self._takes(")"):
                raise _unexpected(self._tokens[-1])
            return inner
        kind, text = token = self._tokens.pop()
        if kind == "parameter":
            return lambda values: _Value(_value_of(text[2:-1], values), kind)
        if kind == "text":
            inside = re.sub(r"\\([\\'\"])", r"\1", text[1:-1])
            return lambda values: _Value(_filled(inside, values), kind)
        if kind in ("number", "truth"):
            return lambda _: _Value(text, kind)
        raise _unexpected(token)

    def _takes(self, sign: str) -> bool:
        if found := self._tokens[-1] == ("sign", sign):
            self._tokens.pop()
        return found


def _tokens(source: str) -> Iterator[_Token]:
    for found in _TOKEN.finditer(source.rstrip()):
        kind = str(found.lastgroup)
        text = found[kind]
        if kind in ("sign", "word") and text.lower() in _SPELLINGS:
            yield _Token("sign", _SPELLINGS[text.lower()])
        elif kind == "word" and text.lower() in _TRUTHS:
            yield _Token("truth", text.lower())
        elif kind == "word":
            message = Message(
                "Write '%(word)s' for a text, or #{%(word)s} for a parameter.", word=text
            )
            raise Refused(message)
        elif kind == "other":
            raise Refused(_stray(text))
        else:
            yield _Token(kind, text)


def _stray(character: str) -> Message:
    if character in _MEANT:
        return Message("Write %(right)s, not %(wrong)s.", right=_MEANT[character], wrong=character)
    if character in "'\"":
        return Message("A text has no closing quote.")
    return Message("A condition cannot have %(text)s here.", text=character)


def _unexpected(token: _Token) -> Refused:
    if token.kind == "end":
        return Refused(Message("The condition is incomplete: a value or a bracket is missing."))
    return Refused(Message("A condition cannot have %(text)s here.", text=token.text))


def _value_of(name: str, values: Values) -> str:
    if name not in values:
        raise Refused(Message("The parameter %(name)s has no value.", name=name))
    return values[name]


def _filled(text: str, values: Values) -> str:
    return _PARAMETER.sub(lambda found: _value_of(found[1], values), text)


def _number(text: str) -> Decimal | None:
    return Decimal(text.strip()) if re.fullmatch(_NUMBER, text.strip()) else None


def _of_truth(truth: bool) -> _Value:
    return _Value("true" if truth else "false", "truth")


def _truth(value: _Value) -> bool:
    if value.text.lower() not in _TRUTHS:
        message = Message("“%(value)s” is neither true nor false. Compare it.", value=value.text)
        raise Refused(message)
    return _TRUTHS[value.text.lower()]


def _compare(left: _Value, sign: str, right: _Value) -> bool:
    """Quotes ask for a comparison of texts, unless the other side is written as a number."""
    written = {left.written_as, right.written_as}
    if "truth" in written and sign in ("==", "!="):  # Python prints True
        return _COMPARISONS[sign](left.text.lower(), right.text.lower())
    first, second = _number(left.text), _number(right.text)
    if ("text" in written and "number" not in written) or (first is None and second is None):
        return _COMPARISONS[sign](left.text, right.text)
    if first is not None and second is not None:
        return _COMPARISONS[sign](first, second)
    if sign in ("==", "!="):
        return sign == "!="
    text = left.text if first is None else right.text
    raise Refused(Message("“%(value)s” is not a number, but is compared with one.", value=text))
