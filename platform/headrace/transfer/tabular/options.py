"""How a file is to be read."""

import re
from typing import Literal, get_args

from pydantic import Field, ValidationInfo, field_validator

from headrace.core.messages import Message
from headrace.core.specs import Invalid, Spec

Format = Literal["", "csv", "excel", "jsonl", "parquet"]
Encoding = Literal["utf-8", "gb18030", "utf-16", "big5", "cp932", "cp1252"]
ENCODINGS: tuple[str, ...] = get_args(Encoding)
LAST_HEADER_ROW = 1000

_ENCODING_NAMES = {
    "utf8": "utf-8",
    "utf-8-sig": "utf-8",
    "gbk": "gb18030",
    "gb2312": "gb18030",
    "shift_jis": "cp932",
    "windows-1252": "cp1252",
}
_FORMAT_NAMES = {"tsv": "csv", "xlsx": "excel", "xls": "excel", "ndjson": "jsonl"}
_TAB_NAMES = ("tab", "\\t")
_DIRECTIVES = {"Y": "Y", "y": "Y", "m": "m", "b": "m", "B": "m", "d": "d"}


class FileOptions(Spec):
    """What is empty or None is found from each file. `header_row` 0 means that there is none."""

    format: Format = ""
    encoding: Encoding = "utf-8"
    separator: str = Field("", max_length=4)
    quote: Literal['"', "'", ""] = '"'
    header_row: int | None = Field(None, ge=0, le=LAST_HEADER_ROW)
    footer_rows: int = Field(0, ge=0, le=100)
    sheet: str = Field("", max_length=100)
    null_text: str = Field("", max_length=50)
    trim: bool | None = None
    fill_short_rows: bool = False
    date_order: Literal["", "dmy", "mdy"] = ""
    date_format: str = Field("", max_length=60)
    excel_dates: bool = False
    decimal_mark: Literal["", ".", ","] = ""

    @field_validator("format", "encoding", mode="before")
    @classmethod
    def _by_any_name(cls, name: object) -> object:
        if not isinstance(name, str):
            return name
        return (_ENCODING_NAMES | _FORMAT_NAMES).get(name.lower(), name.lower())

    @field_validator("quote", mode="before")
    @classmethod
    def _or_none(cls, quote: object) -> object:
        return "" if quote in (None, "none") else quote

    @field_validator("separator")
    @classmethod
    def _separates(cls, separator: str) -> str:
        if separator.lower() in _TAB_NAMES:
            return "\t"
        if re.search(r"""[^\W_]|["'\\\r\n\0]""", separator):
            raise Invalid(
                Message("A separator cannot hold letters, digits, quotes, \\ or line breaks.")
            )
        return separator

    @field_validator("null_text", "sheet")
    @classmethod
    def _one_line(cls, text: str, info: ValidationInfo) -> str:
        if re.search(r"[\0-\x1f]", text):
            raise Invalid(Message("A name cannot contain line breaks or control characters."))
        return text.strip() if info.field_name == "null_text" else text

    @field_validator("date_format")
    @classmethod
    def _spells_a_day(cls, spelled: str) -> str:
        used = re.findall("%(.?)", spelled)
        order = "".join(_DIRECTIVES.get(one, "") for one in used)
        known = set(used) <= set("YymbBdHIMSfpzaA") and len(set(used)) == len(used)
        # 2026-03-01 is always March, so year, day, month cannot be offered.
        if spelled and (not known or order not in ("Ymd", "dmY", "mdY")):
            raise Invalid(
                Message(
                    "A date format names the day, the month and the year once, as in %(example)s.",
                    example="%d/%m/%y",
                )
            )
        return spelled
