"""A resource file as the REST API and the forms give it."""

from typing import Annotated

from pydantic import AfterValidator

from headrace.core.messages import Message
from headrace.core.specs import Description, Invalid, Name, Spec

_LONGEST_NAME_IN_BYTES = 255


def _plain_file_name(name: str) -> str:
    if "/" in name or "\\" in name or name[0] in ".-":
        raise Invalid(Message("A file name cannot contain slashes, or begin with a dot or a dash."))
    if len(name.encode()) > _LONGEST_NAME_IN_BYTES:
        raise Invalid(Message("This name is too long for a file."))
    return name


FileName = Annotated[Name, AfterValidator(_plain_file_name)]


class FileChanges(Spec):
    name: FileName | None = None
    description: Description | None = None


class FileSpec(FileChanges):
    name: FileName


class TextContent(Spec):
    text: str


class TextFile(FileSpec, TextContent):
    pass
