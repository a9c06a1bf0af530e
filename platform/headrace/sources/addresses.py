"""Reading and writing the URL of a source.

A URL with a mistake in it may hold its password anywhere, so no refusal here quotes it.
"""

import ipaddress
import re
from typing import Any
from urllib.parse import quote, unquote, urlencode, urlsplit

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.core.specs import Invalid
from headrace.sources.kinds import connector_class, server_classes
from headrace.transfer.connectors import Address, Server

_START = re.compile(r"(?:jdbc:)?(?P<scheme>[a-z][a-z0-9]*)://", re.IGNORECASE)
_HOST_NAME = re.compile(r"[\w-]+(\.[\w-]+)*\.?")
_LONGEST_HOST = 253


def endpoint(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def clean_host(text: str) -> str:
    """One host name or IP address. Drivers would also take a list of them, or a socket file."""
    try:
        if ":" in text:
            return str(ipaddress.IPv6Address(text.removeprefix("[").removesuffix("]")))
        host = text.encode("idna").decode().lower()
        if _HOST_NAME.fullmatch(host) and len(host) <= _LONGEST_HOST:
            return host
    except ValueError:
        pass
    raise Invalid(Message("The host must be one name or IP address, without a scheme or port."))


def write_url(address: Address) -> str:
    """The URL without a password."""
    server = endpoint(quote(address.host, safe=":"), address.port)
    login = f"{_escaped(address.user)}@" if address.user else ""
    path = f"/{_escaped(address.database)}"
    if connector_class(address.kind).holds_files:
        path = "/".join(map(_escaped, address.database.split("/")))
        path = "/." if path == "/" else path  # a bare slash is where the login begins
    url = f"{address.kind}://{login}{server}{path}"
    query = urlencode(sorted(address.options.items()), safe="/", quote_via=quote)
    return f"{url}?{query}" if query else url


def read_url(url: str) -> dict[str, Any]:
    """The fields of a source that `url` gives. `password` is there only if the URL has one."""
    url = url.strip()
    start = _START.match(url)
    connector = _connector_of(start["scheme"].lower() if start else "")
    try:
        parts = urlsplit(url[url.index("//") :])
    except ValueError:
        raise Refused(_UNESCAPED) from None
    # Either is the sign of a password that was cut short at one of its own characters.
    if "#" in url or "@" in parts.path + parts.query:
        raise Refused(_UNESCAPED)
    try:
        port = parts.port
    except ValueError:
        raise Refused(
            Message(
                "The port must be a number up to 65535. "
                "An IPv6 address goes in brackets, as in [::1]:5432."
            )
        ) from None

    options = _read_query(parts.query)
    if "password" in options and options.keys() - {"user", "password", *connector.options}:
        # What looks like an unknown option may be the rest of a password with an & in it.
        raise Refused(unknown_option(connector, "…"))
    fields: dict[str, Any] = {
        "kind": connector.kind,
        "host": _unescaped(parts.hostname or ""),
        "port": port,
        "database": _unescaped(parts.path.removeprefix("/")),
        "user": options.pop("user", _unescaped(parts.username or "")),
        "options": options,
    }
    if "password" in options:
        fields["password"] = options.pop("password")
    elif parts.password is not None:
        fields["password"] = _unescaped(parts.password)
    return fields


def unknown_option(connector: type[Server], name: str) -> Message:
    return Message(
        "%(kind)s sources have no option %(name)s. Their options are: %(options)s.",
        kind=connector.label,
        name=name,
        options=", ".join(connector.options),
    )


def _connector_of(scheme: str) -> type[Server]:
    by_scheme = {one: connector for connector in server_classes() for one in connector.schemes}
    if scheme not in by_scheme:
        raise Refused(
            Message(
                "A URL looks like mysql://user@host:3306/database and begins with one of: "
                "%(schemes)s.",
                schemes=", ".join(f"{one}://" for one in by_scheme),
            )
        )
    return by_scheme[scheme]


def _read_query(query: str) -> dict[str, str]:
    # Not parse_qsl, which would turn the + of a password into a space.
    pairs = [pair.partition("=") for pair in query.split("&") if pair]
    if not all(equals for _, equals, _ in pairs):
        raise Refused(Message("After the ? of a URL, write each option as name=value."))
    return {_unescaped(name): _unescaped(value) for name, _, value in pairs}


def _unescaped(text: str) -> str:
    try:
        return unquote(text, errors="strict")
    except UnicodeDecodeError:
        raise Refused(
            Message(
                "A percent code in the URL is not UTF-8. Write a percent sign itself as %(code)s.",
                code="%25",
            )
        ) from None


def _escaped(name: str) -> str:
    """Letters of any script stay as they are, so that an export can be read."""
    return "".join(letter if letter.isalnum() else quote(letter, safe="") for letter in name)


_UNESCAPED = Message(
    "The URL cannot be read. In a user name, password or database name, "
    "replace these characters: %(replacements)s.",
    replacements="@ → %40, / → %2F, ? → %3F, # → %23, [ → %5B, ] → %5D",
)
