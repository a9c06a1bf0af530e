"""Changing the installation's keys.

A key is stored before anything is encrypted with it, each row is rewritten by itself, and a key is
forgotten only when no secret needs it. So a step that is killed loses nothing, and can be repeated.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import JSONField, Model, QuerySet

from headrace.core.errors import HeadraceError, Refused
from headrace.core.messages import Message
from headrace.local.configuration import encryption_keys, from_environment
from headrace.local.home import Home, id_of_key, new_encryption_key, new_secret_key
from headrace.spaces import secrets

Stored = str | dict[str, str]


def usage() -> Counter[str]:
    """How many stored secrets each key encrypts, by the key's id."""
    return keys_in(
        stored
        for model, field in secrets.fields
        for stored in _holding(model, field).values_list(field, flat=True).iterator()
    )


def keys_in(values: Iterable[Stored]) -> Counter[str]:
    return Counter(secrets.key_id_in(one) for stored in values for one in _ciphertexts(stored))


def add_key() -> str:
    """Return the id of the key, with which every process encrypts from now on."""
    with _home_of_keys() as home:
        key = new_encryption_key()
        home.secrets.update(encryption_keys=[key, *encryption_keys()])
    return id_of_key(key)


def reencrypt() -> list[Model]:
    """Move every secret to the first key, and return the objects with one that cannot be read."""
    first = id_of_key(encryption_keys()[0])
    unreadable = []
    for model, field in secrets.fields:
        for pk, stored in _holding(model, field).order_by("pk").values_list("pk", field):
            if all(secrets.key_id_in(one) == first for one in _ciphertexts(stored)):
                continue
            with transaction.atomic():  # the lock keeps a password that is being changed
                rows = model._base_manager.filter(pk=pk)
                for row in rows.select_for_update(no_key=True):
                    try:
                        rows.update(**{field: _renewed(getattr(row, field))})
                    except HeadraceError:
                        unreadable.append(row)
    return unreadable


def retire_keys() -> list[str]:
    """Forget the earlier keys that no secret needs, and return their ids."""
    with _home_of_keys() as home:
        first, *earlier = encryption_keys()
        used = usage()
        kept = [key for key in earlier if used[id_of_key(key)]]
        home.secrets.update(encryption_keys=[first, *kept])
    return [id_of_key(key) for key in earlier if key not in kept]


def replace_secret_key() -> None:
    """It waits for the next start: processes with different keys would lock each other out."""
    if from_environment("secret_key"):
        message = Message(
            "The signing key comes from HEADRACE_SECRET_KEY. Stop Headrace, change the variable, "
            "run `headrace manage migrate`, and start it again."
        )
        raise Refused(message)
    home = Home.current()
    with home.changing_keys():
        home.secrets.update(next_secret_key=new_secret_key())


def _ciphertexts(stored: Stored) -> list[str]:
    return list(filter(None, stored.values() if isinstance(stored, dict) else [stored]))


def _renewed(stored: Stored) -> Stored:
    def renew(ciphertext: str) -> str:
        return ciphertext and secrets.encrypt(secrets.decrypt(ciphertext))

    if isinstance(stored, dict):
        return {name: renew(ciphertext) for name, ciphertext in stored.items()}
    return renew(stored)


@contextmanager
def _home_of_keys() -> Iterator[Home]:
    if from_environment("encryption_keys"):
        message = Message(
            "The keys come from HEADRACE_ENCRYPTION_KEYS. Change that variable for every process, "
            "and use `headrace manage keys reencrypt` to move the secrets to its first key."
        )
        raise Refused(message)
    home = Home.current()
    with home.changing_keys():
        yield home


def _holding(model: type[Model], field: str) -> QuerySet[Model]:
    """Few of the many nodes that have run have a secret."""
    empty = {} if isinstance(model._meta.get_field(field), JSONField) else ""
    return model._base_manager.exclude(**{field: empty})
