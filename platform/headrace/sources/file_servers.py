"""What only a file server's connection has: a pinned identity and a private key."""

from contextlib import suppress

from headrace.core.errors import HeadraceError, Refused
from headrace.core.messages import Message
from headrace.sources.models import Source
from headrace.sources.specs import ConnectionSpec
from headrace.spaces.secrets import decrypt, encrypt
from headrace.transfer import ssh_keys
from headrace.transfer.remotes import Sftp

_TRUST_OPTIONS = ("fingerprint", "sslmode", "sslrootcert")


def trust_of(source: Source) -> tuple[object, ...]:
    """What decides which server is believed to be the right one."""
    if not source.holds_files:
        return ()
    return source.host_key, *map(source.options.get, _TRUST_OPTIONS)


def set_keys(source: Source, spec: ConnectionSpec, password: str | None, moved: bool) -> str | None:
    """Returns the password to store. It and the private key are only replaced together."""
    if source.kind != Sftp.kind:
        for name in "host_key", "private_key":
            if getattr(spec, name):
                raise Refused(Message("Only an SFTP source has this."), at=name)
        source.host_key = source.private_key_env = source.encrypted_private_key = ""
        return password

    if password is not None or spec.private_key is not None:
        password = password or ""
        _set_private_key(source, spec.private_key or "", password)

    if spec.host_key:
        source.host_key = spec.host_key
    elif moved or spec.host_key == "" or not source.host_key:
        source.host_key = _presented_key(source, "host" if spec.url is None else "url")
    return password


def _presented_key(source: Source, place: str) -> str:
    try:
        return Sftp(source.guarded(source.public_address)).presented_key()
    except Refused as refusal:
        message = Message(
            "%(problem)s An SFTP server must be reachable when its host key is pinned, unless "
            "the key is given.",
            problem=refusal.message,
        )
        raise Refused(message, at=place) from None


def _set_private_key(source: Source, text: str, passphrase: str) -> None:
    if not text:
        source.encrypted_private_key = source.private_key_env = ""
        return
    try:
        ssh_keys.private_key(text, passphrase)
    except Refused as refusal:
        place = "password" if refusal.problems[0].path == "passphrase" else "private_key"
        raise Refused(refusal.message, at=place) from None
    # The same key keeps its ciphertext, by which `apply` tells that nothing changed.
    with suppress(HeadraceError):
        if source.has_private_key and decrypt(source.encrypted_private_key) == text:
            return
    source.encrypted_private_key = encrypt(text)
