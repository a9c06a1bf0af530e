"""The keys that a backup carries, and those that its secrets need."""

import base64
import os
import secrets

from cryptography.fernet import Fernet, InvalidToken
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt
from psycopg import sql

from headrace.backup.databases import Connection
from headrace.backup.manifest import Keys, Manifest, SealedKeys
from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.local.configuration import from_environment
from headrace.local.home import Home, id_of_key

# Every field that `spaces.secrets` registers is named like this.
_COLUMNS = """
    SELECT table_name, column_name FROM information_schema.columns
    WHERE table_schema = current_schema() AND starts_with(column_name, 'encrypted_')
"""
_IDS = sql.SQL(
    "SELECT DISTINCT (regexp_matches({}::text, '([0-9a-f]{{8}}):gAAAA', 'g'))[1] FROM {}"
)


def of_home(home: Home) -> Keys:
    stored = home.secrets.read()
    return Keys(**{name: stored[name] for name in Keys.model_fields if stored.get(name)})


def in_effect(stored: Keys) -> Keys:
    """The environment's keys hide a home's, as they do in every process."""
    given = {
        "secret_key": from_environment("secret_key"),
        "encryption_keys": from_environment("encryption_keys").split(),
    }
    return stored.model_copy(update={name: value for name, value in given.items() if value})


def ids_of(keys: Keys) -> set[str]:
    return set(map(id_of_key, keys.encryption_keys))


def ids_in_use(metadata: Connection) -> set[str]:
    return {
        key_id
        for table, column in metadata.execute(_COLUMNS).fetchall()
        for (key_id,) in metadata.execute(_IDS.format(*map(sql.Identifier, (column, table))))
    }


def seal(keys: Keys, passphrase: str) -> SealedKeys:
    salt = secrets.token_hex(16)
    ciphertext = _cipher(passphrase, salt).encrypt(keys.model_dump_json().encode())
    return SealedKeys(salt=salt, ciphertext=ciphertext.decode())


def carried_by(manifest: Manifest, passphrase: str | None) -> Keys | None:
    if not isinstance(sealed := manifest.keys, SealedKeys):
        return sealed
    if passphrase is None:
        message = Message(
            "The backup's keys are protected by a passphrase. "
            "Put it in a variable, and name that with --passphrase-env."
        )
        raise Refused(message)
    try:
        return Keys.model_validate_json(_cipher(passphrase, sealed.salt).decrypt(sealed.ciphertext))
    except (InvalidToken, ValueError):
        raise Refused(Message("The passphrase is wrong.")) from None


def _cipher(passphrase: str, salt: str) -> Fernet:
    stretching = Scrypt(bytes.fromhex(salt), length=32, n=2**17, r=8, p=1)
    return Fernet(base64.urlsafe_b64encode(stretching.derive(os.fsencode(passphrase))))
