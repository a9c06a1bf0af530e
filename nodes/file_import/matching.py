"""The files of a folder that a pattern names, as they are at one moment."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from headrace.core.cancellation import Cancellation
from headrace.files.folders import contents
from headrace.files.models import File, Folder
from headrace.warehouse.loaded_files import Entry
from nodes.file_import.patterns import Pattern, order_of, original_of

State = Literal["new", "changed", "loaded"]

_BLOCK_BYTES = 1 << 20
_QUICK_BYTES = 32 << 20
# Opening a file costs about as much as reading so many bytes.
_OPENING_BYTES = 32 << 10


@dataclass(frozen=True)
class Match:
    """`path` begins below the node's folder."""

    file: File
    path: str

    def state(self, entries: Mapping[int, Entry]) -> State:
        if (entry := entries.get(self.file.pk)) is None:
            return "new"
        return "loaded" if entry.version == self.file.blob else "changed"

    def entry(self, sheet: str = "", digest: str = "", rows: int | None = None) -> Entry:
        return Entry(self.file.pk, self.file.blob, self.file.path, sheet, digest, rows)

    def digest(self, cancellation: Cancellation) -> str:
        digest = hashlib.sha256()
        with contents.open_file(self.file) as stream:
            while block := stream.read(_BLOCK_BYTES):
                cancellation.check()
                digest.update(block)
        return digest.hexdigest()


@dataclass(frozen=True)
class Listing:
    """`missed` are the copies, such as A(1).csv, that the pattern names only the original of."""

    matches: list[Match]
    missed: list[str]


def list_matches(folder: Folder, pattern: Pattern) -> Listing:
    """In the order of loading. One query reads them, so each file has one version."""
    files = contents.files_below(folder) if pattern.reaches_subfolders else folder.files.all()
    matches, missed = [], []
    for file in files.order_by():
        path = file.path.removeprefix(f"{folder.path}/")
        if pattern.matches(path):
            matches.append(Match(file, path))
        elif (copied := original_of(path))[1] and pattern.matches(copied[0]):
            missed.append(path)
    matches.sort(key=lambda match: order_of(match.path))
    return Listing(matches, sorted(missed, key=order_of))


def quick_digests(matches: Iterable[Match], cancellation: Cancellation) -> dict[int, str]:
    """Of as many files as take no time to speak of. A run of new files takes the others'."""
    digests, left = {}, _QUICK_BYTES
    for match in matches:
        if (cost := match.file.size + _OPENING_BYTES) <= left:
            left -= cost
            digests[match.file.pk] = match.digest(cancellation)
    return digests


def by_file(entries: Iterable[Entry]) -> dict[int, Entry]:
    return {entry.file: entry for entry in entries}
