"""What files and folders may be called. A name is only ever text: none reaches a disk."""

import re
from collections.abc import Callable
from typing import Annotated

from pydantic import AfterValidator

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.core.specs import Invalid

LONGEST_NAME = 255
LONGEST_PATH = 255  # of a folder, which is its name in grants and references

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_EXTENSION = re.compile(r"(?<=.)(\.[a-z]\w{0,6}\.(gz|bz2|xz|zst)|\.[^.()]*)\Z", re.I)
_NUMBER = re.compile(r"(.*)\(([1-9][0-9]{0,17})\)")


def check_name(name: str) -> None:
    if not name.strip():
        raise Refused(Message("A name cannot be empty."))
    if len(name) > LONGEST_NAME:
        raise Refused(Message("A name can have at most %(limit)s characters.", limit=LONGEST_NAME))
    if _UNPRINTABLE.search(name):
        raise Refused(Message("A name cannot contain line breaks or control characters."))
    if "/" in name or name in (".", ".."):
        raise Refused(Message("A name cannot contain a slash, or be one or two dots."))


def check_path(path: str) -> None:
    if len(path) > LONGEST_PATH:
        message = Message(
            "A folder's path can have at most %(limit)s characters.", limit=LONGEST_PATH
        )
        raise Refused(message)
    for name in path.split("/"):
        check_name(name)


def lineage(path: str) -> list[str]:
    """`a/b/c` gives `a`, `a/b` and `a/b/c`."""
    names = path.split("/")
    return ["/".join(names[: depth + 1]) for depth in range(len(names))]


def numbered(name: str, number: int) -> str:
    """`A.csv` gives `A(1).csv`, and `A.csv.gz` gives `A(1).csv.gz`."""
    stem, extension = _split(name)
    return f"{stem}({number}){extension}"


def unnumbered(name: str) -> tuple[str, int]:
    """The reverse of `numbered`. A name that is no copy's has the number 0."""
    stem, extension = _split(name)
    found = _NUMBER.fullmatch(stem)
    return (found[1] + extension, int(found[2])) if found else (name, 0)


def _split(name: str) -> tuple[str, str]:
    found = _EXTENSION.search(name)
    return (name[: found.start()], found[0]) if found else (name, "")


def _checked_by(check: Callable[[str], None]) -> AfterValidator:
    def validate(text: str) -> str:
        try:
            check(text)
        except Refused as refusal:
            raise Invalid(refusal.message) from None
        return text

    return AfterValidator(validate)


EntryName = Annotated[str, _checked_by(check_name)]
FolderPath = Annotated[str, AfterValidator(lambda path: path.strip("/")), _checked_by(check_path)]
