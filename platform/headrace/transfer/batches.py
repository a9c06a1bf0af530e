"""The chunks of one COPY, kept so that they can be sent again if it fails."""

from collections.abc import Iterator
from typing import IO

from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from headrace.transfer.rows import Chunk, Origin


class Batch:
    """Keeps its chunks in `spool`, over those of the batch before, and so not in memory."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = spool
        self._sizes: list[tuple[int, int, Origin | None]] = []

    def filled(self, first: Chunk, pending: Iterator[Chunk], budget: int) -> Iterator[Chunk]:
        """`first`, then more until `budget` bytes are spent. Each is kept as it passes."""
        self._spool.seek(0)
        chunk: Chunk | None = first
        while chunk:
            self._keep(chunk)
            yield chunk
            budget -= len(chunk.data)
            chunk = next(pending, None) if budget > 0 else None

    def __len__(self) -> int:
        return len(self._sizes)

    def __iter__(self) -> Iterator[Chunk]:
        self._spool.seek(0)
        return (Chunk(self._spool.read(size), rows, origin) for size, rows, origin in self._sizes)

    def _keep(self, chunk: Chunk) -> None:
        try:
            self._spool.write(chunk.data)
        except OSError as error:
            message = Message(
                "The worker cannot write to its temporary folder: %(reason)s", reason=error.strerror
            )
            raise HeadraceError(message) from None
        self._sizes.append((len(chunk.data), chunk.rows, chunk.origin))
