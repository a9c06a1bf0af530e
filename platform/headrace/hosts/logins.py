"""Putting an address, a pinned key and secrets on a host. Nothing is saved here."""

from contextlib import suppress

from headrace.core.errors import HeadraceError, Problem, Refused
from headrace.core.messages import Message
from headrace.denylist.models import deny_list
from headrace.hosts import ssh
from headrace.hosts.models import SECRETS, Host
from headrace.hosts.specs import HostLogin
from headrace.spaces.secrets import encrypt
from headrace.transfer import ssh_keys


def set_login(host: Host, spec: HostLogin) -> None:
    """Whoever may edit a host must not be able to send its secrets to a server of theirs."""
    address, user, pinned = (host.host, host.port), host.user, host.host_key
    host.host, host.port = spec.host or host.host, spec.port or host.port
    host.user = spec.user or host.user
    if missing := [name for name in ("host", "user") if not getattr(host, name)]:
        raise Refused.for_all([Problem(Message("This is required."), (name,)) for name in missing])
    given = _secrets_in(spec)
    if not (given or host.encrypted_secrets):
        raise Refused(Message("Give a password or a private key."), at="password")

    moved = (host.host, host.port) != address
    if moved:
        deny_list().check(host.host, host.port, at="host")
    if not given and (moved or host.user != user):
        raise _secret_needed(host)
    if spec.host_key:
        host.host_key = spec.host_key
    elif moved or spec.host_key == "":
        host.host_key = ssh.presented_key(host)
    if given:
        _set_secrets(host, given)
    elif host.host_key != pinned:
        raise _secret_needed(host)


def _secrets_in(spec: HostLogin) -> dict[str, str]:
    if spec.password and spec.private_key:
        raise Refused(Message("Give either a password or a private key, not both."), at="password")
    if spec.private_key:
        ssh_keys.private_key(spec.private_key, spec.passphrase or "")
    elif spec.passphrase:
        raise Refused(Message("Give the private key with its passphrase."), at="private_key")
    return {name: secret for name in SECRETS if (secret := getattr(spec, name))}


def _set_secrets(host: Host, given: dict[str, str]) -> None:
    # The same secrets keep their ciphertexts, by which `apply` tells that nothing changed. Those
    # whose key is lost are replaced.
    with suppress(HeadraceError):
        if host.secrets() == given:
            return
    host.encrypted_secrets = {name: encrypt(secret) for name, secret in given.items()}


def _secret_needed(host: Host) -> Refused:
    message = Message(
        "The server, its key or the user has changed, and a stored secret is only used where it "
        "was meant to be. Give it again."
    )
    return Refused(message, at="private_key" if host.login == "key" else "password")
