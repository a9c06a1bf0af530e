"""A connection that writes to MySQL or MariaDB, and hears every complaint of the server's."""

from dataclasses import dataclass
from typing import Any

from asyncmy.constants import CLIENT, COMMAND
from asyncmy.errors import MySQLError
from asyncmy.protocol import OKPacketWrapper

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.transfer.connectors import errors
from headrace.transfer.connectors.mysql import MySQLLink, ends_connection
from headrace.transfer.connectors.writing import Target

_PACKET_BYTES = 64 * 1024
# Deprecated syntax, and statements that are unsafe for one format of the binary log.
_HARMLESS = {1287, 1592, 1681}

_SETTINGS = """
    SET NAMES utf8mb4, SESSION time_zone = {zone}, sql_notes = 1,
        sql_mode = 'STRICT_ALL_TABLES,NO_ZERO_DATE,NO_ZERO_IN_DATE,ERROR_FOR_DIVISION_BY_ZERO,\
NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION'
"""
_FILLED = """
    SELECT column_name, extra, column_default FROM information_schema.columns
    WHERE table_schema = {schema} AND table_name = {table}
"""
_TRANSACTIONAL = """
    SELECT 1 FROM information_schema.tables JOIN information_schema.engines USING (engine)
    WHERE table_schema = {schema} AND table_name = {table} AND transactions = 'YES'
"""


@dataclass(frozen=True)
class Complaint:
    """An error, or else a warning, which has no `state`."""

    code: int
    text: str
    state: str = ""


@dataclass(frozen=True)
class Reply:
    rows: int = 0
    complaint: Complaint | None = None


class WritingLink(MySQLLink):
    # The driver's own `local_infile` stays off, so nothing can make it open a file.
    client_flag = CLIENT.LOCAL_FILES

    def target(self, table: str) -> Target:
        shape = self.describe(table)
        if shape is None or not shape.fields:
            raise errors.missing_target(table, (known.name for known in self.tables()))
        found = self.query(_FILLED, schema=shape.path[0], table=shape.path[1])
        generated = {name for name, extra, _ in found if " GENERATED" in extra}
        filled = {name for name, extra, default in found if extra or default is not None}
        columns = tuple(one for one in shape.fields if one.name not in generated)
        required = frozenset(one.name for one in columns if not one.nullable) - filled
        return Target(shape.name, columns, shape.primary_key, required, shape.path)

    def fills_nulls(self, target: Target) -> set[str]:
        """The columns in which the server may put a value of its own in place of NULL."""
        found = self.query(_FILLED, schema=target.path[0], table=target.path[1])
        return {name for name, extra, _ in found if "auto_increment" in extra} | {
            one.name for one in target.columns if one.type.startswith("timestamp")
        }

    def is_transactional(self, target: Target) -> bool:
        return bool(self.query(_TRANSACTIONAL, schema=target.path[0], table=target.path[1]))

    def knows_zone(self, zone: str) -> bool:
        return self.query("SELECT CONVERT_TZ(NOW(), '+00:00', {zone})", zone=zone)[0][0] is not None

    def settle(self, zone: str) -> None:
        """A statement may have changed how the next one, or a row, is read."""
        self.query(_SETTINGS, zone=zone)

    def require(self, statement: str) -> None:
        complaint = self.send(statement.encode()).complaint
        if complaint and complaint.state:
            raise errors.QueryRefused(complaint.text)

    def send(self, statement: bytes, file: bytes | None = None) -> Reply:
        """`file` is what a LOAD DATA LOCAL gets, whichever file the server asks for."""
        self._busy = True
        reply = self._run(_send(self._connection, statement, file))
        self._busy = False
        return reply


async def _send(connection: Any, statement: bytes, file: bytes | None) -> Reply:
    try:
        if file is None:
            result = await _execute(connection, statement)
        else:
            result = await _load(connection, statement, file)
        rows, count = result.affected_rows, result.warning_count
        return Reply(rows, await _first_warning(connection, count) if count else None)
    except MySQLError as error:
        if ends_connection(error):
            raise
        return Reply(0, Complaint(error.args[0], error.args[-1], str(error.sqlstate)))


async def _execute(connection: Any, statement: bytes) -> Any:
    try:
        await connection.query(statement)
        while connection._result.has_next:
            await connection.next_result()
    except RuntimeError:
        # The driver's answer to a request for a file.
        raise Refused(Message("Files on Headrace's machines cannot be loaded.")) from None
    return connection._result


async def _load(connection: Any, statement: bytes, file: bytes) -> Any:
    await connection._execute_command(COMMAND.COM_QUERY, statement)
    packet = await connection.read_packet()
    if packet.is_load_local_packet():
        for start in range(0, len(file), _PACKET_BYTES):
            connection.write_packet(file[start : start + _PACKET_BYTES])
        connection.write_packet(b"")
        packet = await connection.read_packet()
    return OKPacketWrapper(packet)


async def _first_warning(connection: Any, count: int) -> Complaint | None:
    await connection.query("SHOW WARNINGS")
    listed = connection._result.rows
    # A note may only lead up to a warning, which names the column.
    for _, code, text in sorted(listed, key=lambda one: one[0] == b"Note"):
        if int(code) not in _HARMLESS:
            return Complaint(int(code), text.decode(errors="replace"))
    if count > len(listed):
        return Complaint(0, "Too many warnings to list (max_error_count)")
    return None
