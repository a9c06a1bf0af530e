"""Reading SSH keys from text."""

import base64
import re
from contextlib import suppress
from io import StringIO

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from paramiko import ECDSAKey, Ed25519Key, PKey, RSAKey

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.core.specs import Invalid

_ON_ONE_LINE = re.compile(r"(-----BEGIN [A-Z ]+-----)([^\n-]+)(-----END [A-Z ]+-----)")


def public_text(key: PKey) -> str:
    return f"{key.get_name()} {key.get_base64()}"


def public_key(text: str) -> PKey:
    kind, encoded, *_ = text.split()
    return PKey.from_type_string(kind, base64.b64decode(encoded))


def clean_host_key(text: str) -> str:
    """A line of a `.pub` file, without its comment. Empty text stays."""
    try:
        if text:
            serialization.load_ssh_public_key(text.encode())
        return text and public_text(public_key(text))
    except Exception:  # paramiko lets whatever its parser meets escape
        message = Message("Give the server's public key as one line: ssh-ed25519 AAAA…")
        raise Invalid(message) from None


def private_key(text: str, passphrase: str = "") -> PKey:
    """Whichever format it has, paramiko gets it in OpenSSH's, since it reads no PKCS #8."""
    text = text.strip()
    if parts := _ON_ONE_LINE.fullmatch(text):  # a password field drops line breaks
        text = "\n".join([parts[1], *parts[2].split(), parts[3]])
    is_openssh = "BEGIN OPENSSH" in text
    load = serialization.load_ssh_private_key if is_openssh else serialization.load_pem_private_key
    try:
        try:
            key = load(text.encode(), None)
        except TypeError:  # it is encrypted
            try:
                key = load(text.encode(), passphrase.encode() or None)
            except (TypeError, ValueError):
                message = Message("This key is encrypted. Give its right passphrase.")
                raise Refused(message, at="passphrase") from None
        plain = key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.OpenSSH,
            serialization.NoEncryption(),
        )
    except (ValueError, UnsupportedAlgorithm):
        raise _unreadable() from None
    kind = key.public_key().public_bytes(
        serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH
    )
    for reader in Ed25519Key, ECDSAKey, RSAKey:
        if kind.split()[0].decode() in reader.identifiers():
            with suppress(Exception):
                return reader.from_private_key(StringIO(plain.decode()))
    raise _unreadable()


def _unreadable() -> Refused:
    message = Message(
        "This is not an Ed25519, ECDSA or RSA private key. Paste the whole file, from its "
        "BEGIN line to its END line."
    )
    return Refused(message, at="private_key")
