"""Following a run to its end, with its log and progress on standard error."""

import sys
import time
from collections import deque
from collections.abc import Iterator
from datetime import datetime

from headrace.cli.client import Client, Json, Unreachable

FIRST_PAUSE_SECONDS = 0.03
LONGEST_PAUSE_SECONDS = 0.25
PATIENCE_SECONDS = 60
_ERASE_LINE = "\r\x1b[K"
_NO_WRAP, _WRAP = "\x1b[?7l", "\x1b[?7h"  # a line that wrapped could not be erased


class Follower:
    def __init__(self, client: Client, run_id: int) -> None:
        self._client = client
        self._path = f"runs/{run_id}/watch/"
        self._last_log = 0

    def wait(self) -> Json:
        """Return the finished run."""
        return dict(deque(self._replies(), maxlen=1)[0]["run"])

    def show(self) -> Json:
        """Return the finished run. Called again after an interruption, it repeats no line."""
        try:
            for reply in self._replies():
                _status("")
                for entry in reply["logs"]:
                    print(_line(entry), file=sys.stderr)
                _status(_progress(reply))
        finally:
            _status("")
        return dict(reply["run"])

    def _replies(self) -> Iterator[Json]:
        pause = FIRST_PAUSE_SECONDS
        while True:
            reply = patiently(self._client, self._path, after=self._last_log)
            if reply["logs"]:
                self._last_log = reply["logs"][-1]["id"]
            yield reply
            if not reply["more"]:
                if reply["run"]["finished"]:
                    return
                time.sleep(pause)
                pause = min(pause * 1.2, LONGEST_PAUSE_SECONDS)


def patiently(client: Client, path: str, **query: object) -> Json:
    """Work outlives a restart of the web server, so this waits one out."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return client.get(path, **query)
        except Unreachable:
            if time.monotonic() > deadline:
                raise
            time.sleep(1)


def printable(text: str) -> str:
    """Logs quote source rows, whose escape codes must not drive the terminal."""
    return "".join(c if c >= " " or c in "\n\t" else repr(c)[1:-1] for c in text)


def _line(entry: Json) -> str:
    node = f"[{entry['node']}] " if entry["node"] else ""
    return printable(f"{datetime.fromisoformat(entry['at']):%H:%M:%S} {node}{entry['text']}")


def _progress(reply: Json) -> str:
    parts = []
    for node in reply["nodes"]:
        if node["state"] == "running":
            counts = [f"{count:,}" for count in (node["rows"], node["expected"]) if count]
            parts.append(f"{node['name']} {' / '.join(counts) or '…'}")
    return "   ".join(parts) or reply["run"]["waiting_for"] or ""


def _status(text: str) -> None:
    if sys.stderr.isatty():
        line = f"{_ERASE_LINE}{_NO_WRAP}{printable(text)}{_WRAP}"
        print(line, end="", file=sys.stderr, flush=True)
