"""File servers: listing their directories and streaming their files."""

from headrace.transfer.remotes.base import Link, Remote
from headrace.transfer.remotes.entries import Entry, Unusable, clean_path
from headrace.transfer.remotes.errors import Changed, Missing, RemoteError, Transient
from headrace.transfer.remotes.ftp import Ftp, Ftps
from headrace.transfer.remotes.sftp import Sftp

__all__ = [
    "Changed",
    "Entry",
    "Link",
    "Missing",
    "Remote",
    "RemoteError",
    "Sftp",
    "Transient",
    "Unusable",
    "clean_path",
    "remote_classes",
]


def remote_classes() -> list[type[Remote]]:
    return [Ftp, Ftps, Sftp]
