"""An attempt's log, progress and rejected rows on their way to the database."""

import json
import threading
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote, quote_plus

from headrace.core.messages import Message, storable
from jobs.context import Level, Rejection
from jobs.models import Attempt, LogLine, NodeRun, RejectedRow

MAX_LOG_LINES = 10_000
MAX_TEXT_LENGTH = 20_000
MAX_REJECTED_ROWS = 10_000
MASK = "******"


class BufferedReporter:
    """Holds what a node reports until `flush`, so that reporting never slows the node down."""

    def __init__(self, attempt: Attempt) -> None:
        self._node = attempt.node
        self._lock = threading.Lock()
        self._secrets: list[str] = []
        self._lines: list[LogLine] = []
        self._rows: list[RejectedRow] = []
        self._counts: dict[str, int | None] = {}
        self._logged = 0
        self._rejected = 0

    def log(self, message: Message, level: Level = "info") -> None:
        with self._lock:
            self._logged += 1
            if self._logged == MAX_LOG_LINES:
                message = Message("The log is cut here, at %(limit)s lines.", limit=MAX_LOG_LINES)
            if self._logged <= MAX_LOG_LINES:
                line = LogLine(run_id=self._node.run_id, node=self._node.name, level=level)
                line.message = self.cleaned(message).to_json()
                self._lines.append(line)

    def progress(self, rows: int, expected: int | None = None) -> None:
        with self._lock:
            self._counts |= {"rows": rows, "expected": expected}

    def reject(self, rejections: Iterable[Rejection]) -> None:
        with self._lock:
            for rejection in rejections:
                self._counts["rejected"] = self._rejected = self._rejected + 1
                if self._rejected <= MAX_REJECTED_ROWS:
                    self._rows.append(self._stored(rejection))

    def mask(self, secret: str) -> None:
        """Also as it is written in SQL, JSON and an address."""
        forms = {secret, secret.replace("'", "''"), json.dumps(secret)[1:-1]}
        forms |= {escape(secret, "", errors="replace") for escape in (quote, quote_plus)}
        # The longest first, or a part of one would be left standing around a shorter one.
        self._secrets = sorted({*self._secrets, *forms} - {""}, key=len, reverse=True)

    def hides(self, text: str) -> bool:
        return any(secret in text for secret in self._secrets)

    def masked_within(self, value: Any) -> Any:
        """A value of JSON, with each text in it masked."""
        if isinstance(value, dict):
            return {key: self.masked_within(one) for key, one in value.items()}
        if isinstance(value, list | tuple):
            return [self.masked_within(one) for one in value]
        return self._masked(value) if isinstance(value, str) else value

    def cleaned(self, message: Message) -> Message:
        """Without secrets, and of a bounded length."""
        return message.edited(lambda text: _shortened(self._masked(text)))

    @property
    def pending(self) -> bool:
        return bool(self._lines or self._counts)

    def flush(self) -> None:
        """Call under the run's lock."""
        with self._lock:
            lines, rows, counts = list(self._lines), list(self._rows), self._counts
            self._counts = {}
        LogLine.objects.bulk_create(lines, batch_size=1000)
        RejectedRow.objects.bulk_create(rows, batch_size=1000)
        if counts:
            NodeRun.objects.filter(pk=self._node.pk).update(**counts)
        with self._lock:
            del self._lines[: len(lines)], self._rows[: len(rows)]

    def _masked(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        return text

    def _stored(self, rejection: Rejection) -> RejectedRow:
        return RejectedRow(
            node=self._node,
            fields=[
                (name, value and storable(_shortened(self._masked(value))))
                for name, value in rejection.row.items()
            ],
            column=rejection.column or "",
            reason=self.cleaned(rejection.reason).to_json(),
        )


def _shortened(text: str) -> str:
    return text if len(text) <= MAX_TEXT_LENGTH else f"{text[:MAX_TEXT_LENGTH]}…"
