"""Where a plan posts its rows: a port on the worker's loopback, for one attempt.

A plan holds the address with two JMeter properties in it, and each attempt gives them new values.
So the plan holds no secret, and stays right when it is copied or runs twice at once.
"""

import hmac
import json
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import unquote

from headrace.core.cancellation import Cancellation
from headrace.core.errors import HeadraceError, Refused
from headrace.core.messages import Message
from headrace.local.processes import LOOPBACK
from nodes.jmeter_import.spool import Spool

PORT_PROPERTY = "headrace.port"
KEY_PROPERTY = "headrace.key"
MAX_BATCH_MB = 16
_BODIES_AT_ONCE = 4
_SILENT_SECONDS = 60
_POLL_SECONDS = 0.05


def address_for(table: str) -> str:
    return f"http://{LOOPBACK}:${{__P({PORT_PROPERTY})}}/${{__P({KEY_PROPERTY})}}/{table}"


class Receiver(ThreadingTCPServer):
    """One refused batch dooms the run, whatever the plan makes of the reply: it requests `stop`."""

    daemon_threads = True
    request_queue_size = 512

    def __init__(self, table: str, spool: Spool, progress: Callable[[int], None]) -> None:
        super().__init__((LOOPBACK, 0), _Handler)
        self.table, self.spool, self.progress = table, spool, progress
        self.key = secrets.token_hex(24)
        self.stop = Cancellation()
        self.turns = threading.Semaphore(_BODIES_AT_ONCE)
        self.closed = False
        self.refusal: Message | None = None

    @property
    def properties(self) -> dict[str, str]:
        return {PORT_PROPERTY: str(self.server_address[1]), KEY_PROPERTY: self.key}

    def refuse(self, reason: Message) -> None:
        self.refusal = self.refusal or reason
        self.stop.request()

    def close(self) -> None:
        """Returns once the batches that are under way are in the spool, or refused."""
        self.shutdown()
        self.server_close()
        for _ in range(_BODIES_AT_ONCE):
            self.turns.acquire()
        self.closed = True
        self.turns.release(_BODIES_AT_ONCE)


@contextmanager
def receiving(table: str, spool: Spool, progress: Callable[[int], None]) -> Iterator[Receiver]:
    """A refused batch is raised at the end, in place of whatever it led to."""
    receiver = Receiver(table, spool, progress)
    threading.Thread(target=receiver.serve_forever, args=[_POLL_SECONDS], daemon=True).start()
    try:
        yield receiver
    except HeadraceError:
        if receiver.refusal is None:
            raise
    finally:
        receiver.close()
    if receiver.refusal:
        message = Message("A request to the address was refused. %(why)s", why=receiver.refusal)
        raise HeadraceError(message)


class _Handler(BaseHTTPRequestHandler):
    server: Receiver
    timeout = _SILENT_SECONDS

    def handle(self) -> None:
        with suppress(OSError):
            super().handle()

    def do_POST(self) -> None:
        self._reply(*self._answer())

    do_GET = do_PUT = do_PATCH = do_DELETE = do_POST

    def _answer(self) -> tuple[HTTPStatus, dict[str, Any]]:
        receiver = self.server
        key, _, table = self.path.partition("?")[0].removeprefix("/").partition("/")
        if not hmac.compare_digest(key.encode(), receiver.key.encode()):
            return HTTPStatus.NOT_FOUND, {}
        with receiver.turns:
            if receiver.closed:
                return HTTPStatus.NOT_FOUND, {}
            try:
                rows = self._take(unquote(table).removesuffix("/"))
            except Refused as error:
                receiver.refuse(error.message)
                return HTTPStatus.BAD_REQUEST, {"detail": str(error)}
            receiver.progress(receiver.spool.rows)
        return HTTPStatus.OK, {"rows": rows}

    def _take(self, table: str) -> int:
        if self.command != "POST":
            raise Refused(Message("Use POST, not %(method)s.", method=self.command))
        if table != self.server.table:
            message = Message(
                "It names the table %(named)s, but the node's target is %(target)s. "
                "Copy the address into the plan again.",
                named=table[:100],
                target=self.server.table,
            )
            raise Refused(message)
        try:
            return self.server.spool.add(self._body())
        except OSError as error:
            message = Message("The batch could not be stored: %(reason)s", reason=str(error))
            raise Refused(message) from None

    def _body(self) -> bytes:
        try:
            length = int(self.headers.get("Content-Length", ""))
        except ValueError:
            length = -1
        if length < 0:
            raise Refused(Message("Send the body with a Content-Length, not in chunks."))
        if length > MAX_BATCH_MB << 20:
            message = Message(
                "A batch can be at most %(limit)s MB. Post the rows in several requests.",
                limit=MAX_BATCH_MB,
            )
            raise Refused(message)
        if len(body := self.rfile.read(length)) < length:
            raise Refused(Message("The body ended before its Content-Length."))
        return body

    def _reply(self, status: HTTPStatus, content: dict[str, Any]) -> None:
        body = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """The worker's log must not get the key."""
