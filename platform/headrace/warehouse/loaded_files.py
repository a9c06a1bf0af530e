"""Which files an import has loaded: kept beside the rows, so that both commit together."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from psycopg.types.json import Json

from headrace.core.errors import Conflict
from headrace.core.messages import Message
from headrace.warehouse.models import Table
from headrace.warehouse.owner import Connection, as_owner
from headrace.warehouse.sessions import Session

_AT = "(job, node, schema_name, table_name) = (%s, %s, %s, %s)"


@dataclass(frozen=True)
class Entry:
    """`rows` is None for a file that was only marked as loaded."""

    file: int
    version: str
    path: str
    sheet: str = ""
    digest: str = ""
    rows: int | None = None
    loaded_at: datetime | None = None


@dataclass(frozen=True)
class Ledger:
    """The files that one node has loaded into one target."""

    job: int
    node: str
    target: Table

    def entries(self) -> list[Entry]:
        """The oldest first."""
        with as_owner() as connection:
            found = connection.execute(
                "SELECT file, version, path, sheet, digest, rows, loaded_at "
                f"FROM headrace.loaded_file WHERE {_AT} ORDER BY loaded_at, file",
                self._key,
            )
            return [Entry(*row) for row in found]

    def loaded_by_others(self, sheet: str) -> set[tuple[int, str]]:
        """The files and versions that other nodes have put into the same target."""
        with as_owner() as connection:
            found = connection.execute(
                "SELECT file, version FROM headrace.loaded_file WHERE (job, node) <> (%s, %s) "
                "AND (schema_name, table_name, sheet) = (%s, %s, %s) AND rows > 0",
                [*self._key, sheet],
            )
            return set(found)

    def note(self, session: Session, entries: Sequence[Entry], *, alone: bool = False) -> None:
        """Within a load. With `alone`, they take the place of all earlier entries."""
        session.connection.execute(
            "SELECT headrace.note_loaded_files(%s, %s, %s, %s, %s, %s)",
            [*self._key, _packed(entries), alone],
        )

    def mark(self, entries: Sequence[Entry]) -> None:
        with self._between_loads() as connection:
            connection.execute(
                "SELECT headrace.put_loaded_files(%s, %s, %s, %s, %s)",
                [*self._key, _packed(entries)],
            )

    def forget(self, files: Sequence[int] | None) -> int:
        """None forgets all. Returns how many there were.

        A file that was stored again goes with its earlier self, or it would pass for a repeat.
        """
        ids = list(files or ())
        with self._between_loads() as connection:
            return connection.execute(
                f"DELETE FROM headrace.loaded_file WHERE {_AT} "
                "AND (%s OR file = ANY (%s::bigint[]) OR (path, digest) IN ("
                f"SELECT path, digest FROM headrace.loaded_file WHERE {_AT} "
                "AND digest <> '' AND file = ANY (%s::bigint[])))",
                [*self._key, files is None, ids, *self._key, ids],
            ).rowcount

    @contextmanager
    def _between_loads(self) -> Iterator[Connection]:
        with as_owner() as connection:
            [(free,)] = connection.execute(
                "SELECT pg_try_advisory_xact_lock(hashtextextended(%s, 0))",
                [f"{self.target.schema}.{self.target.name}"],
            )
            if not free:
                message = Message(
                    "A node is writing %(table)s. Try again when it has finished.",
                    table=self.target,
                )
                raise Conflict(message)
            yield connection

    @property
    def _key(self) -> list[object]:
        return [self.job, self.node, self.target.schema, self.target.name]


def _packed(entries: Sequence[Entry]) -> Json:
    return Json([vars(entry) for entry in entries], partial(json.dumps, default=str))


def follow_table(connection: Connection, old: Table, new: Table | None) -> None:
    """Entries go with a table that is renamed, and end with one that is dropped."""
    of_table = "WHERE (schema_name, table_name) = (%s, %s)"
    if new is None:
        connection.execute(f"DELETE FROM headrace.loaded_file {of_table}", [old.schema, old.name])
    else:
        connection.execute(
            f"UPDATE headrace.loaded_file SET schema_name = %s, table_name = %s {of_table}",
            [new.schema, new.name, old.schema, old.name],
        )


def forget_job(job: int) -> None:
    with as_owner() as connection:
        connection.execute("DELETE FROM headrace.loaded_file WHERE job = %s", [job])
