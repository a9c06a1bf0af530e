"""The machine's Java, and how it is started in the sandbox."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from nodes.sandbox.running import Sandbox

_ESCAPES = str.maketrans(
    {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t", "\f": "\\f"}
)


def find_tool(name: str) -> Path:
    """`java` or `javac`. The sandbox must be able to read its `home_of`."""
    home = os.environ.get("JAVA_HOME")
    if found := shutil.which(name, path=f"{home}/bin" if home else None):
        return Path(found).resolve()
    message = Message(
        "%(program)s was not found on this worker. Install a JDK, version 11 or later (on Debian: "
        "apt install default-jdk-headless), or set JAVA_HOME.",
        program=name,
    )
    raise HeadraceError(message)


def home_of(tool: Path) -> Path:
    return tool.parents[1]


def usual_options(sandbox: Sandbox) -> list[str]:
    """Left alone, the JVM would size itself for the whole machine."""
    return [
        f"-XX:MaxRAM={sandbox.limits.memory_mb}m",
        "-XX:MaxRAMPercentage=60",
        "-Dfile.encoding=UTF-8",
        "-Djava.awt.headless=true",
        f"-Djava.io.tmpdir={sandbox.folders.temporary}",
        f"-Duser.home={sandbox.folders.work}",
    ]


def command_for(java: Path, arguments: Iterable[str], sandbox: Sandbox) -> list[str]:
    """The arguments go in a file, since any user of the machine can read a command line."""
    path = sandbox.folders.node / "arguments"
    words = [*usual_options(sandbox), *arguments]
    path.write_text("".join(f'"{word.translate(_ESCAPES)}"\n' for word in words), encoding="utf-8")
    return [str(java), f"@{path}"]
