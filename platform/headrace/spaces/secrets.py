"""Secrets at rest. A ciphertext begins with its key's id, so that keys can be rotated."""

import hashlib

from cryptography.fernet import Fernet
from django.conf import settings

from headrace.core.errors import HeadraceError
from headrace.core.messages import Message


def encrypt(secret: str) -> str:
    key = settings.ENCRYPTION_KEYS[0]
    return f"{_key_id(key)}:{Fernet(key).encrypt(secret.encode()).decode()}"


def decrypt(ciphertext: str) -> str:
    key_id, _, token = ciphertext.partition(":")
    for key in settings.ENCRYPTION_KEYS:
        if _key_id(key) == key_id:
            return Fernet(key).decrypt(token).decode()
    raise HeadraceError(
        Message(
            "A secret was encrypted with key %(key)s, which this installation does not have. "
            "Restore the key, or enter the secret again.",
            key=key_id,
        )
    )


def _key_id(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:8]
