"""What a protocol has to do. Paths are absolute here."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence

from headrace.core.messages import Message
from headrace.transfer.remotes.entries import Listed
from headrace.transfer.remotes.errors import RemoteError


class Session(ABC):
    """One login. After any failure but a permanent `RemoteError` it is closed."""

    home: str
    version: str

    def __init__(self, encoding: str) -> None:
        self.encoding = encoding

    @abstractmethod
    def listing(self, path: str) -> list[Listed]:
        """A directory's entries, which need not be complete."""

    @abstractmethod
    def look_up(self, paths: Sequence[str]) -> list[Listed | RemoteError]:
        """What each path leads to, through links, in few round trips. Each is complete."""

    def look_up_files(self, paths: Sequence[str]) -> list[Listed | RemoteError]:
        """The same for paths that were listed as files."""
        return self.look_up(paths)

    def complete(self, files: Sequence[tuple[str, Listed]]) -> list[Listed | RemoteError]:
        """Files that were listed without their size or time, with both."""
        return self.look_up_files([path for path, _ in files])

    @abstractmethod
    def read(self, path: str, size: int) -> Generator[memoryview, None, None]:
        """The file to its real end. Each block is valid until the next is asked for."""

    @abstractmethod
    def close(self) -> None:
        """Never waits for the server, and never fails."""

    def encoded(self, text: str) -> bytes:
        try:
            return text.encode(self.encoding)
        except UnicodeEncodeError:
            message = Message(
                "%(path)s cannot be written in %(encoding)s, the source's encoding.",
                path=text,
                encoding=self.encoding,
            )
            raise RemoteError(message, at="path") from None
