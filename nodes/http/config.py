"""What the nodes that call an API source have in common."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from headrace.core.messages import Message
from headrace.core.specs import Invalid, Name, Spec
from headrace.transfer.apis.specs import header_name
from headrace.transfer.apis.values import JsonPath
from jobs.parameters import ParameterName

# So that the digests of stored jobs hold.
_NOT_STORED_IF_ABSENT = Field(exclude_if=lambda value: value is None)


class RequestParameter(Spec):
    """Sends `prefix` and the value of `param` as `name`, instead of the source's own value."""

    name: Name
    param: ParameterName
    place: Literal["url", "header", "body"] = "url"
    prefix: Annotated[str, StringConstraints(max_length=200)] = ""

    @model_validator(mode="after")
    def _sendable(self) -> Self:
        if self.place == "header":
            header_name(self.name)
        return self


class ReplyOutput(Spec):
    """The value at `path` in the reply, or the response field `field` of its first record."""

    name: ParameterName
    path: Annotated[JsonPath | None, _NOT_STORED_IF_ABSENT] = None
    field: Annotated[Name | None, _NOT_STORED_IF_ABSENT] = None
    secret: bool = False

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (self.path is None) == (self.field is None):
            raise Invalid(Message("Give either a response field or a path."))
        return self


class CallConfig(Spec):
    source: Name
    request: Annotated[list[RequestParameter], Field(max_length=100)] = []
    outputs: Annotated[list[ReplyOutput], Field(max_length=100)] = []
