"""The variables that Headrace reads, and the values that it cannot start with."""

import logging
import os
from collections.abc import Iterator
from urllib.parse import urlsplit

import environ

from headrace.core.errors import HeadraceError, Problem, Refused
from headrace.core.messages import Message
from headrace.core.suggestions import closest
from headrace.local import https
from headrace.local.configuration import chosen_zone, from_environment, variable
from headrace.local.home import is_encryption_key

_WHOLE_NUMBERS = [
    *("audit_days", "hsts_seconds", "jmeter_spool_mb", "resource_file_mb"),
    *("script_max_memory_mb", "upload_mb"),
]
_OTHERS = [
    *("admin_password", "allow_unisolated_scripts", "allowed_hosts", "broker_url", "cache"),
    *("database_url", "debug", "encryption_keys", "file_store", "home", "jmeter_home"),
    *("lease_seconds", "log_level", "metrics_token", "proxies", "public_url", "python_index_url"),
    *("s3_access_key", "s3_addressing", "s3_endpoint", "s3_region", "s3_secret_key"),
    *("script_network", "secret_key", "time_zone", "token", "url", "warehouse_url"),
]
KNOWN = frozenset(map(variable, [*_WHOLE_NUMBERS, *_OTHERS]))
_PREFIX = variable("")
_LEVELS = ["DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"]
_SCHEMES = {
    "database_url": ("postgresql://", "postgres://"),
    "warehouse_url": ("postgresql://", "postgres://"),
    "broker_url": ("redis://", "rediss://"),
}


def check() -> None:
    """Raises with every mistake at once. No message quotes a value that could be secret."""
    if found := [Problem(message) for message in mistakes()]:
        raise Refused.for_all(found)


def mistakes() -> Iterator[Message]:
    for read in chosen_zone, https.public_address, https.proxies:
        try:
            read()
        except HeadraceError as error:
            yield error.message
    for name in map(variable, _WHOLE_NUMBERS):
        if _number(name, int) is None:
            yield Message("%(variable)s must be a whole number.", variable=name)
    if not 0 < (_number(variable("lease_seconds"), float) or 0) <= 86_400:
        yield Message("HEADRACE_LEASE_SECONDS must be a number above 0, and at most 86400.")
    if os.environ.get(variable("log_level"), "INFO") not in logging.getLevelNamesMapping():
        yield Message("HEADRACE_LOG_LEVEL must be one of: %(levels)s.", levels=", ".join(_LEVELS))
    for name, schemes in _SCHEMES.items():
        if (url := from_environment(name)) and not url.startswith(schemes):
            yield Message(
                "%(variable)s must begin with %(scheme)s",
                variable=variable(name),
                scheme=schemes[0],
            )
        elif url and not _parses(url):
            yield Message(
                "%(variable)s is not a valid address. In a password, write @ / ? # as their "
                "codes, such as %(code)s for @.",
                variable=variable(name),
                code="%40",
            )
    if not all(map(is_encryption_key, from_environment("encryption_keys").split())):
        yield Message(
            "HEADRACE_ENCRYPTION_KEYS holds something that is not a key. A key has 44 characters, "
            "and keys are separated by spaces. To make one: headrace manage keys generate"
        )


def unknown() -> dict[str, str | None]:
    """Those that nothing reads, each with the one that was probably meant."""
    endings = [name.removeprefix(_PREFIX) for name in KNOWN]
    found = {}
    for name in sorted(os.environ.keys() - KNOWN):
        if name.upper().startswith(_PREFIX):
            near = closest(name.upper().removeprefix(_PREFIX), endings, cutoff=0.7)
            found[name] = variable(near) if near else None
    return found


def _parses(url: str) -> bool:
    """A driver's error would quote a part of the password, taking it for the host or the port."""
    try:
        if url.startswith("redis"):
            _ = urlsplit(url).port
            return True
        environ.Env.db_url_config(url)
    except ValueError:
        return False
    return urlsplit(url).netloc.count("@") <= 1


def _number(name: str, kind: type[int] | type[float]) -> float | None:
    try:
        return kind(os.environ.get(name, "1"))
    except ValueError:
        return None
