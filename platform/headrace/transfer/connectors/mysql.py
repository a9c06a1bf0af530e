"""MySQL and MariaDB. Rows are read unbuffered and undecoded, and escaped a batch at a time."""

import asyncio
import logging
import re
import ssl
from collections.abc import Callable, Coroutine, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

import asyncmy
from asyncmy.constants import ER
from asyncmy.cursors import SSCursor
from asyncmy.errors import MySQLError

from headrace.core.cancellation import Cancellation, Cancelled
from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.transfer.connectors import errors, mysql_types
from headrace.transfer.connectors.base import CONNECT_SECONDS, Address, Bound, Selection, Warn
from headrace.transfer.connectors.relational import Link
from headrace.transfer.connectors.sockets import keep_alive, tls_context
from headrace.transfer.rows import CHUNK_BYTES, Chunk, encode
from headrace.transfer.shapes import Field, SourceTable, TableShape

T = TypeVar("T")

# The driver logs every note of the server's, and these quote users' statements.
logging.getLogger("asyncmy").setLevel(logging.ERROR)

_KILL_SECONDS = 1.5
_CLIENT_ERRORS = range(2000, 3000)
_KILLED = (ER.SERVER_SHUTDOWN, 1927)  # the second is MariaDB's ER_CONNECTION_KILLED
_WRONG_LOGIN = (ER.ACCESS_DENIED_ERROR, 1698)  # the second is ER_ACCESS_DENIED_NO_PASSWORD_ERROR
_UNREAD_DATE = re.compile(r"incorrect (?:date|time)+ value: ('.*')", re.IGNORECASE)


# The server's defaults could change how a filter is read, cut results short without a word, or
# hang up while the warehouse is busy.
_SETTINGS = """
    SET NAMES utf8mb4, SESSION sql_mode = '', sql_select_limit = 18446744073709551615,
        net_write_timeout = 86400, wait_timeout = 86400;
    SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY
"""
_TABLES = """
    SELECT table_name, IF(table_type = 'VIEW', '', table_comment), table_schema
    FROM information_schema.tables WHERE table_schema = {schema}
"""
_OF_TABLE = "table_schema = {schema} AND table_name = {table}"
_FIELDS = f"""
    SELECT column_name, column_type, is_nullable, column_comment FROM information_schema.columns
    WHERE {_OF_TABLE} ORDER BY ordinal_position
"""
_PRIMARY_KEY = f"""
    SELECT column_name FROM information_schema.statistics
    WHERE {_OF_TABLE} AND index_name = 'PRIMARY' ORDER BY seq_in_index
"""


class MySQLLink(Link):
    quote_mark = "`"
    client_flag = 0

    def __init__(self, address: Address, stop: Cancellation, timeout: float | None) -> None:
        self._address, self._stop, self._timeout = address, stop, timeout
        # The driver is asynchronous. Its loop runs only while an answer is wanted, and in a thread
        # of its own, since the caller's may have a loop already.
        self._loop = asyncio.new_event_loop()
        self._thread = ThreadPoolExecutor(1)
        self._connection: Any = None
        self._busy = False
        try:
            self._connection = self._run(_connect(address, self.client_flag))
            self.query(_SETTINGS)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._thread.submit(self._loop.run_until_complete, self._hang_up()).result()
        self._thread.shutdown()
        self._loop.close()

    def query(self, statement: str, **values: str) -> Sequence[Sequence[Any]]:
        if values:
            literals = {name: self._connection.escape(value) for name, value in values.items()}
            statement = statement.format(**literals)
        return self._answer(statement)[1]

    def rehearse(self, statement: str) -> None:
        self._run(self._connection.prepare(statement))
        self.query(statement)

    def version(self) -> str:
        [(version,)] = self.query("SELECT VERSION()")
        return f"{'MariaDB' if 'MariaDB' in version else 'MySQL'} {version.partition('-')[0]}"

    def tables(self) -> list[SourceTable]:
        found = self.query(_TABLES, schema=self._address.database)
        return [SourceTable(name, comment or "") for name, comment, _ in found]

    def describe(self, table: str) -> TableShape | None:
        for schema, relation in ((self._address.database, table), table.partition(".")[::2]):
            named = f"{_TABLES} AND table_name = {{table}}"
            if _can_name_a_table(table) and (
                found := self.query(named, schema=schema, table=relation)
            ):
                relation, comment, schema = found[0]
                return self._shape(table, comment or "", schema, relation)
        return None

    def lead(self, selection: Selection, warn: Warn) -> str:
        zone = selection.time_zone
        if self.query("SELECT CONVERT_TZ(NOW(), '+00:00', {zone})", zone=zone)[0][0] is None:
            zone = _present_offset(selection, warn)
        self.follow(selection, zone)
        return zone

    def follow(self, selection: Selection, leader: str) -> None:
        # MySQL cannot share a snapshot: streams have only the time zone in common.
        self.query(
            "SET time_zone = {zone}; START TRANSACTION WITH CONSISTENT SNAPSHOT", zone=leader
        )

    def estimate(self, selection: Selection) -> int | None:
        try:
            names, steps = self._answer(f"EXPLAIN FORMAT=TRADITIONAL {self.select(selection)}")
        except errors.QueryRefused:
            return None  # explaining a view takes more rights than reading it
        step = dict(zip(names, steps[0], strict=True))
        if len(steps) > 1 or step["rows"] is None:
            return None
        rows = round(int(step["rows"]) * float(step.get("filtered") or 100) / 100)
        return min(rows, selection.limit or rows)

    def expression(self, field: Field) -> str:
        return mysql_types.expression(field, self.quote(field.name))

    def compared(self, field: Field, sign: str, bound: Bound) -> str:
        if isinstance(bound, datetime) and bound.tzinfo:
            return mysql_types.instant_compared(self.quote(field.name), sign, bound)
        return super().compared(field, sign, bound)

    def chunks(self, selection: Selection, statement: str) -> Iterator[Chunk]:
        found = enumerate(map(mysql_types.rewrite, selection.fields))
        rewrites = {index: rewrite for index, rewrite in found if rewrite}
        cursor = self._connection.cursor(SSCursor)
        self._busy = True
        self._run(_start(cursor, statement))
        while (chunk := self._run(_next_chunk(cursor, rewrites))).rows:
            yield chunk
        self._busy = False
        if selection.filter:
            self._refuse_unread_dates(selection.filter)

    def _refuse_unread_dates(self, condition: str) -> None:
        """Given a date that it cannot read, MariaDB warns, and compares with a zero date."""
        for _, _, warning in self.query("SHOW WARNINGS"):
            if (found := _UNREAD_DATE.search(warning)) and found[1] in condition:
                raise errors.bad_filter(warning)

    def _shape(self, name: str, comment: str, schema: str, table: str) -> TableShape:
        fields = {
            field: Field(field, type_, mysql_types.warehouse_type(type_), null == "YES", remark)
            for field, type_, null, remark in self.query(_FIELDS, schema=schema, table=table)
        }
        key = tuple(column for (column,) in self.query(_PRIMARY_KEY, schema=schema, table=table))
        if not set(key) <= set(fields):
            key = ()
        splits = len(key) == 1 and mysql_types.base_of(fields[key[0]].type) in mysql_types.INTEGERS
        split_key = key[0] if splits else None
        return TableShape(name, comment, (*fields.values(),), key, split_key, (schema, table))

    def _answer(self, statement: str) -> tuple[list[str], list[list[str | None]]]:
        async def ask() -> tuple[Any, Any]:
            async with self._connection.cursor() as cursor:
                await cursor.execute(statement)
                return cursor.description or (), await cursor.fetchall()

        self._busy = True
        description, rows = self._run(ask())
        self._busy = False
        decoded = [[None if v is None else v.decode(errors="replace") for v in r] for r in rows]
        return [column[0] for column in description], decoded

    def _run(self, work: Coroutine[Any, Any, T]) -> T:
        async def interruptible() -> T:
            task = asyncio.current_task()
            assert task
            with self._stop.interrupting(lambda: self._loop.call_soon_threadsafe(task.cancel)):
                async with asyncio.timeout(self._timeout):
                    return await work

        try:
            return self._thread.submit(self._loop.run_until_complete, interruptible()).result()
        except asyncio.CancelledError:
            raise Cancelled from None
        except TimeoutError:
            raise Refused(errors.silent(self._timeout or 0), at="source") from None
        except MySQLError as error:
            reason = error.args[-1]
            if ends_connection(error):
                raise errors.connection_lost(reason) from None
            self._busy = False
            raise errors.QueryRefused(reason) from None
        finally:
            work.close()

    async def _hang_up(self) -> None:
        if self._connection and self._busy:
            # The server notices a closed socket only when it next has a row to send.
            self._connection.close()
            with suppress(Refused, MySQLError, TimeoutError):
                async with asyncio.timeout(_KILL_SECONDS):
                    await _kill(self._address, self._connection.thread_id())
        elif self._connection:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._connection.ensure_closed(), _KILL_SECONDS)
        await asyncio.sleep(0)  # transports close their sockets in the loop's next turn


def ends_connection(error: MySQLError) -> bool:
    return error.sqlstate is None or error.args[0] in _CLIENT_ERRORS or error.args[0] in _KILLED


async def _start(cursor: Any, statement: str) -> None:
    await cursor.execute(statement)
    # The driver reads whenever the loop turns: its buffer would double until it held the result.
    cursor.connection._transport.pause_reading()


async def _next_chunk(cursor: Any, rewrites: Mapping[int, Callable[[bytes], bytes]]) -> Chunk:
    parts, size, count = [], 0, 0
    line = cursor.connection._transport
    line.resume_reading()
    while size < CHUNK_BYTES and (first := await cursor.fetchone()) is not None:
        # The rows that have arrived already. `fetchmany` counts rows, however wide they are.
        rows = [first, *cursor._result._take_pending_rows()]
        parts.append(encode(rows, rewrites))
        size += len(parts[-1])
        count += len(rows)
    if size >= CHUNK_BYTES:
        line.pause_reading()
    return Chunk(b"".join(parts), count)


async def _connect(address: Address, client_flag: int = 0) -> Any:
    allowed = await asyncio.to_thread(errors.allowed_addresses, address)
    try:
        async with asyncio.timeout(CONNECT_SECONDS):
            connection = await _log_in_at_any(address, allowed, client_flag)
    except TimeoutError:
        raise errors.unreachable(address, errors.silent(CONNECT_SECONDS)) from None
    except MySQLError as error:
        if error.args[0] in _WRONG_LOGIN:
            raise errors.wrong_password(address, error.args[-1]) from None
        cause = error.__cause__
        reason = "Connection refused" if isinstance(cause, ConnectionRefusedError) else cause
        raise errors.unreachable(address, reason or error.args[-1]) from None
    except (OSError, ValueError, LookupError) as error:
        # An unreadable certificate file, a malformed host, or a server of another kind.
        raise errors.unreachable(address, error) from None
    keep_alive(connection._transport.get_extra_info("socket"))
    return connection


async def _log_in_at_any(address: Address, hosts: Sequence[str], client_flag: int) -> Any:
    try:
        return await asyncmy.connect(
            host=hosts[0],
            port=address.port,
            database=address.database or None,
            user=address.user,
            password=address.password.encode(),
            ssl=_tls(address),
            allow_public_key_retrieval=True,
            program_name="headrace",
            autocommit=None,
            use_unicode=False,
            conv={},
            client_flag=client_flag,
        )
    except MySQLError as error:
        cause = error.__cause__
        if len(hosts) == 1 or not isinstance(cause, OSError) or isinstance(cause, ssl.SSLError):
            raise
    return await _log_in_at_any(address, hosts[1:], client_flag)


async def _kill(address: Address, session: int) -> None:
    connection = await _connect(address)
    try:
        await connection.query(f"KILL {session}")
    finally:
        await connection.ensure_closed()


def _tls(address: Address) -> ssl.SSLContext | None:
    if not (context := tls_context(address)):
        return None
    # The driver knows only the IP address, and would check the certificate against that.
    wrap = context.wrap_bio
    context.wrap_bio = lambda incoming, outgoing, **_: wrap(  # type: ignore[method-assign]
        incoming, outgoing, server_hostname=address.host
    )
    return context


def _can_name_a_table(name: str) -> bool:
    # The catalogue is in utf8mb3, and comparing it with a wider character is an error.
    return not re.search("[^\x01-\uffff]", name)


def _present_offset(selection: Selection, warn: Warn) -> str:
    """The zone's offset now, for a server whose time zone tables are not loaded."""
    now = datetime.now(ZoneInfo(selection.time_zone))
    offset = now.isoformat()[-6:]
    shifts = len({now.replace(month=month, day=1).utcoffset() for month in (1, 7)}) > 1
    zoned = any(mysql_types.base_of(field.type) == "timestamp" for field in selection.table.fields)
    if shifts and zoned and selection.filter:
        warn(
            Message(
                "The source does not know the time zone %(zone)s, so the filter compares "
                "TIMESTAMP fields at the offset %(offset)s.",
                zone=selection.time_zone,
                offset=offset,
            )
        )
    return offset
