"""Which version of each of a source's files a folder has had."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from django.db import connection

from filesync.models import FetchedFile
from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.files.folders import names
from headrace.files.models import File, Folder
from headrace.sources.models import Source
from headrace.transfer.remotes import Entry

LONGEST_PATH = 1500  # in bytes; with the folder's, it must fit in an entry of a PostgreSQL index

# Not through the ORM, whose work for each value would hold the GIL against the downloads.
_LOOK_UP = f"""
    SELECT f.path, f.folder, t.path, f.size, f.modified, c.id, c.size, c.blob, f.stored_by
    FROM json_array_elements_text(%s) AS listed (path)
    CROSS JOIN LATERAL (
        -- OFFSET keeps this an index scan when the statistics lag behind a large sync.
        SELECT * FROM {FetchedFile._meta.db_table}
        WHERE source_id = %s AND path = listed.path OFFSET 0
    ) f
    JOIN {Folder._meta.db_table} t ON t.id = f.target_id
    LEFT JOIN {File._meta.db_table} c ON c.id = f.copy_id
"""
_RECORD = f"""
    INSERT INTO {FetchedFile._meta.db_table}
        (source_id, target_id, path, folder, size, modified, copy_id, stored_by)
    SELECT %s, %s, * FROM json_to_recordset(%s) AS fetched (
        path text, folder text, size bigint, modified timestamptz, copy bigint, stored_by bigint
    )
    ON CONFLICT (source_id, path, folder) DO UPDATE SET
        target_id = excluded.target_id, size = excluded.size, modified = excluded.modified,
        copy_id = excluded.copy_id, stored_by = excluded.stored_by
"""


class Known(NamedTuple):
    """`copy`, `copy_size` and `blob` are None once the copy has been deleted."""

    size: int
    modified: datetime
    copy: int | None
    copy_size: int | None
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
        with connection.cursor() as cursor:
            paths = json.dumps([entry.path for entry in entries])
            cursor.execute(_LOOK_UP, [paths, self._source.pk])
            rows = cursor.fetchall()
        known = {
            (path, folder): Known(*version)
            for path, folder, target, *version in rows
            if f"{folder}/".startswith(f"{target}/")  # else the target has been renamed
        }
        return [known.get((entry.path, self.folder_of(entry))) for entry in entries]

    def is_current(self, entry: Entry, known: Known | None) -> bool:
        if known is None or (known.copy is None and self._restore_deleted):
            return False
        return (known.size, known.modified) == (entry.size, entry.modified)

    def record(self, fetched: Iterable[tuple[Entry, int | None, int | None]]) -> None:
        """Each with the id of its copy, and of the node run that stored that."""
        rows = [
            {
                "path": entry.path,
                "folder": self.folder_of(entry),
                "size": entry.size,
                "modified": modified_at(entry).isoformat(),
                "copy": copy,
                "stored_by": stored_by,
            }
            for entry, copy, stored_by in fetched
        ]
        if rows:
            with connection.cursor() as cursor:
                cursor.execute(_RECORD, [self._source.pk, self.target.pk, json.dumps(rows)])


def modified_at(file: Entry) -> datetime:
    assert file.modified is not None
    return file.modified
