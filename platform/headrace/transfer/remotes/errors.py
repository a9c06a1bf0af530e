"""What can go wrong with a file server, worded once for all protocols."""

from headrace.core.errors import Refused
from headrace.core.messages import Message


class RemoteError(Refused):
    """Trying again will not help, unless it is a `Transient`."""


class Missing(RemoteError):
    """The server has no such path. FTP servers say the same of some that may not be read."""


class Transient(RemoteError):
    """Worth trying again."""


class Changed(Transient):
    """The bytes that came are not those of the file as it was listed."""


def missing(path: str, reason: str) -> Missing:
    message = Message(
        "The server has no %(path)s that its user may read: %(reason)s", path=path, reason=reason
    )
    if not path.isascii():
        message = Message(
            "%(problem)s If it is there, set the source's option encoding to the one that the "
            "server uses for names, such as gbk.",
            problem=message,
        )
    return Missing(message, at="path")


def refusal(path: str, reason: str) -> Message:
    return Message("The server refused to give %(path)s: %(reason)s", path=path, reason=reason)


def other_size(path: str, listed: int, received: int) -> Changed:
    if received > listed:
        message = Message(
            "%(path)s has grown beyond the %(listed)s bytes that it was listed with. It may "
            "still be being written.",
            path=path,
            listed=listed,
        )
    else:
        message = Message(
            "Only %(received)s of the %(listed)s bytes of %(path)s came. The transfer was cut, "
            "or the file has changed.",
            path=path,
            listed=listed,
            received=received,
        )
    return Changed(message)


def too_many_entries(path: str, limit: int) -> RemoteError:
    message = Message(
        "The listing of %(path)s is too long. A directory may have %(limit)s entries.",
        path=path,
        limit=f"{limit:,}",
    )
    return RemoteError(message, at="path")
