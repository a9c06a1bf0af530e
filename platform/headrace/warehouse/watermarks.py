"""Where incremental imports keep their place: beside the rows, so that both commit together."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from psycopg import Cursor
from psycopg.types.json import Json

from headrace.core.errors import Conflict
from headrace.core.messages import Message
from headrace.warehouse.models import Table
from headrace.warehouse.owner import Connection, as_owner
from headrace.warehouse.sessions import Session

_AT = "(job, node, schema_name, table_name) = (%s, %s, %s, %s)"


@dataclass(frozen=True)
class Stored:
    mark: dict[str, Any]
    moved_at: datetime
    seen: bytes = b""


@dataclass(frozen=True)
class Slot:
    """The watermark of one node for one target."""

    job: int
    node: str
    target: Table

    def read(self) -> Stored | None:
        # Django's own cursors would spell the digests out, at twice their size.
        with as_owner() as connection, Cursor(connection) as cursor:
            found = cursor.execute(
                f"SELECT mark, moved_at, seen FROM headrace.watermark WHERE {_AT}",
                self._key,
                binary=True,
                prepare=False,
            ).fetchone()
        return Stored(*found) if found else None

    def move(self, session: Session, mark: dict[str, Any], seen: bytes) -> None:
        session.connection.execute(
            "SELECT headrace.move_watermark(%s, %s, %s, %s, %s, %s)", [*self._key, Json(mark), seen]
        )

    def reset(self, mark: dict[str, Any]) -> None:
        with as_owner() as connection:
            [(free,)] = connection.execute(
                "SELECT pg_try_advisory_xact_lock(hashtextextended(%s, 0))",
                [f"{self.target.schema}.{self.target.name}"],
            )
            if not free:
                message = Message(
                    "A node is writing %(table)s. Reset the watermark when it has finished.",
                    table=self.target,
                )
                raise Conflict(message)
            connection.execute(f"DELETE FROM headrace.watermark WHERE {_AT}", self._key)
            connection.execute(
                "INSERT INTO headrace.watermark VALUES (%s, %s, %s, %s, %s, %s)",
                [*self._key, Json(mark), b""],
            )

    @property
    def _key(self) -> list[object]:
        return [self.job, self.node, self.target.schema, self.target.name]


def marks_of_job(job: int) -> dict[tuple[str, str, str], Stored]:
    """By node, schema and table, without their digests."""
    with as_owner() as connection:
        found = connection.execute(
            "SELECT node, schema_name, table_name, mark, moved_at FROM headrace.watermark "
            "WHERE job = %s",
            [job],
        )
        return {(node, schema, table): Stored(*rest) for node, schema, table, *rest in found}


def follow_table(connection: Connection, old: Table, new: Table | None) -> None:
    """Marks go with a table that is renamed, and end with one that is dropped."""
    of_table = "WHERE (schema_name, table_name) = (%s, %s)"
    if new is None:
        connection.execute(f"DELETE FROM headrace.watermark {of_table}", [old.schema, old.name])
    else:
        connection.execute(
            f"UPDATE headrace.watermark SET schema_name = %s, table_name = %s {of_table}",
            [new.schema, new.name, old.schema, old.name],
        )


def forget_job(job: int) -> None:
    with as_owner() as connection:
        connection.execute("DELETE FROM headrace.watermark WHERE job = %s", [job])
