"""The machine's JMeter, and how it is started in the sandbox."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from django.conf import settings

from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from jobs.context import NodeContext
from nodes.java import runtime as java
from nodes.jmeter_import import results
from nodes.sandbox.running import Sandbox
from nodes.scripting.output import Transcript

_JAR = "bin/ApacheJMeter.jar"
_PROPERTIES = {
    "jmeterengine.nongui.port": "0",  # no port on which anyone could stop it
    "jmeterengine.force.system.exit": "true",
    "sampleresult.default.encoding": "UTF-8",
    "summariser.name": "",
    **results.PROPERTIES,
}
# Warnings, and what the plan's own scripts log, are printed. Errors also go to a file.
_LOGGING = """\
<Configuration status="OFF">
  <Appenders>
    <Console name="printed">
      <PatternLayout pattern="%p %c{1}: %m %ex{short.message}%n" charset="UTF-8"/>
    </Console>
    <File name="errors" fileName="${sys:jmeter.logfile}">
      <PatternLayout pattern="%m %ex{short.message}%n" charset="UTF-8"/>
    </File>
  </Appenders>
  <Loggers>
    <Logger name="org.apache.jmeter.protocol.java.sampler.JSR223Sampler" level="info"/>
    <Logger name="org.apache.jmeter.modifiers.JSR223PreProcessor" level="info"/>
    <Logger name="org.apache.jmeter.extractor.JSR223PostProcessor" level="info"/>
    <Logger name="org.apache.jmeter.functions.LogFunction" level="info"/>
    <Root level="warn">
      <AppenderRef ref="printed"/>
      <AppenderRef ref="errors" level="error"/>
    </Root>
  </Loggers>
</Configuration>
"""


@dataclass(frozen=True)
class JMeter:
    home: Path
    java: Path

    @classmethod
    def find(cls) -> Self:
        if not settings.SCRIPT_NETWORK:
            raise HeadraceError(Message("Scripts have no network here, so JMeter cannot run."))
        if not settings.JMETER_HOME:
            message = Message(
                "This worker has no JMeter. Unpack Apache JMeter 5.5 or later from "
                "jmeter.apache.org, and set HEADRACE_JMETER_HOME to its folder."
            )
            raise HeadraceError(message)
        home = Path(settings.JMETER_HOME).expanduser().resolve()
        if not (home / _JAR).is_file():
            message = Message(
                "HEADRACE_JMETER_HOME is %(path)s, which holds no bin/ApacheJMeter.jar.", path=home
            )
            raise HeadraceError(message)
        return cls(home, java.find_tool("java"))

    def run(
        self, plan: Path, properties: Mapping[str, str], sandbox: Sandbox, context: NodeContext
    ) -> int:
        """Returns the number of samples, all of which succeeded."""
        folder = sandbox.folders.node
        (folder / "run.properties").write_text(as_properties({**_PROPERTIES, **properties}))
        (folder / "log4j2.xml").write_text(_LOGGING)
        # Java would make this folder itself, and say so in every log.
        (sandbox.folders.work / ".java/.userPrefs").mkdir(parents=True)
        arguments = [
            *("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:+ExitOnOutOfMemoryError"),
            *("-Dstdout.encoding=UTF-8", "-Dstderr.encoding=UTF-8"),
            f"-Duser.timezone={context.actor.space.time_zone}",
            *("-jar", self.home / _JAR, "--nongui", "--testfile", plan),
            *("--addprop", folder / "run.properties", "--logfile", folder / results.SAMPLES),
            *("--jmeterlogconf", folder / "log4j2.xml", "--jmeterlogfile", folder / results.ERRORS),
        ]
        command = java.command_for(self.java, map(str, arguments), sandbox)
        with Transcript(context.report) as log:
            status = sandbox.run(command, log.write, {}, [self.home, java.home_of(self.java)])
        return results.require_all_succeeded(status, log, sandbox)


def as_properties(values: Mapping[str, str]) -> str:
    return "".join(f"{_escaped(name)}={_escaped(value)}\n" for name, value in values.items())


def _escaped(text: str) -> str:
    def units(found: re.Match[str]) -> str:
        return "".join(f"\\u{unit}" for unit in found[0].encode("utf-16-be").hex(" ", 2).split())

    return re.sub(r"[^A-Za-z0-9_.]+", units, text)
