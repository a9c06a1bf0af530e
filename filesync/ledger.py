"""Which version of each of a source's files a folder has had."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from filesync.models import FetchedFile
from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.files.folders import names
from headrace.files.models import Folder
from headrace.sources.models import Source
from headrace.transfer.remotes import Entry

LONGEST_PATH = 1500  # in bytes; with the folder's, it must fit in an entry of a PostgreSQL index


class Known(NamedTuple):
    """`copy` and `blob` are None once the copy has been deleted."""

    size: int
    modified: datetime
    copy: int | None
    blob: str | None
    stored_by: int | None


class Ledger:
    def __init__(self, source: Source, target: Folder, *, restore_deleted: bool) -> None:
        self.target = target
        self._source, self._restore_deleted = source, restore_deleted

    def folder_of(self, entry: Entry) -> str:
        """The path of the folder that receives a file, or that stands for a directory."""
        return "/".join((self.target.path, *entry.parts[: None if entry.is_directory else -1]))

    def check(self, entry: Entry) -> None:
        """Refuse what could be fetched but not stored."""
        names.check_path(self.folder_of(entry))
        names.check_name(entry.name)
        if len(entry.path.encode(errors="replace")) > LONGEST_PATH:
            raise Refused(Message("A path can have at most %(limit)s bytes.", limit=LONGEST_PATH))

    def look_up(self, entries: Sequence[Entry]) -> list[Known | None]:
        rows = FetchedFile.objects.filter(
            source=self._source, path__in=[entry.path for entry in entries]
        ).values_list(
            "path", "folder", "target__path", "size", "modified", "copy", "copy__blob", "stored_by"
        )
        known = {
            (path, folder): Known(size, modified, copy if blob else None, blob, stored_by)
            for path, folder, target, size, modified, copy, blob, stored_by in rows
            if f"{folder}/".startswith(f"{target}/")  # else the target has been renamed
        }
        return [known.get((entry.path, self.folder_of(entry))) for entry in entries]

    def is_current(self, entry: Entry, known: Known | None) -> bool:
        if known is None or (known.copy is None and self._restore_deleted):
            return False
        return (known.size, known.modified) == (entry.size, entry.modified)

    def record(self, fetched: Iterable[tuple[Entry, int | None, int | None]]) -> None:
        """Each with the id of its copy, and of the node run that stored that."""
        FetchedFile.objects.bulk_create(
            (
                FetchedFile(
                    source_id=self._source.pk,
                    path=entry.path,
                    folder=self.folder_of(entry),
                    target_id=self.target.pk,
                    size=entry.size,
                    modified=modified_at(entry),
                    copy_id=copy,
                    stored_by=stored_by,
                )
                for entry, copy, stored_by in fetched
            ),
            update_conflicts=True,
            unique_fields=["source", "path", "folder"],
            update_fields=["target", "size", "modified", "copy", "stored_by"],
        )


def modified_at(file: Entry) -> datetime:
    assert file.modified is not None
    return file.modified
