"""Connections to one MongoDB server.

The driver is given an IP address that the deny list allows, and is told to discover no others.
"""

import re
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import pymongo
from bson.errors import BSONError
from pymongo import MongoClient, errors, monitoring
from pymongo.client_session import ClientSession

from headrace.core.cancellation import Cancellation
from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.transfer.connectors.base import CONNECT_SECONDS, Address
from headrace.transfer.connectors.errors import (
    QueryRefused,
    allowed_addresses,
    bad_filter,
    connection_lost,
    missing_table,
    silent,
    unreachable,
    wrong_password,
)
from headrace.transfer.connectors.mongodb.fields import KEY, MIXED, field_of, inferred
from headrace.transfer.connectors.mongodb.queries import filter_of
from headrace.transfer.connectors.mongodb.values import CODEC, Document, type_name
from headrace.transfer.shapes import Field, TableShape

# From each end. A random sample would give a job other fields at every run.
SAMPLED_DOCUMENTS = 500
MOST_SAMPLED_FIELDS = 1000
_SAMPLE_BATCH = 50
UNAUTHORIZED, _WRONG_PASSWORD = 13, 18
_GLANCE_SECONDS = 0.05
_FAREWELL_SECONDS = 2

Client = MongoClient[Document]


class Link:
    def __init__(
        self, client: Client, address: Address, stop: Cancellation, timeout: float | None
    ) -> None:
        self._client, self._address, self._stop, self._timeout = client, address, stop, timeout
        self._sessions: list[Any] = []
        with self.explained():
            self.database = client.get_database(address.database, CODEC)

    def collections(self) -> dict[str, str]:
        """The type of each by its name: collection, view or timeseries."""
        found = self.database.list_collections(nameOnly=True, authorizedCollections=True)
        return {one["name"]: one["type"] for one in found if not one["name"].startswith("system.")}

    def describe(self, table: str) -> TableShape:
        if table not in (collections := self.collections()):
            raise missing_table(table, collections)
        keyed = collections[table] == "collection"
        fields = self.sample(table, keyed) or (field_of(KEY, MIXED),)
        if not keyed:
            fields = tuple(replace(field, nullable=True) for field in fields)
        splits = keyed and any(one.name == KEY and one.warehouse_type == "bigint" for one in fields)
        key = (KEY,) if keyed else ()
        return TableShape(table, "", fields, key, KEY if splits else None, sampled=True)

    def sample(self, table: str, keyed: bool) -> tuple[Field, ...]:
        """Only a collection proper, which is `keyed`, can be read from its end as well."""
        find = partial(self.database[table].find, limit=SAMPLED_DOCUMENTS, batch_size=_SAMPLE_BATCH)
        documents = chain(find(), find(sort=[("$natural", -1)]) if keyed else ())
        values = ((name, type_name(value)) for one in documents for name, value in one.items())
        return inferred(values)[:MOST_SAMPLED_FIELDS]

    def check_filter(self, table: str, condition: str) -> None:
        query = {
            "aggregate": table,
            "pipeline": [{"$match": filter_of(condition, "UTC")}],
            "cursor": {},
        }
        try:
            self.database.command("explain", query, verbosity="queryPlanner")
        except errors.OperationFailure as error:
            raise bad_filter(reason_of(error)) from None
        except (BSONError, OverflowError) as error:
            raise bad_filter(error) from None

    @contextmanager
    def session(self) -> Iterator[ClientSession]:
        """What runs in it is ended at the server after a stop request."""
        with self.explained(), self._client.start_session() as session:
            self._sessions.append(session.session_id)
            yield session

    def interrupt(self) -> None:
        # The driver has no public way to wake a thread that waits for an answer.
        for server in list(self._client._topology._servers.values()):
            for waiting in list(server.pool.active_contexts):
                waiting.cancel()

    def close(self) -> None:
        with suppress(errors.PyMongoError), pymongo.timeout(_FAREWELL_SECONDS):
            # An empty list would stand for all the sessions of this user.
            if self._stop.requested and self._sessions:
                self._client.admin.command("killSessions", self._sessions)
        with pymongo.timeout(_FAREWELL_SECONDS):
            self._client.close()

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (errors.PyMongoError, BSONError) as error:
            self._stop.check()
            raise self._failure(error) from None

    def _failure(self, error: Exception) -> Refused:
        address, code = self._address, getattr(error, "code", None)
        if code == _WRONG_PASSWORD:
            where = Message(
                "%(reason)s The user was looked for in the database %(database)s. The option "
                "authSource names another.",
                reason=reason_of(error),
                database=_users_database(address),
            )
            return wrong_password(address, where)
        if code == UNAUTHORIZED and not address.user:
            return Refused(Message("The source asks for a user name and password."), at="source")
        if isinstance(error, errors.NetworkTimeout) and self._timeout:
            return Refused(silent(self._timeout), at="source")
        if isinstance(error, errors.ConnectionFailure):
            return connection_lost(reason_of(error))
        if isinstance(error, errors.OperationFailure):
            return QueryRefused(reason_of(error))
        return Refused(Message.verbatim(error), at="source")


def reason_of(error: BaseException) -> str:
    """Without the driver's settings, and the command that the server echoes."""
    details = getattr(error, "details", None)
    text = details.get("errmsg") if isinstance(details, dict) else None
    short = re.split(r" \(configured timeouts|, Timeout: | \{ \w+: ", text or str(error))[0]
    return re.sub(r"^\S+:\d+: (\[Errno \d+\] )?", "", short)


@contextmanager
def linked(
    address: Address, stop: Cancellation, timeout: float | None, connections: int, writing: bool
) -> Iterator[Link]:
    """For `writing`, a member of a replica set leads on to its primary."""
    client, hello = _connect(address, stop, timeout, connections)
    if writing and hello.get("secondary") and hello.get("primary"):
        client.close()
        host, _, port = hello["primary"].rpartition(":")
        address = replace(address, host=host.strip("[]"), port=int(port))
        client, _ = _connect(address, stop, timeout, connections)
    with ExitStack() as cleanup:
        cleanup.callback(client.close)
        link = Link(client, address, stop, timeout)
        cleanup.callback(link.close)
        with stop.interrupting(link.interrupt), link.explained():
            yield link


class _Greeting(monitoring.ServerHeartbeatListener):
    """The server's first answer. The driver would keep trying a closed port until its timeout."""

    def __init__(self) -> None:
        self._came = threading.Event()
        self._answer: Document | Exception | None = None

    def started(self, event: monitoring.ServerHeartbeatStartedEvent) -> None:
        pass

    def succeeded(self, event: monitoring.ServerHeartbeatSucceededEvent) -> None:
        self._answer = dict(event.reply.document)
        self._came.set()

    def failed(self, event: monitoring.ServerHeartbeatFailedEvent) -> None:
        self._answer = event.reply
        self._came.set()

    def awaited(self, stop: Cancellation) -> Document | Exception | None:
        deadline = time.monotonic() + CONNECT_SECONDS
        while not (self._came.wait(_GLANCE_SECONDS) or stop.requested):
            if time.monotonic() > deadline:
                break
        return self._answer


def _connect(
    address: Address, stop: Cancellation, timeout: float | None, connections: int
) -> tuple[Client, Document]:
    reason: object = None
    for ip in allowed_addresses(address):
        greeting = _Greeting()
        client = _client(address, ip, greeting, timeout, connections)
        client._get_topology()  # starts to connect, without waiting
        if isinstance(answer := greeting.awaited(stop), dict):
            return client, answer
        client.close()
        stop.check()
        reason = reason_of(answer) if answer else silent(CONNECT_SECONDS)
    raise unreachable(address, reason)


def _client(
    address: Address, ip: str, greeting: _Greeting, timeout: float | None, connections: int
) -> Client:
    settings: dict[str, Any] = _tls(address)
    if address.user:
        login = {"username": address.user, "password": address.password}
        settings |= login | {"authSource": _users_database(address)}
    try:
        client: Client = MongoClient(
            f"[{ip}]" if ":" in ip else ip,
            address.port,
            connect=False,
            directConnection=True,
            appname="Headrace",
            maxPoolSize=connections,
            serverMonitoringMode="poll",
            retryReads=False,
            retryWrites=False,
            connectTimeoutMS=CONNECT_SECONDS * 1000,
            serverSelectionTimeoutMS=CONNECT_SECONDS * 1000,
            socketTimeoutMS=timeout and timeout * 1000,
            event_listeners=[greeting],
            **settings,
        )
    except (OSError, ValueError, errors.PyMongoError) as error:
        raise unreachable(address, error) from None
    context: Any = client.options.pool_options._ssl_context
    if context:
        # The certificate is for the name, which the driver has not been told.
        wrap = context.wrap_socket
        context.wrap_socket = lambda plain, **_: wrap(plain, server_hostname=address.host)
    return client


def _users_database(address: Address) -> str:
    return address.options.get("authSource") or address.database


def _tls(address: Address) -> dict[str, Any]:
    mode = address.options.get("sslmode", "disable")
    if mode == "disable":
        return {}
    if mode == "require":
        return {"tls": True, "tlsInsecure": True}
    return {
        "tls": True,
        "tlsCAFile": address.options.get("sslrootcert") or None,
        "tlsAllowInvalidHostnames": mode == "verify-ca",
        # A certificate could name any address as its responder, past the deny list.
        "tlsDisableOCSPEndpointCheck": True,
    }
