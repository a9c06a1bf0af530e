"""A loopback relay that makes a server seem far away.

As over TCP, a connection gets one window of bytes in each round trip.
"""

import socket
import socketserver
import threading
import time
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from headrace.local.processes import LOOPBACK

ROUND_TRIP_SECONDS = 0.02
WINDOW_BYTES = 64 * 1024


def _relay(sender, receiver, delay):
    with suppress(OSError):
        while data := sender.recv(WINDOW_BYTES):
            time.sleep(delay)
            receiver.sendall(data)
        receiver.shutdown(socket.SHUT_WR)


@contextmanager
def distant(url):
    """Gives the URL by which to reach the same database through the relay."""
    port = urlsplit(url).port

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection((LOOPBACK, port)) as server:
                for line in server, self.request:
                    line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=_relay, args=[self.request, server, 0], daemon=True).start()
                _relay(server, self.request, ROUND_TRIP_SECONDS)

    class Relay(socketserver.ThreadingTCPServer):
        daemon_threads = True
        request_queue_size = 64

    with Relay((LOOPBACK, 0), Handler) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield url.replace(f":{port}/", f":{relay.server_address[1]}/")
        finally:
            relay.shutdown()
