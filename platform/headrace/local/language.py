"""The terminal's language, and messages in it, without Django."""

import gettext
import os
from typing import TextIO

from headrace.core.messages import Message
from headrace.local.assets import ASSET_ROOT


def terminal_language() -> str:
    locale = next(filter(None, map(os.environ.get, ["LC_ALL", "LC_MESSAGES", "LANG"])), "")
    return "zh-hans" if locale.startswith("zh") else "en"


def say(message: Message) -> str:
    folders = ["zh_Hans"] if terminal_language() == "zh-hans" else []
    catalogue = gettext.translation("django", ASSET_ROOT / "locale", folders, fallback=True)
    return message.render(catalogue.gettext)


def tell(message: Message, stream: TextIO | None = None) -> None:
    print(say(message), file=stream, flush=True)
