"""Streaming a collection's documents as rows."""

import struct
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from bson import decode_all

from headrace.core.cancellation import Cancellation
from headrace.transfer.connectors.base import Reading, Selection
from headrace.transfer.connectors.mongodb.fields import KEY
from headrace.transfer.connectors.mongodb.link import Link
from headrace.transfer.connectors.mongodb.queries import pipeline_of
from headrace.transfer.connectors.mongodb.values import CODEC, chunk_of
from headrace.transfer.connectors.relational import RANGES_PER_STREAM
from headrace.transfer.parallel import KeyRange, key_ranges, merged
from headrace.transfer.rows import CHUNK_BYTES, Chunk

# A batch is asked for by its number of documents, which follows the size of those before.
BATCH_BYTES = CHUNK_BYTES
_FIRST_BATCH = 32
_LENGTH = struct.Struct("<i")


@contextmanager
def reading(link: Link, selection: Selection, stop: Cancellation) -> Iterator[Reading]:
    collection = link.database[selection.table.name]
    if selection.filter:
        link.check_filter(collection.name, selection.filter)
    pending = deque(_ranges(link, selection))
    count = min(selection.streams, len(pending))
    whole = selection.table.primary_key and not (selection.filter or selection.part)
    expected = selection.limit or (collection.estimated_document_count() if whole else None)

    def ranges() -> Iterator[KeyRange]:
        with suppress(IndexError):
            while True:
                yield pending.popleft()

    def stream(emit: Callable[[Chunk], None]) -> None:
        wanted = _FIRST_BATCH
        batch: Any  # bytes, although the driver declares documents
        with link.session() as session:
            for keys in ranges():
                stop.check()
                with collection.aggregate_raw_batches(
                    pipeline_of(selection, keys), session
                ) as rest:
                    for batch in rest.batch_size(wanted):
                        found = 0
                        for piece in _pieces(batch):
                            emit(piece)
                            found += piece.rows
                        if found:
                            wanted = min(4 * wanted, 2 + found * BATCH_BYTES // len(batch))
                            rest.batch_size(wanted)

    with merged([stream] * count, stop) as pieces:
        # Decoded by the consumer, so that the server makes the next batch meanwhile.
        chunks = (chunk_of(decode_all(one.data, CODEC), selection.fields) for one in pieces)
        yield Reading(chunks, streams=count, expected=expected)


def _ranges(link: Link, selection: Selection) -> list[KeyRange]:
    if selection.table.split_key is None or selection.streams == 1 or selection.limit is not None:
        return [KeyRange()]
    collection = link.database[selection.table.name]
    integers = {KEY: {"$type": ["int", "long"]}}
    low, high = (collection.find_one(integers, [KEY], sort=[(KEY, way)]) for way in (1, -1))
    if not (low and high):
        return [KeyRange()]
    return key_ranges(low[KEY], max(low[KEY], high[KEY]), selection.streams * RANGES_PER_STREAM)


def _pieces(batch: bytes) -> Iterator[Chunk]:
    """Whole documents, a few at a time if many came: decoded, they take ten times the room."""
    start = end = count = 0
    while end < len(batch):
        end += _LENGTH.unpack_from(batch, end)[0]
        count += 1
        if end == len(batch) or end - start >= BATCH_BYTES < len(batch) - end:
            yield Chunk(batch[start:end], count)
            start, count = end, 0
