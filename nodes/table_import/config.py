import re
from operator import not_
from typing import Annotated, Literal, Protocol

from pydantic import AfterValidator, Field, StringConstraints

from headrace.core.messages import Message
from headrace.core.specs import Invalid, Name, Spec
from headrace.transfer.custom_fields import CustomFields

MAX_CONCURRENCY = 15
MAX_BAD_ROWS = 100_000

TableName = Annotated[str, StringConstraints(min_length=1, max_length=300)]
# The day that an overwrite replaces. Not stored when blank, so that stored digests hold.
Partition = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=200),
    Field(exclude_if=lambda text: not text),
]


def _span(text: str) -> str:
    if not re.fullmatch(r"([0-9]{1,18}[smhd]?)?", text):
        raise Invalid(Message("Give a whole number, for a time with a unit: 30s, 10m, 2h or 3d."))
    return text


class LoadSettings(Protocol):
    """What every kind of import says about writing its rows."""

    @property
    def target(self) -> str: ...
    @property
    def mode(self) -> Literal["overwrite", "append", "upsert"]: ...
    @property
    def partition(self) -> str: ...
    @property
    def max_bad_rows(self) -> int: ...
    @property
    def mapping(self) -> dict[str, str] | None: ...
    @property
    def strip_nul(self) -> bool: ...


class TableImportConfig(Spec):
    source: Name
    table: TableName
    target: TableName
    filter: Annotated[str, StringConstraints(max_length=20_000)] = ""
    mode: Literal["overwrite", "append", "upsert"] = "overwrite"
    partition: Partition = ""
    concurrency: int = Field(5, ge=1, le=MAX_CONCURRENCY)
    max_bad_rows: int = Field(0, ge=0, le=MAX_BAD_ROWS)
    # {target column: source field}; by name when absent.
    mapping: Annotated[dict[str, str], Field(min_length=1)] | None = None
    strip_nul: bool = False
    # Left out while blank, so that a job which does not use them keeps its digest.
    watermark: str = Field("", max_length=300, exclude_if=not_)
    look_back: Annotated[str, AfterValidator(_span)] = Field("", exclude_if=not_)
    custom_fields: CustomFields = Field({}, exclude_if=not_)
