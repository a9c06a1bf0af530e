"""A file server, and a link to it that outlives its connections."""

import posixpath
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import ClassVar, TypeVar

from headrace.core.cancellation import Cancellation
from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from headrace.core.specs import Invalid
from headrace.transfer.connectors.base import BROWSE_SECONDS, Server
from headrace.transfer.connectors.errors import connection_lost, silent
from headrace.transfer.remotes import trees
from headrace.transfer.remotes.entries import Entry, Listed, Type, Unusable, clean_path, joined
from headrace.transfer.remotes.errors import RemoteError, Transient, other_size
from headrace.transfer.remotes.lines import Lines
from headrace.transfer.remotes.sessions import Session

SILENCE_SECONDS = 60
ENCODINGS = ("utf-8", "gbk", "gb18030", "big5", "shift_jis", "euc-kr", "cp1252", "latin-1")

Result = TypeVar("Result")


class Remote(Server):
    """The address's `database` is the start directory. Empty, it is where the login begins."""

    needs: ClassVar[tuple[str, ...]] = ()
    holds_files = True
    importable = False

    @property
    def encoding(self) -> str:
        return self.address.options.get("encoding", "utf-8")

    @property
    def endpoint(self) -> str:
        host, port = self.address.host, self.address.port
        return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"

    @abstractmethod
    def log_in(self, lines: Lines) -> Session: ...

    @contextmanager
    def connect(
        self, cancellation: Cancellation, patience: float = SILENCE_SECONDS
    ) -> Iterator["Link"]:
        lines = Lines(self.address, cancellation, patience)
        with cancellation.interrupting(lines.interrupt), closing(Link(self, lines)) as link:
            link.version()
            yield link

    def test(self) -> str:
        """Lists too, because a firewall often lets the login through and no data."""
        with self.connect(Cancellation(), BROWSE_SECONDS) as link:
            link.check_listing()
            return link.version()


class Link:
    """For one thread at a time. After a failure, the next call logs in again."""

    def __init__(self, remote: Remote, lines: Lines) -> None:
        self._remote, self._lines = remote, lines
        self._session: Session | None = None

    def version(self) -> str:
        return self._ask(lambda session: session.version)

    def check_listing(self) -> None:
        start = self.absolute("")
        self._ask(lambda session: session.listing(start))

    def absolute(self, path: str) -> str:
        try:
            clean_path(path)
        except Invalid as invalid:
            raise RemoteError(invalid.message, at="path") from None
        return joined(self._remote.address.database or self._ask(lambda one: one.home), path)

    def stat(self, path: str) -> Entry:
        path = self.absolute(path)
        [found] = self._ask(lambda session: session.look_up([path]))
        if isinstance(found, RemoteError):
            raise found
        if found.type is Type.SPECIAL:
            raise RemoteError(trees.SPECIAL, at="path")
        return trees.entry_of(path, (posixpath.basename(path),), found)

    def restat(self, files: Sequence[Entry]) -> list[Entry | None]:
        """The files as they are now, or None for each that is gone."""
        found = self._ask(lambda session: session.look_up_files([one.path for one in files]))
        for now in found:
            if isinstance(now, Transient):
                raise now
        return [
            replace(file, size=now.size or 0, modified=now.modified)
            if isinstance(now, Listed) and now.type is Type.FILE
            else None
            for file, now in zip(files, found, strict=True)
        ]

    def entries(
        self, directory: Entry, most: int | None = None, words: str = ""
    ) -> list[Entry | Unusable]:
        """Directories and then files, each by name: the first `most` with `words` in the name."""
        return self._ask(lambda session: trees.entries_of(session, directory, most, words))

    def walk(self, path: str) -> Iterator[Entry | Unusable]:
        """The file at `path`, or all below the directory. A directory precedes its contents."""
        top = self.stat(path)
        if top.is_directory:
            yield from trees.walk(replace(top, parts=()), self.entries)
        else:
            yield top

    def download(self, file: Entry, write: Callable[[memoryview], object]) -> int:
        """Returns only if the whole file came. A block is valid only during the call of `write`."""
        blocks: Iterator[memoryview] = iter(())

        def begin(session: Session) -> memoryview | None:
            nonlocal blocks
            blocks = session.read(file.path, file.size)
            return next(blocks, None)

        block, received = self._ask(begin), 0
        try:
            while block is not None:
                received += len(block)
                if received > file.size:
                    raise other_size(file.path, file.size, received)
                write(block)  # outside `_explained`: a full disk is not the server's fault
                with self._explained():
                    block = next(blocks, None)
        except BaseException:
            self.close()
            raise
        if received != file.size:
            raise other_size(file.path, file.size, received)
        return received

    def close(self) -> None:
        if self._session:
            self._session.close()
        self._session = None
        self._lines.close()

    def _ask(self, question: Callable[[Session], Result]) -> Result:
        if self._session:
            try:
                with self._explained():
                    return question(self._session)
            except Transient as error:
                # Servers hang up on a login that was idle, and that shows only now.
                if isinstance(error.__cause__, TimeoutError):
                    raise
        with self._explained():
            self._session = self._remote.log_in(self._lines)
            return question(self._session)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        cancellation = self._lines.cancellation
        try:
            cancellation.check()
            yield
        except (OSError, EOFError) as error:
            self.close()
            cancellation.check()
            raise Transient(self._cause(error), at="source") from error
        except HeadraceError as error:
            if isinstance(error, Transient) or not isinstance(error, RemoteError):
                self.close()
            cancellation.check()
            raise

    def _cause(self, error: Exception) -> Message:
        if isinstance(error, TimeoutError):
            return silent(self._lines.patience)
        reason = getattr(error, "strerror", None) or str(error)
        return connection_lost(reason or Message("The server hung up.")).message
