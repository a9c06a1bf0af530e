"""The folder that holds an installation's data and secrets."""

import base64
import fcntl
import hashlib
import json
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from headrace.core.errors import HeadraceError
from headrace.core.messages import Message

FORMAT = 1


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def sync_folder(folder: Path) -> None:
    with _opened(folder) as descriptor:
        os.fsync(descriptor)


class Record:
    """A small JSON file that only its owner can read, and that is never seen half written."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self) -> dict[str, Any]:
        try:
            return {**json.loads(self.path.read_bytes())}
        except FileNotFoundError:
            return {}
        except OSError as error:
            message = Message(
                "%(path)s cannot be read: %(reason)s", path=self.path, reason=error.strerror
            )
            raise HeadraceError(message) from None
        except (TypeError, ValueError, RecursionError):
            raise self.damaged(Message("It is not a JSON object.")) from None

    def damaged(self, how: Message) -> HeadraceError:
        message = Message(
            "%(path)s is damaged. %(how)s Put back a copy of it, or restore a backup.",
            path=self.path,
            how=how,
        )
        return HeadraceError(message)

    def wrong(self, name: str) -> HeadraceError:
        return self.damaged(Message("Its %(name)s is missing or not valid.", name=name))

    def update(self, **values: object) -> None:
        text = json.dumps(self.read() | values, indent=2)
        draft = self.path.with_suffix(".new")
        try:
            self._write(text, draft)
        except OSError as error:
            with suppress(OSError):
                draft.unlink()
            message = Message(
                "%(path)s cannot be written: %(reason)s", path=self.path, reason=error.strerror
            )
            raise HeadraceError(message) from None

    def _write(self, text: str, draft: Path) -> None:
        draft.touch(0o600)
        with draft.open("w") as file:
            print(text, file=file, flush=True)
            if os.geteuid() == 0 and self.path.exists():  # root must not lock the owner out
                os.fchown(file.fileno(), self.path.stat().st_uid, -1)
            os.fsync(file.fileno())
        draft.replace(self.path)
        sync_folder(self.path.parent)  # a new key must outlast a power cut

    def delete(self) -> None:
        self.path.unlink(missing_ok=True)


class Home:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().resolve()
        self.facts = Record(self.path / "home.json")
        self.secrets = Record(self.path / "secrets.json")
        self.running = Record(self.path / "running.json")
        self.logs = self.path / "logs"
        self.data = self.path / "postgres" / "data"

    @classmethod
    def current(cls) -> "Home":
        data = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share")
        return cls(Path(os.environ.get("HEADRACE_HOME") or data / "headrace"))

    def tag(self, service: str) -> str:
        """What a service's processes carry in their command line. A copied home has other tags."""
        folder = self.path.stat()
        identity = hashlib.sha256(f"{folder.st_dev}:{folder.st_ino}".encode()).hexdigest()
        return f"headrace-{identity[:12]}-{service}"

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Make the home if it is new, and keep any other instance out of it."""
        try:
            self.path.mkdir(0o700, parents=True, exist_ok=True)
            self.logs.mkdir(0o700, exist_ok=True)
            lock = (self.path / "lock").open("w")
        except OSError as error:
            message = Message(
                "%(path)s cannot be the home: %(reason)s. Set HEADRACE_HOME to another folder.",
                path=self.path,
                reason=error.strerror,
            )
            raise HeadraceError(message) from None
        os.register_at_fork(after_in_child=lock.close)  # a stray must not keep the home claimed
        with lock:
            self.keep_others_out(lock)
            self.running.delete()
            self._furnish()
            with self.changing_keys():
                if key := self.secrets.read().get("next_secret_key"):
                    self.secrets.update(secret_key=key, next_secret_key=None)
            try:
                yield
            finally:
                self.running.delete()

    def keep_others_out(self, lock: IO[str]) -> None:
        """For as long as `lock`, the home's file of that name, stays open."""
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            message = Message(
                "Headrace is already running in %(path)s. "
                "Stop it, or set HEADRACE_HOME to another folder.",
                path=self.path,
            )
            raise HeadraceError(message) from None

    @contextmanager
    def changing_keys(self) -> Iterator[None]:
        """One change at a time, or a key that is already in use could be overwritten."""
        with _opened(self.path) as folder:
            fcntl.flock(folder, fcntl.LOCK_EX)
            yield

    def verify(self) -> None:
        """Raises unless the home is new or can be opened. It changes nothing."""
        facts = {name: value for name, value in self.facts.read().items() if value is not None}
        if facts.get("restoring"):
            message = Message(
                "A restore of %(path)s was interrupted. Run headrace restore --replace again.",
                path=self.path,
            )
            raise HeadraceError(message)
        for name, most in ("format", 999), ("postgres_major", 999), ("postgres_port", 65_535):
            if name in facts and not (type(facts[name]) is int and 0 < facts[name] <= most):
                raise self.facts.wrong(name)
        if facts.get("format", FORMAT) != FORMAT:
            message = Message(
                "The home %(path)s has format %(found)s, and this release reads format %(known)s. "
                "Upgrade Headrace.",
                path=self.path,
                found=facts["format"],
                known=FORMAT,
            )
            raise HeadraceError(message)
        # New secrets would open neither the data nor what is encrypted in it.
        if "format" in facts or self.data.exists():
            self._verify_secrets()

    def _verify_secrets(self) -> None:
        stored = self.secrets.read()
        if not self.secrets.path.exists():
            raise HeadraceError(Message("%(path)s is missing. Restore it.", path=self.secrets.path))
        for name in "secret_key", "postgres_password", "broker_password":
            if not (isinstance(stored.get(name), str) and stored[name]):
                raise self.secrets.wrong(name)
        keys = stored.get("encryption_keys")
        if not (isinstance(keys, list) and keys and all(map(is_encryption_key, keys))):
            raise self.secrets.wrong("encryption_keys")

    def _furnish(self) -> None:
        self.verify()
        if self.facts.read().get("format") is None:
            self.secrets.update(**_new_secrets() | self.secrets.read())
            self.facts.update(format=FORMAT)


def is_encryption_key(key: object) -> bool:
    return isinstance(key, str) and bool(re.fullmatch(r"[-\w+/]{43}=", key, re.ASCII))


def id_of_key(key: str) -> str:
    """What each ciphertext made with this key begins with."""
    return hashlib.sha256(key.encode()).hexdigest()[:8]


def new_secret_key() -> str:
    return secrets.token_urlsafe(50)


def new_encryption_key() -> str:
    return base64.urlsafe_b64encode(secrets.token_bytes(32)).decode()


def _new_secrets() -> dict[str, object]:
    return {
        "secret_key": new_secret_key(),
        "encryption_keys": [new_encryption_key()],
        "postgres_password": secrets.token_hex(24),
        "broker_password": secrets.token_hex(24),
    }
