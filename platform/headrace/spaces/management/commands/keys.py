from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from headrace.local.configuration import encryption_keys, load_configuration
from headrace.local.home import id_of_key, new_encryption_key
from headrace.local.language import say
from headrace.spaces import rotation

ACTIONS = {
    "list": Message("show the encryption keys, and how many secrets each encrypts"),
    "rotate": Message("add an encryption key, and move every secret to it"),
    "reencrypt": Message("move every secret to the first key"),
    "retire": Message("forget the earlier encryption keys"),
    "generate": Message("print a new key for HEADRACE_ENCRYPTION_KEYS"),
    "rotate-signing": Message("replace the signing key at the next start"),
}


class Command(BaseCommand):
    help = "Rotates the keys that encrypt stored secrets and that sign sessions."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        for name, summary in ACTIONS.items():
            actions.add_parser(name, help=say(summary))

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        if action != "generate":
            load_configuration().require_complete()
        getattr(self, f"_{action.replace('-', '_')}")()

    def _list(self) -> None:
        used = rotation.usage()
        first, *earlier = map(id_of_key, encryption_keys())
        self._tell(
            Message("Key %(key)s is in use. Secrets: %(n)s", key=first, n=used.pop(first, 0))
        )
        for key in earlier:
            self._tell(
                Message("Key %(key)s only decrypts. Secrets: %(n)s", key=key, n=used.pop(key, 0))
            )
        for key, count in used.items():
            self._tell(Message("Key %(key)s is missing. Secrets: %(n)s", key=key, n=count))

    def _rotate(self) -> None:
        rotation.add_key()
        self._reencrypt()

    def _reencrypt(self) -> None:
        self._report(rotation.reencrypt())

    def _retire(self) -> None:
        unreadable = rotation.reencrypt()  # a change that was under way may have used an old key
        for key in rotation.retire_keys():
            self._tell(Message("Key %(key)s has been forgotten.", key=key))
        self._report(unreadable)

    def _generate(self) -> None:
        self.stdout.write(new_encryption_key())

    def _rotate_signing(self) -> None:
        rotation.replace_secret_key()
        self._tell(Message("Restart Headrace to use the new signing key. It signs everyone out."))

    def _report(self, unreadable: list[Any]) -> None:
        self._list()
        if unreadable:
            message = Message(
                "The secrets of these cannot be read: %(names)s. "
                "Restore their key, or enter them again.",
                names=", ".join(map(_described, unreadable)),
            )
            raise HeadraceError(message)

    def _tell(self, message: Message) -> None:
        self.stdout.write(say(message))


def _described(row: Any) -> str:
    place = f"{row.space.key}/" if hasattr(row, "space") else ""
    return f"{row._meta.model_name} {place}{row}"
