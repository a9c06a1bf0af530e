"""The contents of the files in folders, as one tar stream.

A restored installation gets a new mark for its blobs. It then overwrites nothing, and if it shares
a store with the original, neither sweeps the other's blobs away.
"""

import re
import tarfile
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from typing import IO, NamedTuple
from uuid import UUID

from psycopg import ServerCursor

from headrace.backup.archive import BLOCK, FILES, Archive
from headrace.backup.databases import Connection
from headrace.files.folders.stores import Blob, MissingBlob, Store

_OWNER_LENGTH = 12
_NAME = re.compile(r"[0-9a-f]{2}/[0-9a-f]{30}")
_SYNCED_TOGETHER = 1000
_FILES = """
    SELECT blob, size, space.key || ':' || folder.path || '/' || file.name FROM files_file AS file
    JOIN files_folder AS folder ON folder.id = folder_id
    JOIN spaces_space AS space ON space.id = folder.space_id
"""


class File(NamedTuple):
    blob: str
    size: int
    path: str


def mark_of(owner: UUID) -> str:
    return owner.hex[:_OWNER_LENGTH]


@contextmanager
def listed(metadata: Connection) -> Iterator[Iterator[File]]:
    """The files that the transaction sees. The server keeps the list when that commits."""
    cursor: ServerCursor[tuple[str, int, str]] = metadata.cursor("files", withhold=True)
    with closing(cursor):
        cursor.itersize = 2000
        cursor.execute(_FILES)
        yield (File(*row) for row in cursor)


def write(
    store: Store, files: Iterator[File], target: IO[bytes]
) -> Generator[tuple[File, bool], None, None]:
    """Yields each file, and whether the store had all of it."""
    with tarfile.open(fileobj=target, mode="w|", format=tarfile.GNU_FORMAT) as stream:
        stream.copybufsize = BLOCK  # type: ignore[attr-defined]
        for file in files:
            yield file, _add(stream, store, file)
            stream.members.clear()  # type: ignore[attr-defined]


def read(archive: Archive) -> Iterator[tuple[str, IO[bytes]]]:
    """Each blob's key without the owner's mark, and its content. No other name is accepted."""
    with archive.open(FILES) as member:
        try:
            with tarfile.open(fileobj=member, mode="r|") as stream:
                while entry := stream.next():
                    plain = entry.type == tarfile.REGTYPE and _NAME.fullmatch(entry.name)
                    if not plain or (content := stream.extractfile(entry)) is None:
                        raise archive.unexpected(entry.name)
                    yield entry.name, content
                    stream.members.clear()  # type: ignore[attr-defined]
        except tarfile.TarError:
            raise archive.unexpected(FILES) from None


def put_back(archive: Archive, store: Store) -> None:
    written: list[Blob] = []
    for name, content in read(archive):
        with store.writer(f"{store.owner}/{name}") as writer:
            try:
                while block := content.read(BLOCK):
                    writer.write(block)
            except tarfile.TarError:
                raise archive.unexpected(FILES) from None
            written.append(writer.finish())
        if len(written) == _SYNCED_TOGETHER:
            store.make_durable(written)
            written.clear()
    store.make_durable(written)


def take_away(store: Store) -> None:
    store.discard(store.written_before(datetime.max.replace(year=9000, tzinfo=UTC)))


def hand_over(metadata: Connection, warehouse: Connection, owner: UUID) -> None:
    """A file import knows what it has loaded by the blob's key, so its ledger follows."""
    mark = [mark_of(owner)]
    metadata.execute("DELETE FROM files_orphan; DELETE FROM files_blobowner")
    metadata.execute("INSERT INTO files_blobowner (id) VALUES (%s)", [owner])
    metadata.execute("UPDATE files_file SET blob = overlay(blob PLACING %s FROM 1)", mark)
    warehouse.execute(
        "UPDATE headrace.loaded_file SET version = overlay(version PLACING %s FROM 1)", mark
    )


def _add(stream: tarfile.TarFile, store: Store, file: File) -> bool:
    try:
        content = store.open(file.blob)
    except MissingBlob:
        return False
    with content:
        if content.seek(0, 2) != file.size:
            return False
        content.seek(0)
        entry = tarfile.TarInfo(file.blob[_OWNER_LENGTH + 1 :])
        entry.size, entry.mode = file.size, 0o600
        stream.addfile(entry, content)
    return True
