"""Files into a table, with the table import's modes, screening and trial."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from itertools import groupby

from headrace.core.messages import Message
from headrace.files.folders import contents
from headrace.transfer.connectors import Reading
from headrace.transfer.destinations import Destination
from headrace.transfer.loading import Load
from headrace.transfer.rows import Chunk
from headrace.transfer.tabular import Reader
from headrace.warehouse.sessions import Session
from jobs.context import NodeContext
from nodes.file_import.config import FileImportConfig
from nodes.file_import.fields import FILE_FIELD, unfilled
from nodes.file_import.matching import Match
from nodes.table_import.importing import Import
from nodes.table_import.plan import LoadPlan

LOGGED_FILES = 100


class FileLoad(Import):
    """Once it has run, `rows_read` has each file's count by its id."""

    def __init__(
        self,
        config: FileImportConfig,
        plan: LoadPlan,
        files: Sequence[Match],
        context: NodeContext,
        session: Session,
    ) -> None:
        super().__init__(config, plan, context, session, self._opened)
        self._options, self._files = config, files
        self.rows_read: dict[int, int] = {}

    @contextmanager
    def _opened(self, limit: int | None) -> Iterator[Reading]:
        with closing(self._chunks(limit)) as chunks:
            yield Reading(chunks)

    def _chunks(self, limit: int | None) -> Generator[Chunk, None, None]:
        context, log = self._context, self._report.log
        zone, warn = context.actor.space.time_zone, partial(log, level="warning")
        pairs, left_out = self._plan.pairs, unfilled(self._options, self._plan)
        reader = Reader(pairs, self._options, zone, context.cancellation, warn, limit, left_out)
        for number, match in enumerate(self._files):
            context.cancellation.check()
            before = reader.read
            with contents.open_file(match.file) as stream:
                yield from reader.chunks(stream, match.path, {FILE_FIELD: match.path})
            rows = self.rows_read[match.file.pk] = reader.read - before
            if number < LOGGED_FILES:
                log(Message("Rows read from %(file)s: %(rows)s.", file=match.path, rows=rows))
            if reader.done:
                break
        if (more := len(self.rows_read) - LOGGED_FILES) > 0:
            log(Message("Further files read: %(count)s.", count=more))

    def _copy(
        self,
        load: Load,
        destination: Destination,
        chunks: Iterator[Chunk],
        progress: Callable[[int], None],
    ) -> None:
        """In an upsert a later file corrects an earlier one, so a key is unique within a file."""
        if destination.forget_keys is None:
            load.copy(chunks, progress)
            return
        for _, of_file in groupby(chunks, lambda chunk: chunk.origin and chunk.origin.file):
            load.copy(of_file, progress)
            self._session.connection.execute(destination.forget_keys)
