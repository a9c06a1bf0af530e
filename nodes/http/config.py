"""What the nodes that call an API source have in common."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from headrace.core.specs import Name, Spec
from headrace.transfer.apis.specs import header_name
from headrace.transfer.apis.values import JsonPath
from jobs.parameters import ParameterName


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
    name: ParameterName
    path: JsonPath
    secret: bool = False


class CallConfig(Spec):
    source: Name
    request: Annotated[list[RequestParameter], Field(max_length=100)] = []
    outputs: Annotated[list[ReplyOutput], Field(max_length=100)] = []
