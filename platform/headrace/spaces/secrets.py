"""Secrets at rest. A ciphertext begins with its key's id, so that keys can be rotated."""

import hashlib
import re

from cryptography.fernet import Fernet, InvalidToken
from django.db.models import Model

from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from headrace.local.configuration import encryption_keys
from headrace.local.home import id_of_key

fields: list[tuple[type[Model], str]] = []


def register(model: type[Model], field: str) -> None:
    """Have key rotation cover a field that holds a ciphertext, or a JSON object of them."""
    fields.append((model, field))


def encrypt(secret: str) -> str:
    if not (keys := encryption_keys()):
        message = Message(
            "There is no encryption key. Restore secrets.json in the home, or set "
            "HEADRACE_ENCRYPTION_KEYS."
        )
        raise HeadraceError(message)
    key = keys[0]
    return f"{id_of_key(key)}:{Fernet(key).encrypt(secret.encode()).decode()}"


def decrypt(ciphertext: str) -> str:
    key_id, _, token = ciphertext.partition(":")
    for key in encryption_keys():
        if id_of_key(key) == key_id:
            try:
                return Fernet(key).decrypt(token).decode()
            except InvalidToken:
                message = Message("A stored secret is damaged. Enter it again.")
                raise HeadraceError(message) from None
    raise HeadraceError(
        Message(
            "A secret was encrypted with key %(key)s, which this installation does not have. "
            "Restore the key, or enter the secret again.",
            key=key_id,
        )
    )


def key_id_in(ciphertext: str) -> str:
    return ciphertext.partition(":")[0]


def variable_for(kind: str, name: str, secret: str) -> str:
    """For a secret that was typed into a form: without one, an export could not be applied."""
    words = re.findall(r"[a-z0-9]+", name.lower())
    if "-".join(words) != name:  # other names could give the same words
        words.append(hashlib.sha256(name.encode()).hexdigest()[:6])
    return "_".join([kind, *words, secret]).upper()
