from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from headrace.core.messages import Message
from headrace.core.specs import Invalid, Spec
from headrace.files.specs import FileName
from nodes.table_import.config import MAX_BAD_ROWS, Partition, TableName


def _jmx(name: str) -> str:
    if not name.lower().endswith(".jmx"):
        raise Invalid(Message("The name of a JMeter plan ends in .jmx."))
    return name


class JMeterConfig(Spec):
    plan: Annotated[FileName, AfterValidator(_jmx)] | None = None
    resource: FileName | None = Field(None, description="Copied into the plan's folder.")
    target: TableName
    mode: Literal["overwrite", "append", "upsert"] = "overwrite"
    partition: Partition = ""
    max_bad_rows: int = Field(0, ge=0, le=MAX_BAD_ROWS)
    strip_nul: bool = False
    timeout_seconds: int = Field(3600, ge=1, le=7 * 24 * 3600)
    memory_mb: int = Field(1024, ge=256, le=1024 * 1024)

    @property
    def mapping(self) -> None:
        """A plan names the columns itself."""

    @property
    def files(self) -> dict[str, str]:
        named = {"plan": self.plan, "resource": self.resource}
        return {key: name for key, name in named.items() if name}
