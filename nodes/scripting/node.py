"""A node that runs its user's code in the sandbox. A language adds how to start that code."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from django.conf import settings

from headrace.core.errors import Refused, inside
from headrace.core.messages import Message
from headrace.files.services import RESOURCE_KIND, copy_into, find_file
from headrace.local.processes import Command
from jobs.context import NodeContext, NodeResult, Reporter
from jobs.node_types import NodeType, OutputParameter, Scope, Use
from nodes.sandbox.running import Limits, Sandbox, open_sandbox
from nodes.scripting import outputs
from nodes.scripting.config import ScriptConfig
from nodes.scripting.endings import require_success
from nodes.scripting.logins import warehouse_variables
from nodes.scripting.output import Transcript
from nodes.scripting.templates import Slot, fill
from nodes.scripting.values import values_of, variables, with_start_parameters

ConfigT = TypeVar("ConfigT", bound=ScriptConfig)

_OUTPUT_FILE = "outputs"


@dataclass(frozen=True)
class Program:
    command: Command
    variables: Mapping[str, str] = field(default_factory=dict)
    readable: Sequence[Path] = ()


class ScriptNode(NodeType[ConfigT]):
    script_key = "script"

    @abstractmethod
    def prepare(
        self, config: ConfigT, values: Mapping[str, str], sandbox: Sandbox, context: NodeContext
    ) -> Program:
        """Put the code into the sandbox's folders, and say how it is started."""

    def failed_line(self, printed: Sequence[str]) -> int | None:
        """The script's line that its last output blames."""
        return None

    def cause(self, printed: Sequence[str]) -> Message | str | None:
        """Why it failed, if its last line of output does not say that well."""
        return None

    def files(self, config: ConfigT) -> dict[str, str]:
        """The resource files that it needs, by the config's key."""
        return {"resource": config.resource} if config.resource else {}

    def logs_in(self, config: ConfigT) -> bool:
        return config.warehouse

    def outputs(self, config: ConfigT) -> Iterable[OutputParameter]:
        return [OutputParameter(output.name, output.secret) for output in config.outputs]

    def require_complete(self, config: ConfigT) -> None:
        if not config.script.strip():
            raise Refused(Message("The script is empty."), at="script")

    def outside_effect(self, config: ConfigT) -> Message:
        if config.warehouse:
            return Message(
                "Its script really runs. Its warehouse login only reads, and sees the real tables."
            )
        return Message("Its script really runs.")

    def uses(self, config: ConfigT, scope: Scope) -> Iterable[Use]:
        return [Use(RESOURCE_KIND, name, place=(key,)) for key, name in self.files(config).items()]

    def check(self, config: ConfigT, scope: Scope) -> None:
        with_start_parameters(config, scope.params)
        if config.memory_mb > settings.SCRIPT_MAX_MEMORY_MB:
            limit = settings.SCRIPT_MAX_MEMORY_MB
            raise Refused(Message("This must be at most %(limit)s.", limit=limit), at="memory_mb")
        for key, name in self.files(config).items():
            with inside(key):
                find_file(scope.actor, name)

    def run(self, config: ConfigT, context: NodeContext) -> NodeResult:
        values = values_of(config, context)
        memory_mb = min(config.memory_mb, settings.SCRIPT_MAX_MEMORY_MB)
        limits = Limits(config.timeout_seconds, memory_mb)
        with open_sandbox(limits, context.cancellation, context.report) as sandbox:
            for name in set(self.files(config).values()):
                copy_into(context.actor, name, sandbox.folders.work).chmod(0o755)
            program = self.prepare(config, values, sandbox, context)
            environment = variables(values, context) | {
                outputs.VARIABLE: str(sandbox.folders.node / _OUTPUT_FILE),
                **program.variables,
            }
            with warehouse_variables(config, context) as login, Transcript(context.report) as log:
                status = sandbox.run(
                    program.command, log.write, environment | login, program.readable
                )
            cause = self.cause(log.last_lines)
            if isinstance(cause, str) and "MemoryError" in cause:  # Java's is OutOfMemoryError
                cause = Message(
                    "%(error)s. The node's memory limit is %(limit)s MB.",
                    error=cause,
                    limit=memory_mb,
                )
            require_success(status, log, self.failed_line(log.last_lines), cause)
            written = sandbox.folders.read_back(_OUTPUT_FILE, outputs.MAX_BYTES + 1)
        context.report.log(Message("The script ended with exit status %(status)s.", status=status))
        return NodeResult(params=outputs.parse(written, config.outputs))


class SourceNode(ScriptNode[ConfigT]):
    """For a language whose source takes `${name}`."""

    @staticmethod
    @abstractmethod
    def slots(source: str, names: Collection[str]) -> Iterable[Slot]: ...

    def check(self, config: ConfigT, scope: Scope) -> None:
        super().check(config, scope)
        values = with_start_parameters(config, scope.params)
        fill(config.code, self.slots(config.code, values), values)

    def source(self, config: ConfigT, values: Mapping[str, str], report: Reporter) -> str:
        def mask(value: str, written: str) -> None:
            if report.hides(value):  # an error quotes its line of the source
                report.mask(written)

        return fill(config.code, self.slots(config.code, values), values, mask)
