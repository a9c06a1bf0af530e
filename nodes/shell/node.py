"""The shell node: a Bash script, whose parameters are environment variables."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from headrace.core.errors import Refused, inside
from headrace.core.messages import Message
from headrace.core.specs import Name
from headrace.hosts.services import RESOURCE_KIND, find_host
from jobs.context import NodeContext, NodeResult
from jobs.node_types import Scope, Use, register
from nodes.sandbox.running import Sandbox
from nodes.scripting.config import ScriptConfig
from nodes.scripting.node import Program, ScriptNode
from nodes.shell.remote import run_on_host

_BLAME = re.compile(r"script\.sh: line ([0-9]{1,7}): ")


class ShellConfig(ScriptConfig):
    host: Name | None = None


class Shell(ScriptNode[ShellConfig]):
    name = "shell"
    label = Message("Shell")
    summary = Message("Run a Bash script.")
    icon = "terminal-2"
    colour = "#495057"
    editor = "js/nodes/shell/editor.js"
    config_class = ShellConfig

    def uses(self, config: ShellConfig, scope: Scope) -> Iterable[Use]:
        yield from super().uses(config, scope)
        if config.host:
            yield Use(RESOURCE_KIND, config.host, place=("host",))

    def check(self, config: ShellConfig, scope: Scope) -> None:
        if config.host:
            with inside("host"):
                find_host(scope.actor, config.host)
            if config.resource or config.warehouse:
                message = Message(
                    "Only a script that runs on the worker can have this, not one on a host."
                )
                raise Refused(message, at="resource" if config.resource else "warehouse")
        super().check(config, scope)

    def run(self, config: ShellConfig, context: NodeContext) -> NodeResult:
        if config.host:
            host = find_host(context.actor, config.host)
            return run_on_host(host, config, context, self.failed_line)
        return super().run(config, context)

    def prepare(
        self, config: ShellConfig, values: Mapping[str, str], sandbox: Sandbox, context: NodeContext
    ) -> Program:
        path = sandbox.folders.node / "script.sh"
        path.write_text(config.code, encoding="utf-8")
        if config.resource and _is_script_from_windows(sandbox.folders.work / config.resource):
            message = Message(
                "%(name)s has Windows line ends or a byte-order mark, which Bash takes for part of "
                "its commands. Save it as UTF-8 with LF line ends, and replace it.",
                name=config.resource,
            )
            context.report.log(message, "warning")
        return Program(["bash", path])

    def failed_line(self, printed: Sequence[str]) -> int | None:
        return int(found[1]) if printed and (found := _BLAME.match(printed[-1])) else None


def _is_script_from_windows(path: Path) -> bool:
    with path.open("rb") as file:
        line = file.readline(4096)
    return path.suffix in (".sh", ".bash") and (line.startswith(BOM_UTF8) or b"\r" in line)


register(Shell())
