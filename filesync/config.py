"""The keys of a file sync."""

from collections.abc import Mapping
from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, StringConstraints

from headrace.core.errors import Refused, inside
from headrace.core.messages import Message
from headrace.core.specs import Invalid, Name, Spec
from headrace.files.folders.names import FolderPath
from headrace.transfer.remotes.entries import clean_path
from jobs.parameters import ParameterName
from nodes.scripting.values import filled

MAX_CONCURRENCY = 5


def _as_text(given: object) -> object:
    """YAML reads an unquoted time as a time, and a form sends an empty field as null."""
    if isinstance(given, datetime):
        return given.isoformat(" ")
    return given.isoformat() if isinstance(given, date) else "" if given is None else given


_Path = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]
_Time = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=100), BeforeValidator(_as_text)
]


class FileSyncConfig(Spec):
    source: Name
    path: _Path = Field(description="A file or a directory on the source. It may hold #{name}.")
    folder: FolderPath
    on_change: Literal["keep", "overwrite"] = "keep"
    concurrency: int = Field(1, ge=1, le=MAX_CONCURRENCY)
    name_filter: Annotated[str, Field(max_length=2000), BeforeValidator(_as_text)] = Field(
        "", description="Regular expressions, separated by commas."
    )
    modified_from: _Time = Field("", description="yyyy-MM-dd HH:mm:ss, or #{name}.")
    modified_to: _Time = Field("", description="yyyy-MM-dd HH:mm:ss, or #{name}.")
    settle_seconds: int = Field(
        0, ge=0, le=24 * 3600, description="A file changed more recently waits for a later run."
    )
    restore_deleted: bool = Field(
        True, description="Whether an unchanged file is fetched again once its copy was deleted."
    )
    count_output: ParameterName | None = Field(
        None, description="An output parameter that is given the number of files stored."
    )


def remote_path(config: FileSyncConfig, params: Mapping[str, str]) -> str:
    """With the parameters' values in place, and without needless slashes."""
    with inside("path"):
        try:
            text = clean_path(filled(config.path, params))
        except Invalid as invalid:
            raise Refused(invalid.message) from None
        steps = [step for step in text.split("/") if step not in ("", ".")]
        if ".." in steps:
            raise Refused(Message("A path cannot contain “..”."))
        if not text:
            raise Refused(Message("This cannot be empty."))
    return ("/" if text.startswith("/") else "") + "/".join(steps) or "."
