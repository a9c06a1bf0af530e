"""The folders that one attempt's programs may write to."""

import fcntl
import io
import os
import stat
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from headrace.local.processes import is_root, unprivileged

_PREFIX = "headrace-script-"
# A folder is locked a moment after it is made.
_YOUNG_SECONDS = 10


@dataclass(frozen=True)
class Folders:
    """A program starts in `work`. `node` is for the node's own files, such as the source."""

    work: Path
    node: Path
    temporary: Path

    def hand_over(self) -> None:
        """Give what the worker has put here to the user that programs run as."""
        if is_root():
            account = unprivileged()
            for folder in self.work, self.node, self.temporary:
                for parent, _, names in os.walk(folder):
                    for path in Path(parent), *(Path(parent, name) for name in names):
                        os.lchown(path, account["user"], account["group"])

    def open_back(self, name: str) -> IO[bytes]:
        """A file in `node`. It reads as empty if a program put a link or a pipe in its place."""
        try:
            descriptor = os.open(self.node / name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        except OSError:
            return io.BytesIO()
        if stat.S_ISREG(os.fstat(descriptor).st_mode):
            return os.fdopen(descriptor, "rb")
        os.close(descriptor)
        return io.BytesIO()

    def read_back(self, name: str, limit: int) -> bytes:
        with self.open_back(name) as file:
            return file.read(limit)


@contextmanager
def fresh_folders() -> Iterator[Folders]:
    remove_abandoned()
    root = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
    with _locked(root):
        try:
            root.chmod(0o711)
            parts = [root / name for name in ("work", "node", "tmp")]
            for part in parts:
                part.mkdir(0o700)
            yield Folders(*parts)
        finally:
            remove(root)


def remove_abandoned() -> None:
    """The lock on a folder ends with its worker."""
    for root in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            found = root.lstat()
            ours = stat.S_ISDIR(found.st_mode) and found.st_uid == os.geteuid()
            if ours and time.time() - found.st_mtime > _YOUNG_SECONDS:
                with _locked(root):
                    remove(root)


def remove(folder: Path) -> None:
    """Unlike shutil, these programs cope with any depth and with folders that were made closed."""
    command = ["rm", "-rf", "--", str(folder)]
    if subprocess.run(command, capture_output=True).returncode:
        subprocess.run(["chmod", "-R", "u+rwx", "--", folder], capture_output=True)
        subprocess.run(command, capture_output=True)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
