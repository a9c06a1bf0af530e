"""What differs between installations: taken from the environment, else from the home."""

import hashlib
import os
from dataclasses import dataclass
from zoneinfo import ZoneInfo, available_timezones

import tzlocal

from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from headrace.local.home import Home

# Django wants a database even for commands that use none. No server can have this socket folder.
NOWHERE = "postgresql:///headrace?host=/dev/null"


@dataclass(frozen=True, repr=False)
class Configuration:
    """It may be incomplete, so that settings can be imported before the first start."""

    secret_key: str
    encryption_keys: list[str]
    database_url: str
    warehouse_url: str
    broker_url: str
    time_zone: str
    public_url: str | None

    @property
    def fingerprint(self) -> str:
        """Tells installations apart without giving their key away."""
        return hashlib.sha256(f"fingerprint:{self.secret_key}".encode()).hexdigest()[:8]

    def require_complete(self) -> None:
        unset: tuple[object, ...] = ("", [], NOWHERE)
        missing = [variable(name) for name, value in vars(self).items() if value in unset]
        if missing:
            message = Message(
                "Headrace is not running in %(path)s, and these variables are not set: %(names)s.",
                path=Home.current().path,
                names=", ".join(missing),
            )
            raise HeadraceError(message)


def variable(name: str) -> str:
    return f"HEADRACE_{name.upper()}"


def from_environment(name: str) -> str:
    return os.environ.get(variable(name), "")


def encryption_keys() -> list[str]:
    """Read at each use, so that running processes follow a rotation."""
    given = from_environment("encryption_keys").split()
    return given or Home.current().secrets.read().get("encryption_keys", [])


def load_configuration() -> Configuration:
    home = Home.current()
    stored = home.secrets.read() | home.running.read()

    def setting(name: str) -> str:
        return from_environment(name) or stored.get(name, "")

    return Configuration(
        secret_key=setting("secret_key"),
        encryption_keys=encryption_keys(),
        database_url=setting("database_url") or NOWHERE,
        warehouse_url=setting("warehouse_url") or NOWHERE,
        broker_url=setting("broker_url"),
        time_zone=setting("time_zone") or _machine_zone(),
        public_url=from_environment("public_url").rstrip("/") or stored.get("url"),
    )


def is_zone(name: str) -> bool:
    return name in available_timezones() - {"Factory", "localtime"}


def chosen_zone() -> str:
    name = from_environment("time_zone")
    if name and not is_zone(name):
        message = Message(
            "HEADRACE_TIME_ZONE is %(name)s, which is not a time zone. "
            "Use a name such as Asia/Shanghai.",
            name=name,
        )
        raise HeadraceError(message)
    return name or _machine_zone()


def _machine_zone() -> str:
    try:
        return ZoneInfo(tzlocal.get_localzone_name() or "UTC").key
    except (LookupError, ValueError):  # the machine's zone has no name, as with TZ=CST-8
        return "UTC"
