"""Putting rows into a MySQL table. A row that earns a warning is taken back and rejected."""

import re
from collections.abc import Iterable, Sequence

from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from headrace.transfer.connectors import errors
from headrace.transfer.connectors.mysql_values import as_values, for_mysql
from headrace.transfer.connectors.mysql_writing import Complaint, WritingLink
from headrace.transfer.connectors.writing import NoOptions, Order
from headrace.transfer.ledger import Ledger
from headrace.transfer.loading import duplicate, parts_around
from headrace.transfer.rows import Chunk, text_rows

# The errors that one row can cause, by class and by code: data, integrity, a trigger's signal.
_ROW_STATES = ("01", "22", "23", "45")
_ROW_CODES = {1118, 1153, 1300, 1366, 1369, 1411, 1526, 3819, 3854, 3903, 3907, 3988}
_NO_LOAD_DATA = {1148, 3948, 4166}
_DUPLICATE, _NULL, _TOO_LARGE = 1062, 1048, 1153
_AT_ROW = re.compile(r" at row (\d+)$")
_COLUMN = re.compile(r"(?i)(?:column|constraint) (?:`.*`\.)?['`](.*?)['`]")
_SEEN = "headrace_seen"


class MySQLLoad:
    """`stored` has MySQL's expression for each column, with the value at {}."""

    def __init__(
        self, link: WritingLink, order: Order[NoOptions], stored: Sequence[str], ledger: Ledger
    ) -> None:
        self._link, self._order, self._stored, self._ledger = link, order, stored, ledger
        self._table = link.quote(*order.target.path)
        self._names = [link.quote(column) for column in order.columns]
        self._key = [link.quote(column) for column in order.target.key]
        self._seen = link.quote(order.target.path[0], _SEEN)
        self._loads_data = not order.replaces_by_key
        self._tracks_keys = False
        self._most_bytes = int(link.query("SELECT @@max_allowed_packet")[0][0]) - 2
        self._row = self._row_of(range(len(stored)))
        self._ending = self._on_duplicate().encode() if order.replaces_by_key else b""

    def track_keys(self) -> None:
        """Have a key that comes twice rejected. Call outside the transaction."""
        key = ", ".join(self._key)
        try:
            self._link.require(
                f"CREATE TEMPORARY TABLE {self._seen} (PRIMARY KEY ({key})) ENGINE = InnoDB "
                f"SELECT {key} FROM {self._table} LIMIT 0"
            )
            self._tracks_keys = True
        except errors.QueryRefused as error:
            message = Message(
                "If a key comes twice, its later row replaces the earlier: no temporary table "
                "could be made to find such keys. %(why)s",
                why=error.message,
            )
            self._ledger.log(message, "warning")

    def in_transaction(self, chunks: Iterable[Chunk]) -> int:
        """Write the rows without committing, and count them."""
        written = 0
        for chunk in chunks:
            pending = [chunk]
            while pending:
                part = pending.pop()
                self._link.require("SAVEPOINT headrace_rows")
                if (complaint := self._write(part)) is None:
                    written += part.rows
                    continue
                self._link.require("ROLLBACK TO headrace_rows")
                if part.rows == 1:
                    self._ledger.reject(part.data, *self._blame(complaint))
                else:
                    named = _AT_ROW.search(complaint.text)
                    parts = parts_around(text_rows(part.data), int(named[1]) if named else 0)
                    pending += map(Chunk.of, reversed(parts))
        return written

    def row_by_row(self, chunks: Iterable[Chunk]) -> None:
        """Without a rollback, only a statement of one row is sure to leave all or nothing."""
        ledger, self._loads_data = self._ledger, False
        for row in (row for chunk in chunks for row in text_rows(chunk.data)):
            ledger.sending(1)
            try:
                complaint = self._write(Chunk(row, 1))
            except errors.QueryRefused:
                ledger.turned_away(1)
                raise
            if complaint and complaint.state:
                ledger.turned_away(1)
                ledger.reject(row, *self._blame(complaint))
                continue
            ledger.arrived(1)
            if complaint:
                raise HeadraceError(
                    Message(
                        "The target changed a row, and cannot take it back: %(reason)s",
                        reason=complaint.text,
                    )
                )

    def _write(self, chunk: Chunk) -> Complaint | None:
        """What the server has against one of the rows. Any other error is raised."""
        data = for_mysql(chunk.data)
        complaint = self._load(data, chunk.rows) if self._loads_data else self._insert(data)
        if complaint is None or not complaint.state:
            return complaint
        if self._loads_data and complaint.code in _NO_LOAD_DATA:
            self._loads_data = False
            self._ledger.log(
                Message("The server forbids LOAD DATA LOCAL, so rows go in batches of INSERT.")
            )
            return self._write(chunk)
        if complaint.state.startswith(_ROW_STATES) or complaint.code in _ROW_CODES:
            return complaint
        raise errors.QueryRefused(complaint.text)

    def _load(self, data: bytes, rows: int) -> Complaint | None:
        places, settings = [], []
        for index, (name, stored) in enumerate(zip(self._names, self._stored, strict=True)):
            places.append(name if stored == "{}" else f"@v{index}")
            if stored != "{}":
                settings.append(f"{name} = {stored.format(places[-1])}")
        statement = (
            f"LOAD DATA LOCAL INFILE 'rows' INTO TABLE {self._table} CHARACTER SET utf8mb4 "
            f"({', '.join(places)}){' SET ' if settings else ''}{', '.join(settings)}"
        )
        reply = self._link.send(statement.encode(), data)
        if reply.complaint is None and reply.rows != rows:
            return Complaint(0, f"Records: {rows}, Skipped: {rows - reply.rows}")
        return reply.complaint

    def _insert(self, data: bytes) -> Complaint | None:
        head = f"INSERT INTO {self._table} ({', '.join(self._names)}) VALUES ".encode()
        statements = [head + as_values(data, self._row) + self._ending]
        if len(statements[0]) > self._most_bytes:
            return Complaint(_TOO_LARGE, "The row is larger than max_allowed_packet", "22000")
        if self._tracks_keys:
            places = [self._names.index(name) for name in self._key]
            rows = (line.split(b"\t") for line in data[:-1].split(b"\n"))
            keys = b"".join([b"\t".join([row[at] for at in places]) + b"\n" for row in rows])
            head = f"INSERT INTO {self._seen} ({', '.join(self._key)}) VALUES ".encode()
            statements.insert(0, head + as_values(keys, self._row_of(places)))
        for statement in statements:
            if complaint := self._link.send(statement).complaint:
                return complaint
        return None

    def _row_of(self, places: Iterable[int]) -> bytes:
        return f"({','.join(self._stored[at].format('%s') for at in places)})".encode()

    def _on_duplicate(self) -> str:
        # MySQL updates a row that shares any unique key. One with another primary key must
        # stay as it is: NULL in its key makes the statement fail.
        first = self._key[0]
        same = " AND ".join(f"{name} = VALUES({name})" for name in self._key)
        updates = [f"{name} = VALUES({name})" for name in self._names if name != first]
        guard = f"{first} = IF({same}, VALUES({first}), NULL)"
        return f" ON DUPLICATE KEY UPDATE {', '.join([guard, *updates])}"

    def _blame(self, complaint: Complaint) -> tuple[str | None, Message]:
        key, text = self._order.target.key, _AT_ROW.sub("", complaint.text)
        if complaint.code == _DUPLICATE and text.endswith("PRIMARY'"):
            return duplicate(key)
        named = [name.rpartition(".")[2] for name in _COLUMN.findall(text)]
        column = next((name for name in reversed(named) if name in self._order.columns), None)
        if complaint.code == _NULL and self._ending and column == key[0]:
            # A NULL in the key itself was rejected before the row was sent.
            return None, duplicate(key)[1]
        return column, Message.verbatim(text)
