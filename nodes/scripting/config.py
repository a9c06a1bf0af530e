"""The keys that every script node has."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from headrace.core.specs import Spec
from headrace.files.specs import FileName
from jobs.parameters import MAX_VALUE_LENGTH, ParameterName

MAX_SCRIPT_LENGTH = 1_000_000

Text = Annotated[str, Field(max_length=MAX_VALUE_LENGTH)]


class ScriptOutput(Spec):
    name: ParameterName
    secret: bool = False


_NAME_ALONE = BeforeValidator(lambda given: {"name": given} if isinstance(given, str) else given)


class ScriptConfig(Spec):
    script: str = Field("", max_length=MAX_SCRIPT_LENGTH)
    params: dict[ParameterName, Text] = Field(
        {}, max_length=200, description="Start parameters. A value may hold #{name}."
    )
    resource: FileName | None = Field(None, description="Copied into the script's folder.")
    outputs: list[Annotated[ScriptOutput, _NAME_ALONE]] = Field([], max_length=50)
    warehouse: bool = Field(False, description="Whether it gets a login to the warehouse.")
    timeout_seconds: int = Field(3600, ge=1, le=7 * 24 * 3600)
    memory_mb: int = Field(1024, ge=64, le=1024 * 1024)

    @property
    def code(self) -> str:
        """The script without what an editor adds: a byte-order mark, and its own line ends."""
        text = self.script.removeprefix("\ufeff")
        return text.replace("\r\n" if "\n" in text else "\r", "\n")
