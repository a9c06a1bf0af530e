"""Messages in the reader's language."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext

from headrace.core.messages import Message


def say(message: Message) -> str:
    return message.render(gettext)


def say_stored(stored: Mapping[str, Any] | None) -> str | None:
    return say(Message.from_json(stored)) if stored else None
