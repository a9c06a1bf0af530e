from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from headrace.files.folders.names import FolderPath
from headrace.transfer.tabular import FileOptions
from nodes.file_import.patterns import MAX_LENGTH
from nodes.table_import import config as table_import

PatternText = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_LENGTH)
]
OnChange = Literal["load", "skip", "fail"]


class FileImportConfig(FileOptions):
    folder: FolderPath
    pattern: PatternText = "*"
    files: Literal["all", "new"] = "all"
    # With `new`: what becomes of a file that was overwritten after it was loaded.
    on_change: OnChange = "load"
    # With `all`: whether a run that finds no file succeeds.
    missing_ok: bool = False
    target: table_import.TableName
    mode: Literal["overwrite", "append", "upsert"] = "overwrite"
    partition: table_import.Partition = ""
    max_bad_rows: int = Field(0, ge=0, le=table_import.MAX_BAD_ROWS)
    # {target column: field of the file}; by name when absent.
    mapping: Annotated[dict[str, str], Field(min_length=1)] | None = None
    strip_nul: bool = False
