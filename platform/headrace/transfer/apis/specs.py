"""What an API source says: how to ask, how to page, and what a record holds."""

import re
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    StringConstraints,
    ValidationInfo,
    field_validator,
)

from headrace.core.messages import Message
from headrace.core.specs import Invalid, Name, Spec
from headrace.core.yaml_text import Unquoted
from headrace.transfer.apis.values import JsonPath, as_json

KIND = "api"
SECRET = "#{secret}"
PORTS = {"http": 80, "https": 443}
_LONGEST_BODY = 100_000
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_SET_BY_THE_CLIENT = ("host", "content-length", "transfer-encoding")

FieldType = Literal[
    "text",
    "integer",
    "bigint",
    "numeric",
    "double precision",
    "boolean",
    "date",
    "timestamp",
    "timestamptz",
    "jsonb",
]


def is_api_url(url: object) -> bool:
    return isinstance(url, str) and url.strip().lower().startswith(("http://", "https://"))


def origin_of(url: str) -> tuple[str, str, int]:
    """Raises `ValueError` for what is not an HTTP address."""
    parts = urlsplit(url)
    if parts.scheme not in PORTS or not parts.hostname or "\\" in parts.netloc:
        raise ValueError("not an HTTP address")
    return parts.scheme, parts.hostname, parts.port or PORTS[parts.scheme]


def header_name(name: str) -> str:
    if not _HEADER_NAME.fullmatch(name):
        raise Invalid(Message("A header's name has only Latin letters, digits and hyphens."))
    if name.lower() in _SET_BY_THE_CLIENT:
        raise Invalid(Message("The header %(name)s is set automatically.", name=name))
    return name


def _url(url: str) -> str:
    try:
        origin_of(url)
    except ValueError:
        raise Invalid(Message("Give an address that begins with http:// or https://.")) from None
    if "#" in url or not url.isprintable():
        raise Invalid(
            Message("An address cannot hold # or line breaks. Put such a value in the query.")
        )
    return url


def _headers(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not value.isprintable():
            raise Invalid(Message("The header %(name)s cannot hold a line break.", name=name))
        if name.lower() == "authorization" and SECRET not in value:
            raise Invalid(
                Message(
                    "Every member can read the headers. Store the credential as the secret, and "
                    "write #{secret} in its place."
                )
            )
    return headers


def _body(body: dict[str, Any]) -> dict[str, Any]:
    if len(as_json(body)) > _LONGEST_BODY:
        raise Invalid(Message("Use at most %(limit)s characters.", limit=_LONGEST_BODY))
    if _holds_huge_number(body):
        # The form's JavaScript would round it the next time the source is saved.
        raise Invalid(
            Message(
                "A number this long could be rounded. Give it as text or by a request parameter."
            )
        )
    return body


def _with_numbers(value: Any) -> Any:
    """YAML's `1.5` is a number here. `1.10` would be sent as 1.1, and so stays text."""
    if isinstance(value, dict):
        return {key: _with_numbers(one) for key, one in value.items()}
    if isinstance(value, list):
        return list(map(_with_numbers, value))
    if isinstance(value, Unquoted) and repr(float(value)) == value.replace(".0e", "e"):
        return float(value)
    return value


def _holds_huge_number(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_huge_number, value.values() if isinstance(value, dict) else value))
    return isinstance(value, int | float) and not abs(value) < 2**53


def _unfiltered(path: str) -> str:
    # Paging counts a page's records, so a filter would end it early or repeat some.
    if re.search(r"[?:,]", _QUOTED.sub("", path)):
        raise Invalid(Message("The path to the records cannot filter them."))
    return path


Text = Annotated[
    str,
    StringConstraints(max_length=10_000),
    BeforeValidator(lambda value: as_json(value) if isinstance(value, bool) else value),
]


class ResponseField(Spec):
    path: JsonPath
    type: FieldType = "text"


class Paging(Spec):
    """`param` carries the page's number, offset or cursor. The paths are into each reply."""

    type: Literal["page", "offset", "cursor", "link"]
    param: Name | None = None
    place: Literal["url", "body"] = "url"
    start: Annotated[int, Field(ge=0)] | None = None
    cursor: JsonPath | None = Field(None, validate_default=True)
    more: JsonPath | None = None
    total: JsonPath | None = None
    max_pages: int = Field(10_000, ge=1, le=1_000_000)

    @field_validator("cursor")
    @classmethod
    def _given_if_needed(cls, path: str | None, info: ValidationInfo) -> str | None:
        if info.data.get("type") == "cursor" and not path:
            raise Invalid(Message("Paging by cursor needs the path to the next cursor."))
        return path


class Api(Spec):
    url: Annotated[
        str, StringConstraints(strip_whitespace=True, max_length=8000), AfterValidator(_url)
    ] = Field(repr=False)
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"] = "GET"
    query: Annotated[dict[Name, Text], Field(max_length=100)] = {}
    headers: Annotated[
        dict[Annotated[Name, AfterValidator(header_name)], Text],
        Field(max_length=50),
        AfterValidator(_headers),
    ] = {}
    body: Annotated[
        dict[Name, JsonValue], BeforeValidator(_with_numbers), AfterValidator(_body)
    ] = {}
    body_format: Literal["json", "form"] = "json"
    auth: Literal["none", "basic", "bearer"] = "none"
    user: Annotated[str, StringConstraints(max_length=255)] = ""
    timeout: int = Field(30, ge=1, le=600)
    retries: int = Field(3, ge=0, le=10)
    records: Annotated[JsonPath, AfterValidator(_unfiltered)] = "$"
    fields: Annotated[dict[Name, ResponseField], Field(max_length=1000)] = {}
    paging: Paging | None = None

    @property
    def secret_places(self) -> set[tuple[str, str]]:
        """The values that the secret is put into."""
        parts: dict[str, Any] = {"query": self.query, "headers": self.headers, "body": self.body}
        return {
            (part, name)
            for part, values in parts.items()
            for name, value in values.items()
            if SECRET in as_json(value)
        }
