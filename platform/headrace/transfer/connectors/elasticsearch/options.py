"""The options of an export to an index."""

import json
import re
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    StringConstraints,
)
from pydantic.alias_generators import to_camel

from headrace.core.messages import Message
from headrace.core.specs import ONE_OR_MORE, Invalid, Spec

MOST_SHARDS = 10_000
_LONGEST_NAME = 255  # in bytes
# A star or a comma would make one name stand for many indices, which overwriting deletes.
_UNFIT_NAME = re.compile(r'^[-_+.]|[\\/*?"<>|,#:\s\x00-\x1f]')


def name_problem(name: str, *, alias: bool = False) -> Message | None:
    if not name or _UNFIT_NAME.search(name) or len(name.encode()) > _LONGEST_NAME:
        return Message(
            "The name of an index or alias has 1 to 255 bytes, does not begin with %(first)s, "
            "and holds no space and none of %(marks)s",
            first="- _ + .",
            marks='\\ / * ? " < > | , # :',
        )
    if not alias and name != name.lower():
        return Message("The name of an index is in lower case.")
    return None


def _alias(name: str) -> str:
    if name and (problem := name_problem(name, alias=True)):
        raise Invalid(problem)
    return name


def _attributes(given: object) -> object:
    """The editor passes on, as text, what it could not read."""
    if isinstance(given, str):
        try:
            given = json.loads(given)
        except (ValueError, RecursionError):
            given = None
    if not isinstance(given, dict):
        example = '{"analyzer": "standard"}'
        raise Invalid(Message("Give a JSON object, such as %(example)s.", example=example))
    if not isinstance(given.get("type", ""), str):
        raise Invalid(Message("A field's type is a word, such as keyword."))
    return given


def _delimiter(text: str) -> str:
    if "\\" in text:
        raise Invalid(Message("The delimiter cannot hold a backslash."))
    return text


def _key_info(given: Any) -> Any:
    return {"column": given} if isinstance(given, str | list) else given


FieldNames = Annotated[list[str], ONE_OR_MORE, Field(max_length=32)]


class _Named(Spec):
    """Keys are spelled as DataX spells them, and may also be given in snake case."""

    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True
    )


class KeyInfo(_Named):
    column: Annotated[FieldNames, Field(min_length=1)]
    field_delimiter: Annotated[
        str, StringConstraints(min_length=1, max_length=10), AfterValidator(_delimiter)
    ] = ","


class IndexOptions(_Named):
    shards: int = Field(1, ge=1, le=MOST_SHARDS)
    replicas: int = Field(0, ge=0, le=MOST_SHARDS)
    # {field: what its mapping holds besides, or instead of, the usual}
    attributes: dict[str, Annotated[dict[str, JsonValue], BeforeValidator(_attributes)]] = {}
    batch_size: int = Field(1000, ge=1, le=50_000)
    try_size: int = Field(3, ge=0, le=100)
    timeout: int = Field(600, ge=1, le=86_400)
    discovery: bool = False
    compression: bool = True
    multi_thread: bool = True
    ignore_write_error: bool = False
    ignore_parse_error: bool = True
    alias: Annotated[str, StringConstraints(strip_whitespace=True), AfterValidator(_alias)] = ""
    alias_mode: Literal["append", "exclusive"] = "append"
    dynamic: bool = False
    action_type: Literal["index", "update"] = "index"
    primary_key_info: Annotated[KeyInfo | None, BeforeValidator(_key_info)] = None
    es_partition_column: FieldNames = []
    enable_write_null: bool = True

    @property
    def key(self) -> list[str]:
        return self.primary_key_info.column if self.primary_key_info else []
