"""Putting parameters' values into SQL, so that a value stays a value wherever it stands."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.warehouse.sql.punctuation import check_brackets, check_characters
from headrace.warehouse.sql.tokens import (
    DIALECTS,
    HEX,
    STRING_GAP,
    Dialect,
    Kind,
    Token,
    text_of,
    tokenize,
)

MAX_LENGTH = 500_000

_PARAMETER = re.compile(r"#\{(?P<name>\w+)\}")
# Only what reads back as it was written: no leading zero, no -0, no more digits than MySQL keeps.
_NUMBER = re.compile(r"(?!-[0.]+$)-?(?:0|[1-9][0-9]{0,34})(?:\.[0-9]{1,30})?")
_NAME_PART = re.compile(r"\w*")


def bind_filter(text: str, params: Mapping[str, str], dialect: str) -> str:
    """One condition with its parameters bound, safe to put between "(" and "\\n)"."""
    tokens = bind(text, params, DIALECTS[dialect])
    code = [token for token in tokens if token.significant]
    if not code:
        raise Refused(Message("The filter holds no condition."))
    if code[0].word == "where":
        raise Refused(Message("Write the condition without WHERE."), line=code[0].line)
    for token in tokens:
        # MySQL runs what is inside /*! */, and MariaDB what is inside /*M! */ too.
        if token.text == ";" or token.text.startswith(("/*!", "/*M!")):
            raise Refused(
                Message("A filter is one condition. It cannot hold %(text)s", text=token.text[:40]),
                line=token.line,
            )
    check_brackets(code)
    return text_of(tokens)


def bind(text: str, params: Mapping[str, str], dialect: Dialect) -> list[Token]:
    """The tokens of `text` with each `#{name}` outside comments replaced by its value."""
    if len(text) > MAX_LENGTH:
        raise _too_long()
    tokens = list(tokenize(text.removeprefix("\ufeff"), dialect))
    check_characters(tokens)
    if "#{" not in text:
        return tokens
    binder = _Binder(tokens, params, dialect, room=MAX_LENGTH - len(text))
    return _read_again(tokens, [binder.text_at(index) for index in range(len(tokens))], dialect)


def _too_long() -> Refused:
    return Refused(
        Message(
            "SQL may have at most %(limit)s characters, its parameters' values included.",
            limit=f"{MAX_LENGTH:,}",
        )
    )


def _read_again(tokens: Sequence[Token], texts: Sequence[str], dialect: Dialect) -> list[Token]:
    """Cut the bound text as the server will, and refuse a value that fused with a neighbour."""
    fresh = tokenize("".join(texts), dialect)
    bound = []
    for token, text in zip(tokens, texts, strict=True):
        left = len(text)
        while left > 0:
            piece = next(fresh)
            left -= len(piece.text)
            bound.append(
                Token(piece.kind, piece.text, token.line, token.last_line, text != token.text)
            )
        if left < 0:
            raise Refused(
                Message(
                    "A parameter's value would run into the text beside it, near %(text)s. "
                    "Put the parameter inside the quotes, or join the two with an operator.",
                    text=token.text[:40],
                ),
                line=token.line,
            )
    return bound


@dataclass
class _Binder:
    tokens: Sequence[Token]
    params: Mapping[str, str]
    dialect: Dialect
    room: int

    def text_at(self, index: int) -> str:
        token = self.tokens[index]
        if not token.significant or not _PARAMETER.search(token.text):
            return token.text
        match token.kind:
            case Kind.TEMPLATE:
                return self._bare(index)
            case Kind.DOLLAR_STRING:
                return self._dollar_quoted(token)
            case Kind.QUOTED_NAME:
                return self._in_name(token)
            case Kind.ESCAPE_STRING:
                quote = token.text[-1]
                return self._fill(
                    token,
                    lambda value: _doubled(value, "\\", quote),
                    unfinished=self.dialect.unfinished_escape,
                    skipped=r"\\.",
                )
            case Kind.UNICODE_STRING | Kind.UNICODE_NAME:
                return self._unicode(index)
            case _:
                return self._fill(token, lambda value: _doubled(value, "'"))

    def _fill(
        self,
        token: Token,
        escape: Callable[[str], str],
        unfinished: str = "(?!)",
        skipped: str = "(?!)",
    ) -> str:
        """`unfinished` matches an escape that a value would complete, `skipped` a whole one."""

        def replace(found: re.Match[str]) -> str:
            if found["name"] is None:
                return found[0]
            if found["unfinished"]:
                raise Refused(
                    Message(
                        "The escape %(escape)s would swallow the start of #{%(name)s}.",
                        escape=found["unfinished"],
                        name=found["name"],
                    ),
                    line=_line_of(token, found),
                )
            return escape(self._value(token, found))

        pattern = rf"(?P<unfinished>{unfinished})?{_PARAMETER.pattern}|{skipped}"
        if self.dialect.continues_strings and token.text.endswith("'"):
            # A comment between the parts of a continued string is not inside it.
            pattern += f"|^[^']*'|''|'{STRING_GAP}'"
        return re.sub(pattern, replace, token.text, flags=re.DOTALL)

    def _value(self, token: Token, found: re.Match[str]) -> str:
        name = found["name"]
        if name not in self.params:
            raise Refused(
                Message("The job has no parameter %(name)s.", name=name),
                line=_line_of(token, found),
            )
        value = self.params[name]
        self.room -= len(value)
        if self.room < 0:
            raise _too_long()
        return value

    def _bare(self, index: int) -> str:
        token = self.tokens[index]
        before = self.tokens[index - 1].text if index else ""
        after = self.tokens[index + 1].text if index + 1 < len(self.tokens) else ""
        dotted = "." in (before, after)
        if not dotted and _PARAMETER.fullmatch(token.text):
            return self._literal(self._fill(token, str))
        name = self._in_name(token)
        if not dotted and re.fullmatch("[0-9]+", name):
            return self._literal(name)
        # Unquoted, it must not turn out to be a keyword or a number.
        if re.match(r"[^\d$]", name) and (before == "." or re.search(r"\d", name)):
            return name
        quote = self.dialect.name_quote
        folded = token._replace(kind=Kind.WORD, text=name).word
        return quote + (folded if self.dialect.folds_names else name) + quote

    def _literal(self, value: str) -> str:
        if _NUMBER.fullmatch(value):
            # Otherwise 1-#{n} would start a comment, and #{n}::text would cast before negating.
            return f"({value})" if value.startswith("-") else value
        return "'" + _doubled(value, "'", *self.dialect.string_escapes) + "'"

    def _in_name(self, token: Token) -> str:
        def checked(value: str) -> str:
            if not _NAME_PART.fullmatch(value):
                raise Refused(
                    Message(
                        "%(text)s is a name, so a parameter in it may hold only letters, digits "
                        "and _. This one holds %(value)s.",
                        text=token.text[:80],
                        value=repr(value[:80]),
                    ),
                    line=token.line,
                )
            return value

        return self._fill(token, checked)

    def _dollar_quoted(self, token: Token) -> str:
        tag = token.text[: token.text.index("$", 1) + 1]
        body = self._fill(token, str)[len(tag) : -len(tag)]
        # Nothing can be escaped in it, so a body that would end it early gets ordinary quotes.
        if (body + tag).index(tag) < len(body):
            return "'" + _doubled(body, "'", *self.dialect.string_escapes) + "'"
        return tag + body + tag

    def _unicode(self, index: int) -> str:
        token = self.tokens[index]
        following = (self.tokens[at] for at in range(index + 1, len(self.tokens)))
        code = (one for one in following if one.significant)
        mark = "'\\'"
        if next(code, token).word == "uescape":
            mark = next(code, token).text
        if token.kind is Kind.UNICODE_NAME or not re.fullmatch("'[^#{}\\w]'", mark):
            raise Refused(
                Message("A parameter cannot stand in %(text)s", text=token.text[:80]),
                line=token.line,
            )
        escape = re.escape(mark[1])
        return self._fill(
            token,
            lambda value: _doubled(value, mark[1], "'"),
            unfinished=rf"{escape}(?:{HEX}{{0,3}}|\+{HEX}{{0,5}})",
            skipped=escape * 2,
        )


def _doubled(value: str, *characters: str) -> str:
    for character in characters:
        value = value.replace(character, character * 2)
    return value


def _line_of(token: Token, found: re.Match[str]) -> int:
    return token.line + token.text.count("\n", 0, found.start())
