"""The files of a folder that a pattern names, as they are at one moment."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from headrace.files.folders import contents
from headrace.files.models import File, Folder
from headrace.warehouse.loaded_files import Entry
from nodes.file_import.patterns import Pattern, order_of, original_of

State = Literal["new", "changed", "loaded"]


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


def by_file(entries: Iterable[Entry]) -> dict[int, Entry]:
    return {entry.file: entry for entry in entries}
