"""The shell node: a Bash script, whose parameters are environment variables."""

from collections.abc import Iterable, Mapping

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
            return run_on_host(find_host(context.actor, config.host), config, context)
        return super().run(config, context)

    def prepare(
        self, config: ShellConfig, values: Mapping[str, str], sandbox: Sandbox, context: NodeContext
    ) -> Program:
        path = sandbox.folders.node / "script.sh"
        path.write_text(config.script.replace("\r\n", "\n"), encoding="utf-8")
        return Program(["bash", path])


register(Shell())
