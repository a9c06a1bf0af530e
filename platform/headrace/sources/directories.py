"""Looking into a file server on a user's behalf."""

import posixpath
from dataclasses import dataclass
from datetime import datetime

from headrace.core.cancellation import Cancellation
from headrace.sources.models import Source
from headrace.sources.services import require_browsing
from headrace.spaces.access import Actor
from headrace.spaces.language import say
from headrace.transfer.connectors.base import BROWSE_SECONDS
from headrace.transfer.remotes import Entry, Unusable

MOST_SHOWN = 1000


@dataclass(frozen=True)
class Row:
    name: str
    path: str
    is_directory: bool = False
    size: int | None = None
    modified: datetime | None = None
    problem: str = ""


@dataclass(frozen=True)
class Directory:
    path: str
    entries: list[Row]
    truncated: bool


def directory_of(actor: Actor, source: Source, path: str, words: str) -> Directory:
    """For the path of a file, the directory that it is in."""
    require_browsing(actor)
    with source.remote().connect(Cancellation(), BROWSE_SECONDS) as link:
        top = link.stat(path)
        if not top.is_directory:
            top = link.stat(posixpath.dirname(top.path))
        found = link.entries(top, MOST_SHOWN + 1, words)
    rows = [_row_of(entry) for entry in found[:MOST_SHOWN]]
    return Directory(top.path, rows, len(found) > MOST_SHOWN)


def _row_of(entry: Entry | Unusable) -> Row:
    if isinstance(entry, Unusable):
        return Row(entry.name, entry.path, problem=say(entry.reason))
    size = None if entry.is_directory else entry.size
    return Row(entry.name, entry.path, entry.is_directory, size, entry.modified)
