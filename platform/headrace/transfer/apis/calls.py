"""One request, put together from a source and the values that override its own."""

import base64
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import quote, unquote_plus, urlencode, urlsplit

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.transfer.apis.specs import SECRET, Api
from headrace.transfer.apis.values import as_json, as_text, read_json

_BLANK = re.compile(r"\{([^{}/]+)\}")
_LITERAL = re.compile(r"true|false|-?(0|[1-9][0-9]{0,99})(\.[0-9]{1,99})?")
_CONTENT_TYPES = {"json": "application/json", "form": "application/x-www-form-urlencoded"}


@dataclass(frozen=True)
class Override:
    place: Literal["url", "header", "body"]
    name: str
    value: Any = field(repr=False)


@dataclass(frozen=True, repr=False)
class Call:
    method: str
    url: str
    headers: dict[str, str]
    body: bytes | None = None


def blanks_in(api: Api) -> list[str]:
    """The names in braces in the address's path."""
    return _BLANK.findall(urlsplit(api.url).path)


def unfilled(name: str) -> Message:
    return Message(
        "The address holds {%(name)s}, which needs a request parameter of that name in the URL.",
        name=name,
    )


def basic_token(api: Api, secret: str) -> str:
    return base64.b64encode(f"{api.user}:{secret}".encode()).decode()


def call_for(api: Api, secret: str, overrides: Iterable[Override] = ()) -> Call:
    # The secret goes in first, so that no parameter's value can ask for it.
    query, body = _with_secret(api.query, secret), _with_secret(api.body, secret)
    headers = {"accept": "application/json", "user-agent": "Headrace"}
    if api.auth != "none":
        basic = api.auth == "basic"
        headers["authorization"] = (
            f"Basic {basic_token(api, secret)}" if basic else f"Bearer {secret}"
        )
    headers |= {name.lower(): value for name, value in _with_secret(api.headers, secret).items()}
    for one in overrides:
        if one.place == "url":
            query[one.name] = as_text(one.value)
        elif one.place == "header":
            headers[one.name.lower()] = as_text(one.value)
        else:
            _put(body, one.name, one.value, nested=api.body_format == "json")
    for name, value in headers.items():
        if value != value.strip() or re.search(r"[\x00-\x08\n-\x1f]", value):
            message = Message(
                "The header %(name)s cannot hold a line break, or begin or end with a space.",
                name=name,
            )
            raise Refused(message)
    content = None
    if body:
        headers.setdefault("content-type", _CONTENT_TYPES[api.body_format])
        form = {name: as_text(value) for name, value in body.items()}
        text = as_json(body) if api.body_format == "json" else urlencode(form)
        content = text.encode(errors="backslashreplace")
    return Call(api.method, _url(api, query), headers, content)


def _url(api: Api, query: dict[str, str]) -> str:
    def filled(blank: re.Match[str]) -> str:
        if blank[1] not in query:
            raise Refused(unfilled(blank[1]))
        if query[blank[1]] in ("", ".", ".."):
            message = Message(
                "%(name)s is empty or only dots, so it cannot go in a path.", name=blank[1]
            )
            raise Refused(message)
        return quote(query[blank[1]], safe="", errors="replace")

    parts, blanks = urlsplit(api.url), blanks_in(api)
    rest = {name: value for name, value in query.items() if name not in blanks}
    pairs = [
        pair for pair in parts.query.split("&") if unquote_plus(pair.partition("=")[0]) not in rest
    ]
    text = "&".join(filter(None, [*pairs, urlencode(rest, quote_via=quote, errors="replace")]))
    return parts._replace(path=_BLANK.sub(filled, parts.path), query=text).geturl()


def _with_secret(value: Any, secret: str) -> Any:
    if isinstance(value, dict):
        return {key: _with_secret(one, secret) for key, one in value.items()}
    if isinstance(value, list):
        return [_with_secret(one, secret) for one in value]
    return value.replace(SECRET, secret) if isinstance(value, str) else value


def _put(body: dict[str, Any], name: str, value: Any, *, nested: bool) -> None:
    """Dots lead into objects. Text becomes a number or boolean where the source has one."""
    *parents, key = name.split(".") if nested and name not in body else [name]
    for parent in parents:
        if not isinstance(body.get(parent), dict):
            body[parent] = {}
        body = body[parent]
    if isinstance(value, str) and isinstance(body.get(key), int | float):
        value = read_json(value) if _LITERAL.fullmatch(value) else value
    body[key] = value
