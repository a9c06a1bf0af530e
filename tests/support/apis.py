"""HTTP servers on loopback that play an API."""

import json
import threading
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from headrace.local.processes import LOOPBACK


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: object
    body: bytes


@dataclass
class Answer:
    """`body` is bytes, or a value to send as JSON."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):
            super().handle()

    def respond(self):
        parts = urlsplit(self.path)
        query = dict(parse_qsl(parts.query, keep_blank_values=True))
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, parts.path, query, self.headers, body)
        self.server.requests.append(request)
        answer = self.server.answer(request)
        answer = answer if isinstance(answer, Answer) else Answer(answer)
        content = (
            answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        )
        headers = {"Content-Type": "application/json", "Content-Length": len(content)}
        self.close_connection = "Content-Length" in answer.headers
        self.send_response(answer.status)
        for name, value in (headers | answer.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_DELETE = respond

    def log_message(self, *_):
        pass


@contextmanager
def serving(answer, tls=None):
    """`answer(request)` gives an `Answer` or its body. It may wait for the server's `released`."""
    with ThreadingHTTPServer((LOOPBACK, 0), Handler) as server:
        server.answer, server.requests, server.released = answer, [], threading.Event()
        server.url = f"{'https' if tls else 'http'}://{LOOPBACK}:{server.server_port}"
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.released.set()
            server.shutdown()


@pytest.fixture
def serve_api():
    with ExitStack() as servers:
        yield lambda answer, tls=None: servers.enter_context(serving(answer, tls))
