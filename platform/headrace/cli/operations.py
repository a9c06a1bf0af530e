"""Commands that become one of the server's processes."""

import os
from argparse import Namespace
from typing import NoReturn

from headrace.local.configuration import chosen_zone, load_configuration
from headrace.local.processes import python
from headrace.local.web import web_command

_NEED_NO_SERVER = {"help", "--help", "-h", "version", "--version"}


def web(arguments: Namespace) -> None:
    _require_configuration()
    _become(web_command(arguments.host, arguments.port))


def django(arguments: Namespace) -> None:
    words = (
        arguments.rest if arguments.command == "manage" else [arguments.command, *arguments.rest]
    )
    if words and _NEED_NO_SERVER.isdisjoint(words):
        _require_configuration()
    _become(python("django", *words))


def _require_configuration() -> None:
    chosen_zone()
    load_configuration().require_complete()


def _become(command: list[str]) -> NoReturn:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "headrace.settings")
    os.execv(command[0], command)
