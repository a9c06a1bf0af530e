"""Reading filters and statements as MongoDB's shell writes them, with parameters that stay values.

The result is Extended JSON. A parameter is filled in after the text around it has been read, so
its value can neither end a string nor become an operator.
"""

import json
import math
import re
from collections.abc import Callable, Mapping
from typing import Any

from headrace.core.errors import Refused
from headrace.core.messages import Message

MAX_DEPTH = 50
MAX_LENGTH = 500_000

_PARAMETER = re.compile(r"#\{(\w+)\}")
_NUMBER = r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?"
_GAP = re.compile(r"(?:\s+|//[^\n]*|/\*.*?\*/)*", re.DOTALL)
_TOKEN = re.compile(
    rf"""(?P<string>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')
    |(?P<number>{_NUMBER}(?:[eE][+-]?[0-9]+)?(?![\w.]))
    |(?P<word>[\w$.]+)
    |(?P<parameter>\#\{{\w+\}})
    |(?P<regex>/(?:[^/\\\n]|\\.)+/[a-z]*)
    |(?P<mark>[][{{}}():,])
    |(?P<end>\Z)
    |(?P<other>.)""",
    re.VERBOSE | re.DOTALL,
)
_CONSTANTS = {"true": True, "false": False, "null": None}
_CONSTRUCTORS = {
    "ISODate": "$date",
    "Date": "$date",
    "ObjectId": "$oid",
    "UUID": "$uuid",
    "NumberInt": "$numberInt",
    "NumberLong": "$numberLong",
    "NumberDecimal": "$numberDecimal",
}
_CODE = {"$where", "$function", "$accumulator", "$code"}
_PATTERNS = {"$regex", "$regularExpression"}
_REGEX_CALLS = {"$regexMatch", "$regexFind", "$regexFindAll"}
# With the number of documents that each takes.
_METHODS = {"deleteMany": 1, "updateMany": 2, "insertOne": 1}


def bind_query(text: str, params: Mapping[str, str]) -> str:
    return json.dumps(_Parser(text, params).query(), ensure_ascii=False)


def bind_statements(text: str, params: Mapping[str, str]) -> list[str]:
    return _Parser(text, params).statements()


class _Parser:
    def __init__(self, text: str, params: Mapping[str, str]) -> None:
        self._text, self._params = text, params
        self._room = MAX_LENGTH - len(text)
        self._start = self._end = 0
        self._kind = self._token = ""
        self._advance()

    def query(self) -> Any:
        if self._token != "{":
            message = Message(
                "A MongoDB filter is a document, such as %(example)s.", example='{status: "paid"}'
            )
            raise self._refusal(message)
        query = self._value(())
        if self._kind != "end":
            raise self._unexpected()
        return query

    def statements(self) -> list[str]:
        found = []
        while self._kind != "end":
            if not self._accept(";"):
                found.append(self._statement())
        return found

    def _statement(self) -> str:
        collection, method = self._callee()
        self._expect("(")
        documents: list[Any] = []
        self._items(")", lambda: documents.append(self._value(("",))))
        # A list would be a pipeline, in which a parameter's value could name a field.
        if [type(one) for one in documents] != [dict] * _METHODS[method]:
            raise self._no_statement()
        if method == "updateMany" and {key[:1] for key in documents[1]} != {"$"}:
            raise self._no_statement()
        arguments = json.dumps(documents, ensure_ascii=False)[1:-1]
        name = json.dumps(collection, ensure_ascii=False)
        return f"db.getCollection({name}).{method}({arguments})"

    def _callee(self) -> tuple[str, str]:
        if self._accept("db.getCollection"):
            self._expect("(")
            if self._kind != "string":
                raise self._unexpected()
            if _PARAMETER.search(collection := self._string()):
                raise self._refusal(Message("A parameter can be a value, but not a name."))
            self._advance()
            self._expect(")")
            method = self._token.removeprefix(".")
        elif self._token.startswith("db."):
            collection, _, method = self._token.removeprefix("db.").rpartition(".")
        else:
            raise self._no_statement()
        if not collection or method not in _METHODS:
            raise self._no_statement()
        self._advance()
        return collection, method

    def _no_statement(self) -> Refused:
        message = Message(
            "MongoDB takes these statements: %(examples)s",
            examples="db.sales.deleteMany({…}); db.sales.updateMany({…}, {$set: {…}}); "
            "db.sales.insertOne({…})",
        )
        return self._refusal(message)

    def _value(self, keys: tuple[str, ...]) -> Any:
        """`keys` lead to the value. An array's items have an empty one."""
        if len(keys) > MAX_DEPTH:
            raise self._refusal(
                Message("A filter may be nested %(limit)s levels deep.", limit=MAX_DEPTH)
            )
        if self._accept("{"):
            document: dict[str, Any] = {}
            self._items("}", lambda: self._entry(document, keys))
            return document
        if self._accept("["):
            array: list[Any] = []
            self._items("]", lambda: array.append(self._value((*keys, ""))))
            return array
        if self._kind == "word" and self._token not in _CONSTANTS:
            return self._constructed()
        value = self._scalar(keys)
        self._advance()
        return value

    def _items(self, closing: str, read: Callable[[], None]) -> None:
        while not self._accept(closing):
            read()
            if self._token != closing:
                self._expect(",")

    def _entry(self, document: dict[str, Any], keys: tuple[str, ...]) -> None:
        key = self._string() if self._kind == "string" else self._token
        if _PARAMETER.search(key):
            raise self._refusal(Message("A parameter can be a value, but not a name."))
        if self._kind not in ("string", "word", "number"):
            raise self._unexpected()
        if key in _CODE:
            raise self._refusal(
                Message("%(operator)s runs code on the server, which is not allowed.", operator=key)
            )
        if key in document:
            message = Message(
                "%(name)s is given twice, and only the last would count. Join the two conditions.",
                name=key,
            )
            raise self._refusal(message)
        self._advance()
        self._expect(":")
        document[key] = self._value((*keys, key))

    def _scalar(self, keys: tuple[str, ...]) -> Any:
        match self._kind:
            case "word":
                return _CONSTANTS[self._token]
            case "number":
                return self._number(self._token)
            case "regex":
                pattern, _, options = self._token[1:].rpartition("/")
                regex = {"pattern": self._filled(pattern, re.escape), "options": options}
                return {"$regularExpression": regex}
            case "string":
                return self._text_at(keys, self._string())
            case "parameter":
                text = self._text_at(keys, self._token)
                is_number = re.fullmatch(_NUMBER, text) and not _is_pattern(keys)
                return self._number(text) if is_number else text
        raise self._unexpected()

    def _text_at(self, keys: tuple[str, ...], written: str) -> str:
        text = self._filled(written, re.escape if _is_pattern(keys) else str)
        # In an expression, text that begins with $ names a field.
        is_expression = "$expr" in keys and "$literal" not in keys
        if is_expression and text != written and text.startswith("$"):
            message = Message(
                "In $expr, %(text)s would name a field. Put the parameter in $literal.",
                text=text[:40],
            )
            raise self._refusal(message)
        return text

    def _constructed(self) -> dict[str, Any]:
        self._accept("new")
        if (wrapper := _CONSTRUCTORS.get(self._token)) is None:
            raise self._unexpected()
        self._advance()
        self._expect("(")
        if self._kind not in ("string", "number", "parameter"):
            raise self._unexpected()
        quoted = self._kind == "string"
        text = self._filled(self._string() if quoted else self._token, str)
        self._advance()
        self._expect(")")
        is_milliseconds = wrapper == "$date" and not quoted and re.fullmatch("-?[0-9]+", text)
        return {wrapper: {"$numberLong": text} if is_milliseconds else text}

    def _number(self, text: str) -> int | float | dict[str, str]:
        if re.fullmatch("-?[0-9]+", text):
            fits = len(text) <= len(str(-(2**63))) and -(2**63) <= int(text) < 2**63
            return int(text) if fits else {"$numberDecimal": text}
        return float(text) if math.isfinite(float(text)) else {"$numberDecimal": text}

    def _string(self) -> str:
        swaps = {"\\'": "'", '"': '\\"'}
        body = re.sub(r'\\.|"', lambda found: swaps.get(found[0], found[0]), self._token[1:-1])
        try:
            text: str = json.loads(f'"{body}"', strict=False)
            text.encode()
        except ValueError:
            message = Message(
                "%(text)s has an unknown escape. Write a backslash itself twice.",
                text=self._token[:40],
            )
            raise self._refusal(message) from None
        return text

    def _filled(self, text: str, escape: Callable[[str], str]) -> str:
        def value(found: re.Match[str]) -> str:
            if found[1] not in self._params:
                raise self._refusal(Message("The job has no parameter %(name)s.", name=found[1]))
            self._room -= len(self._params[found[1]])
            if self._room < 0:
                message = Message(
                    "A filter may have at most %(limit)s characters, its parameters' values "
                    "included.",
                    limit=f"{MAX_LENGTH:,}",
                )
                raise self._refusal(message)
            return escape(self._params[found[1]])

        return _PARAMETER.sub(value, text)

    def _advance(self) -> None:
        gap = _GAP.match(self._text, self._end)
        found = gap and _TOKEN.match(self._text, gap.end())
        assert found
        self._kind, self._token = str(found.lastgroup), found[0]
        self._start, self._end = found.span()

    def _accept(self, token: str) -> bool:
        if accepted := self._token == token:
            self._advance()
        return accepted

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            raise self._unexpected()

    def _unexpected(self) -> Refused:
        if self._kind == "end":
            return self._refusal(Message("This ends too early. Close every bracket."))
        rest = self._text[self._start :][:30].partition("\n")[0]
        return self._refusal(Message("This cannot be read from here on: %(text)s", text=rest))

    def _refusal(self, message: Message) -> Refused:
        return Refused(message, line=self._text.count("\n", 0, self._start) + 1)


def _is_pattern(keys: tuple[str, ...]) -> bool:
    if keys[-1] == "regex":
        return not _REGEX_CALLS.isdisjoint(keys[-2:])
    return not _PATTERNS.isdisjoint(keys[-2:])
