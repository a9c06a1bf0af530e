"""What a directory holds, and which names and paths are safe to use."""

import posixpath
import re
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto

from headrace.core.messages import Message
from headrace.core.specs import Invalid

LONGEST_PATH = 2000
MOST_ENTRIES = 500_000
MOST_LISTING_BYTES = 128 << 20

_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_UNSAFE = re.compile(r"[\x00-\x1f\x7f/\\]|\A\.{0,2}\Z")


class Type(Enum):
    FILE = auto()
    DIRECTORY = auto()
    LINK = auto()
    SPECIAL = auto()
    UNREADABLE = auto()  # the name is then the whole line


@dataclass(slots=True)
class Listed:
    """What a server said about a name. Nothing of it is checked yet."""

    name: bytes
    type: Type
    size: int | None = None
    modified: datetime | None = None
    identity: bytes = b""

    @property
    def complete(self) -> bool:
        if self.type is Type.FILE:
            return self.size is not None and self.modified is not None
        return self.type is not Type.LINK


@dataclass(frozen=True, slots=True)
class Entry:
    """`path` is absolute, and `parts` are the names below where the walk began.

    A file always has `modified`, in UTC. Two directories with one `identity` are the same.
    """

    path: str
    parts: tuple[str, ...]
    is_directory: bool
    size: int = 0
    modified: datetime | None = None
    identity: bytes = b""

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)


@dataclass(frozen=True, slots=True)
class Unusable:
    """Something that is left out. It is `harmless` if no file is missed through it by mistake.

    `path` and `parts` are only for showing. `file_name` is the exact name, if this is known to be
    a file and its name could be read.
    """

    path: str
    parts: tuple[str, ...]
    reason: Message
    harmless: bool = False
    file_name: str | None = None

    @property
    def name(self) -> str:
        return self.parts[-1]


def clean_path(text: str) -> str:
    """A path as a user gave it. One without a leading slash begins at the start directory."""
    if _CONTROL.search(text):
        raise Invalid(Message("A path cannot hold line breaks or other control characters."))
    if len(text) > LONGEST_PATH:
        raise Invalid(Message("A path has at most %(limit)s characters.", limit=LONGEST_PATH))
    if "://" in text:
        raise Invalid(Message("Give only the path on the server, such as /outgoing, not a URL."))
    return text


def joined(directory: str, path: str) -> str:
    return "/" + posixpath.normpath(posixpath.join("/", directory, path)).lstrip("/")


def is_safe(name: str) -> bool:
    return not _UNSAFE.search(name)


def shown(raw: bytes, encoding: str) -> str:
    """Whatever a server sent, as one short line of text."""
    text = raw[:300].decode(encoding, "backslashreplace")
    return _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", text)
