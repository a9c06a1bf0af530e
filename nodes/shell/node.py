"""The shell node: a Bash script, whose parameters are environment variables."""

from collections.abc import Mapping

from headrace.core.messages import Message
from jobs.context import NodeContext
from jobs.node_types import register
from nodes.sandbox.running import Sandbox
from nodes.scripting.config import ScriptConfig
from nodes.scripting.node import Program, ScriptNode


class ShellConfig(ScriptConfig):
    pass


class Shell(ScriptNode[ShellConfig]):
    name = "shell"
    label = Message("Shell")
    summary = Message("Run a Bash script.")
    icon = "terminal-2"
    colour = "#495057"
    editor = "js/nodes/shell/editor.js"
    config_class = ShellConfig

    def prepare(
        self, config: ShellConfig, values: Mapping[str, str], sandbox: Sandbox, context: NodeContext
    ) -> Program:
        path = sandbox.folders.node / "script.sh"
        path.write_text(config.script.replace("\r\n", "\n"), encoding="utf-8")
        return Program(["bash", path])


register(Shell())
