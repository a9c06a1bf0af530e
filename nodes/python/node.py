"""The Python node: a script that has its space's packages, and `${name}` for its parameters."""

import re
from collections.abc import Mapping, Sequence
from itertools import dropwhile

from headrace.core.messages import Message
from jobs.context import NodeContext
from jobs.node_types import register
from nodes.python import packages, source
from nodes.python.interpreter import find_interpreter
from nodes.sandbox.running import PATH, Sandbox
from nodes.scripting.config import ScriptConfig
from nodes.scripting.node import Program, SourceNode

_FRAME = re.compile(r'  File "(?:[^"]*/node/)?script\.py", line ([0-9]{1,7})\b')
_EXCEPTION_LINES = 6
# A pasted script may name the encoding of the file that it came from.
_DECLARED_ENCODING = re.compile(r"\A((?:.*\n)??[ \t\f]*#.*?coding[:=][ \t]*)[-\w.]+", re.ASCII)


class Python(SourceNode[ScriptConfig]):
    name = "python"
    label = Message("Python")
    summary = Message("Run a Python script.")
    icon = "brand-python"
    colour = "#1971c2"
    editor = "js/nodes/python/editor.js"
    config_class = ScriptConfig
    slots = staticmethod(source.slots)

    def prepare(
        self,
        config: ScriptConfig,
        values: Mapping[str, str],
        sandbox: Sandbox,
        context: NodeContext,
    ) -> Program:
        folders = sandbox.folders
        path = folders.node / "script.py"
        code = self.source(config, values, context.report)
        path.write_text(_DECLARED_ENCODING.sub(r"\1utf-8", code), encoding="utf-8")
        interpreter = find_interpreter()
        installed = packages.installed(interpreter, context)
        python = interpreter.environment_in(folders.node, installed)
        # A resource file can be imported: a module, or the modules in a zip file or wheel.
        importable = [folders.work]
        if config.resource and config.resource.endswith((".zip", ".whl")):
            importable.append(folders.work / config.resource)
        variables = {
            "PATH": f"{python.parent}:{PATH}",
            "PYTHONPATH": ":".join(map(str, importable)),
            "PYTHONUNBUFFERED": "1",
            "PYTHONUTF8": "1",
        }
        readable = [*interpreter.folders, *([installed] if installed else [])]
        return Program([python, path], variables, readable)

    def failed_line(self, printed: Sequence[str]) -> int | None:
        lines = [int(frame[1]) for line in printed if (frame := _FRAME.match(line))]
        return lines[-1] if lines else None

    def cause(self, printed: Sequence[str]) -> Message | str | None:
        if not (printed and printed[-1].startswith("ModuleNotFoundError:")):
            return _exception(list(printed))
        return Message(
            "%(error)s. An administrator can add Python packages under Settings → General.",
            error=printed[-1],
        )


def _exception(printed: list[str]) -> str | None:
    """All the lines of the one that ends the output. A database's may end with a lone caret."""
    frames = [index for index, line in enumerate(printed) if line.startswith('  File "')]
    after = printed[frames[-1] :] if frames else []
    lines = list(dropwhile(lambda line: line.startswith(" "), after))
    if len(lines) > _EXCEPTION_LINES:
        return None
    return " ".join(line.strip() for line in lines if line.strip(" ^"))


register(Python())
