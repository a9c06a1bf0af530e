"""Putting settings and secrets on a channel. The channel is not saved here."""

import hashlib
import secrets
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from alerts.models import Channel, Outlet
from alerts.transports import TRANSPORTS
from alerts.transports.base import Transport
from headrace.core.errors import HeadraceError, Problem, Refused, inside
from headrace.core.messages import Message
from headrace.core.specs import parse
from headrace.denylist.models import deny_list
from headrace.spaces.secrets import decrypt, encrypt


def set_settings(channel: Channel, given: Mapping[str, Any]) -> None:
    """What is left out stays. None or empty text removes a setting."""
    kind = TRANSPORTS[channel.kind]
    stored_secrets = _readable_secrets(channel)
    before = channel.settings | stored_secrets
    values = {
        name: value
        for name, value in {**before, **given}.items()
        if name not in kind.model_fields or not _is_blank(value)
    }
    with inside("settings"):
        transport = parse(kind, values)
        old, server = kind.model_construct(**before), transport.server
        _refuse_redirected_secrets(old, transport, given)
        if channel.pk is None or not hasattr(old, server.setting) or old.server != server:
            deny_list().check(server.host, server.port, at=server.setting)

    channel.settings = transport.model_dump(exclude={*kind.secret_names()}, exclude_defaults=True)
    # The same secret keeps its ciphertext, by which `apply` tells that nothing changed.
    channel.encrypted_secrets = {
        name: channel.encrypted_secrets[name]
        if secret == stored_secrets.get(name)
        else encrypt(secret)
        for name in kind.secret_names()
        if (secret := getattr(transport, name))
    }
    channel.destination = transport.destination
    if transport.bot or not channel.outlet_id:
        key = hashlib.sha256((transport.bot or secrets.token_hex()).encode()).hexdigest()
        channel.outlet_id = key


def provide_outlet(channel: Channel) -> None:
    Outlet.objects.get_or_create(key=channel.outlet_id)


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _readable_secrets(channel: Channel) -> dict[str, str]:
    """One whose key is lost counts as never given, so that it can be entered again."""
    readable = {}
    for name, ciphertext in channel.encrypted_secrets.items():
        with suppress(HeadraceError):
            readable[name] = decrypt(ciphertext)
    return readable


def _refuse_redirected_secrets(old: Transport, new: Transport, given: Mapping[str, Any]) -> None:
    """Whoever may edit a channel must not be able to send its secret to a server of theirs."""
    message = Message(
        "The server or user has changed, and a stored secret is only sent where it was meant "
        "to go. Give it again."
    )
    problems = [
        Problem(message, (name,))
        for name, asked in new.asked().items()
        if name not in given
        and getattr(new, name)
        and any(getattr(old, other, None) != getattr(new, other) for other in asked.tied_to)
    ]
    if problems:
        raise Refused.for_all(problems)
