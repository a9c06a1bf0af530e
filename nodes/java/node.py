"""The Java node: one source file, or a runnable JAR."""

import re
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import Field

from headrace.core.errors import HeadraceError, Refused, inside
from headrace.core.messages import Message
from headrace.files.specs import FileName
from jobs.context import NodeContext
from jobs.node_types import Scope, register
from nodes.java import runtime, source
from nodes.sandbox.running import Sandbox
from nodes.scripting.config import ScriptConfig, Text
from nodes.scripting.node import Program, SourceNode
from nodes.scripting.output import Transcript
from nodes.scripting.values import filled, with_start_parameters

_COMPILE_ERROR = re.compile(r"\.java:([0-9]{1,7}): error: (.*)")
_FRAME = re.compile(r"\tat [\w$]+\.[\w$<>]+\([\w$]+\.java:([0-9]{1,7})\)")
_MAX_MANIFEST_BYTES = 1 << 20


class JavaConfig(ScriptConfig):
    jar: FileName | None = Field(None, description="A resource file to run instead of `script`.")
    arguments: list[Text] = Field([], max_length=100)
    jvm_arguments: list[Text] = Field([], max_length=100)


class Java(SourceNode[JavaConfig]):
    name = "java"
    label = Message("Java")
    summary = Message("Run a Java class or a JAR.")
    icon = "coffee"
    colour = "#c2410c"
    editor = "js/nodes/java/editor.js"
    config_class = JavaConfig
    slots = staticmethod(source.slots)

    def files(self, config: JavaConfig) -> dict[str, str]:
        return super().files(config) | ({"jar": config.jar} if config.jar else {})

    def require_complete(self, config: JavaConfig) -> None:
        if not config.jar:
            super().require_complete(config)

    def check(self, config: JavaConfig, scope: Scope) -> None:
        if config.script.strip() and config.jar:
            raise Refused(Message("Give either a source or a JAR, not both."), at="jar")
        super().check(config, scope)
        if config.script.strip():
            source.public_class(config.code)
        values = with_start_parameters(config, scope.params)
        _filled_all("arguments", config.arguments, values)
        _filled_all("jvm_arguments", config.jvm_arguments, values)
        for index, option in enumerate(config.jvm_arguments):
            if not option.startswith("-"):
                message = Message("A JVM argument begins with a hyphen, as -Xmx512m does.")
                raise Refused(message, at=("jvm_arguments", index))

    def prepare(
        self, config: JavaConfig, values: Mapping[str, str], sandbox: Sandbox, context: NodeContext
    ) -> Program:
        java, folders = runtime.find_tool("java"), sandbox.folders
        if config.jar:
            _require_runnable(folders.work / config.jar)
            target = ["-jar", str(folders.work / config.jar)]
        else:
            main = source.public_class(config.code)
            path = folders.node / f"{main}.java"
            path.write_text(self.source(config, values, context.report), encoding="utf-8")
            class_path = f"{folders.node}:{folders.work}/*"
            _compile(path, class_path, sandbox, context)
            jars = sorted(folders.work.glob("*.[jJ][aA][rR]"))
            target = ["-cp", ":".join(map(str, [folders.node, *jars])), main]
        arguments = [
            *_filled_all("jvm_arguments", config.jvm_arguments, values),
            *target,
            *_filled_all("arguments", config.arguments, values),
        ]
        command = runtime.command_for(java, arguments, sandbox)
        return Program(command, readable=[runtime.home_of(java)])

    def failed_line(self, printed: Sequence[str]) -> int | None:
        return next((int(frame[1]) for line in printed if (frame := _FRAME.match(line))), None)

    def cause(self, printed: Sequence[str]) -> str | None:
        return next((line for line in reversed(printed) if not line.startswith("\t")), None)


def _filled_all(key: str, texts: Sequence[str], values: Mapping[str, str]) -> list[str]:
    result = []
    for index, text in enumerate(texts):
        with inside(key, index):
            result.append(filled(text, values))
    return result


def _compile(path: Path, class_path: str, sandbox: Sandbox, context: NodeContext) -> None:
    javac = runtime.find_tool("javac")
    quick = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
    options = [f"-J{option}" for option in (*runtime.usual_options(sandbox), *quick)]
    options += ["-encoding", "UTF-8", "-proc:none", "-Xmaxerrs", "5", "-cp", class_path]
    with Transcript(context.report) as log:
        status = sandbox.run([javac, *options, path], log.write, {}, [runtime.home_of(javac)])
    if status:
        error = next(filter(None, map(_COMPILE_ERROR.search, log.last_lines)), None)
        reason = error[2] if error else "\n".join(log.last_lines)
        message = Message("The source does not compile: %(reason)s", reason=reason)
        raise HeadraceError(message, line=int(error[1]) if error else None)


def _require_runnable(jar: Path) -> None:
    try:
        with zipfile.ZipFile(jar) as archive, archive.open("META-INF/MANIFEST.MF") as file:
            manifest = file.read(_MAX_MANIFEST_BYTES)
    except KeyError:
        manifest = b""
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError):
        raise HeadraceError(Message("%(name)s is not a JAR file.", name=jar.name)) from None
    if not re.search(rb"(?im)^Main-Class:", manifest):
        message = Message("%(name)s cannot be run: its manifest has no Main-Class.", name=jar.name)
        raise HeadraceError(message)


register(Java())
