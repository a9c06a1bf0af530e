"""Exporting to MySQL and MariaDB: one transaction, as far as the table and the statements allow."""

import re
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, timedelta, timezone
from functools import cache, partial
from zoneinfo import ZoneInfo

from headrace.core.cancellation import Cancellation
from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from headrace.transfer.connectors import errors, mysql_types
from headrace.transfer.connectors.base import BROWSE_SECONDS, Connector
from headrace.transfer.connectors.mysql_loading import MySQLLoad
from headrace.transfer.connectors.mysql_values import Conversion, conversion, further_fits
from headrace.transfer.connectors.mysql_writing import WritingLink
from headrace.transfer.connectors.writing import (
    Exporter,
    NoOptions,
    Order,
    Target,
    refuse_transaction_control,
    run_statements,
)
from headrace.transfer.fitting import fit_for
from headrace.transfer.ledger import Ledger
from headrace.transfer.rows import Chunk
from headrace.transfer.screening import Screen
from headrace.transfer.shapes import Field, Pair
from headrace.transfer.types import ColumnType, Family

_NEVER_COMMITS = re.compile(r"(select|insert|update|delete|replace|with|do)\b", re.IGNORECASE)
_ROLLS_BACK = {1205, 1213}  # a lock's timeout, if the server is set so, and a deadlock
_ROLLBACKS = "SHOW SESSION STATUS LIKE 'Com_rollback'"
_LISTED = (
    "tinyint;int;bigint;decimal(18,4);float;double;bit(1);varchar(8);text;blob;date;datetime;"
    "timestamp;time;json"
)


class Transaction:
    """MySQL commits at TRUNCATE and any DDL. This notices, and begins again."""

    def __init__(self, link: WritingLink, zone: str, ledger: Ledger) -> None:
        self.rows = 0
        self._link, self._zone, self._ledger = link, zone, ledger

    def begin(self) -> None:
        self._link.settle(self._zone)
        self._link.require("START TRANSACTION")

    def execute(self, lasting: Message, undoable: bool, statement: str) -> None:
        """`lasting` is what a failure says if the statement commits."""
        if not undoable:
            self._ledger.leaves(Message("The target has no transactions: nothing was undone."))
        if _NEVER_COMMITS.match(statement):
            self._link.require(statement)
        else:
            self._watch(lasting, statement)
        self._link.settle(self._zone)

    def commit(self) -> None:
        self._ledger.sending(self.rows)
        try:
            self._link.require("COMMIT")
        except errors.QueryRefused:
            self._ledger.turned_away(self.rows)
            raise
        self._ledger.arrived(self.rows)

    def _watch(self, lasting: Message, statement: str) -> None:
        link, ledger = self._link, self._ledger
        rollbacks = link.query(_ROLLBACKS)
        link.require("SAVEPOINT headrace_open")
        ledger.sending(self.rows)
        complaint = link.send(statement.encode()).complaint
        failure = complaint if complaint and complaint.state else None
        ended = link.send(b"RELEASE SAVEPOINT headrace_open").complaint is not None
        if not ended:
            ledger.turned_away(self.rows)
        elif link.query(_ROLLBACKS) != rollbacks or (failure and failure.code in _ROLLS_BACK):
            # It may have committed first, so the rows stay in doubt.
            raise HeadraceError(Message("It ended the export's transaction with a rollback."))
        else:
            ledger.arrived(self.rows)
            ledger.leaves(lasting)
            self.rows = 0
            self.begin()
        if failure:
            raise errors.QueryRefused(failure.text)


class MySQLExporter(Exporter[NoOptions]):
    options_class = NoOptions
    takes_sql = True
    listed_columns = [
        Field(one, one, mysql_types.warehouse_type(one)) for one in _LISTED.split(";")
    ]

    def __init__(self, connector: Connector) -> None:
        super().__init__(connector)
        # The warehouse and the session must agree on it, even if summer time ends meanwhile.
        self._clock = cache(_present_clock)

    def describe(self, table: str, options: NoOptions, cancellation: Cancellation) -> Target:
        with closing(WritingLink(self.address, cancellation, BROWSE_SECONDS)) as link:
            return link.target(table)

    def check(self, order: Order[NoOptions]) -> None:
        refuse_transaction_control(order)

    def selected(self, order: Order[NoOptions], pair: Pair, column: str) -> str:
        return self._conversion(order, pair).selected.format(column)

    def export(
        self, order: Order[NoOptions], chunks: Iterator[Chunk], ledger: Ledger, stop: Cancellation
    ) -> None:
        offset = datetime.now(self._clock(order.time_zone)).isoformat()[-6:]
        with closing(WritingLink(self.address, stop, None)) as link:
            link.require("SET SESSION TRANSACTION READ WRITE")
            link.require("SET autocommit = 1")
            link.send(b"SET max_error_count = 1024")  # MySQL, where this is the default, may refuse
            fills_nulls = link.fills_nulls(order.target)
            load = MySQLLoad(link, order, self._stored(order, fills_nulls), ledger)
            undoable = link.is_transactional(order.target)
            if order.replaces_by_key:
                load.track_keys()
            zone = order.time_zone if link.knows_zone(order.time_zone) else offset
            transaction = Transaction(link, zone, ledger)
            transaction.begin()
            lasting = Message("The pre-SQL had committed, so its changes stay.")
            execute = partial(transaction.execute, lasting, undoable)
            run_statements(order.pre_sql, "pre_sql", execute, ledger, stop)
            order.require_unchanged(link.target(order.target.name))
            link.settle(offset)
            undoable = link.is_transactional(order.target)
            screen = self._screen(order, fills_nulls, undoable)
            passed = (screen.passed(chunk, ledger.reject) for chunk in chunks)
            if undoable:
                transaction.rows = load.in_transaction(one for one in passed if one.rows)
            else:
                ledger.log(_NO_ROLLBACK, "warning")
                link.require("COMMIT")
                load.row_by_row(passed)
                transaction.begin()
            ledger.require_balance(transaction.rows)
            link.settle(zone)
            lasting = Message("The post-SQL had committed the transaction.")
            execute = partial(transaction.execute, lasting, undoable)
            run_statements(order.post_sql, "post_sql", execute, ledger, stop)
            stop.check()
            transaction.commit()

    def _conversion(self, order: Order[NoOptions], pair: Pair) -> Conversion:
        return conversion(pair, order.target.column(pair.column), self._clock(order.time_zone))

    def _stored(self, order: Order[NoOptions], fills_nulls: set[str]) -> list[str]:
        stored = {pair.column: self._conversion(order, pair).stored for pair in order.pairs}
        if set(stored.values()) != {"{}"}:
            # A LOAD DATA with SET takes an auto_increment 0 for NULL, unless SET gives that too.
            stored |= {name: "({})" for name in fills_nulls if stored.get(name) == "{}"}
        return list(stored.values())

    def _screen(self, order: Order[NoOptions], fills_nulls: set[str], undoable: bool) -> Screen:
        zone, clock = ZoneInfo(order.time_zone), self._clock(order.time_zone)
        pairs = [self._conversion(order, pair).pair for pair in order.pairs]
        screen = Screen(pairs, order.time_zone, strip_nul=False)
        guarded = fills_nulls | set(order.target.key if order.replaces_by_key else ())
        for index, pair in enumerate(pairs):
            for fit in further_fits(pair, order.target.column(pair.column), zone, clock):
                screen.add(index, fit)
            declared = ColumnType.parse(order.pairs[index].type)
            if declared.family is Family.TEXT and not undoable:
                # The warning for spaces that are cut off would come too late.
                screen.add(index, fit_for(ColumnType("text"), declared, zone) or bytes)
            if pair.column in guarded and pair.field.nullable and not pair.nullable:
                screen.require(index)
        return screen


def _present_clock(zone: str) -> timezone:
    return timezone(datetime.now(ZoneInfo(zone)).utcoffset() or timedelta())


_NO_ROLLBACK = Message(
    "The target is a view or has no transactions. Rows go one at a time, and stay if the export "
    "fails."
)
