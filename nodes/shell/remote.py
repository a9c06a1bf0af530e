"""A shell node's script on a host.

Closing an SSH connection ends no command, so supervisor.bash runs there beside the script.
"""

import re
import secrets
import shlex
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import resources

from paramiko import Channel

from headrace.core.cancellation import Cancellation
from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from headrace.hosts import ssh
from headrace.hosts.models import Host
from jobs.context import NodeContext, NodeResult
from jobs.models import Attempt
from nodes.scripting import outputs
from nodes.scripting.config import ScriptConfig
from nodes.scripting.endings import require_success, timed_out
from nodes.scripting.output import Transcript
from nodes.scripting.values import values_of, variables

_SUPERVISOR = resources.files(__package__).joinpath("supervisor.bash").read_text()
_POLL_SECONDS = 0.1
_HEARTBEAT_SECONDS = 2
_ENDING_SECONDS = 15
_CHUNK_BYTES = 1 << 18
_REPORT_BYTES = 2 * outputs.MAX_BYTES
# Read-only or an array in the supervising shell.
_NOT_EXPORTABLE = ("UID", "EUID", "variables")


@dataclass(frozen=True)
class Ending:
    """`status` is None for a script that was stopped. `written` is its file of outputs."""

    status: int | None
    survivors: list[str]
    written: bytes


def run_on_host(
    host: Host,
    config: ScriptConfig,
    context: NodeContext,
    failed_line: Callable[[Sequence[str]], int | None],
) -> NodeResult:
    report = context.report
    environment = variables(values_of(config, context), context)
    report.log(Message("Running on %(host)s as %(user)s.", host=host.name, user=host.user))
    with Transcript(report) as log:
        status, written = _run(
            host, config.code, environment, config.timeout_seconds, context, log.write
        )
    require_success(status, log, failed_line(log.last_lines))
    report.log(Message("The script ended with exit status %(status)s.", status=status))
    return NodeResult(params=outputs.parse(written, config.outputs))


def _run(
    host: Host,
    script: str,
    environment: Mapping[str, str],
    seconds: int,
    context: NodeContext,
    write: Callable[[bytes], None],
) -> tuple[int, bytes]:
    """Gives the exit status and the file of outputs. By then the script's processes are gone."""
    cancellation = context.cancellation
    session, closed_by_host = _Session(write), False
    lineage = Attempt.objects.select_related("node").get(pk=context.attempt_id).node.receipt_key
    with ssh.logged_in(host, cancellation) as transport, suppress(*ssh.BROKEN):
        with cancellation.interrupting(transport.close):
            channel = transport.open_session(timeout=ssh.CONNECT_SECONDS)
            # On standard input, since every user of the host can read a command's arguments.
            channel.exec_command("exec bash -s")
            channel.settimeout(ssh.SILENCE_SECONDS)
            cancellation.check()
        with suppress(OSError):  # a login that runs no Bash is gone, and has said why
            channel.sendall(_program(script, environment, session.mark, str(lineage)))
        session.follow(channel, seconds, cancellation)
        closed_by_host = bool(channel.eof_received)

    ending = session.ending()
    if ending and ending.survivors:
        message = Message(
            "These processes on %(host)s could not be ended: %(ids)s.",
            host=host.name,
            ids=", ".join(ending.survivors),
        )
        context.report.log(message, "warning")
    if ending and ending.status is not None:
        return ending.status, ending.written
    if session.stopping and not ending:
        message = Message("%(host)s did not confirm that the script has ended.", host=host.name)
        context.report.log(message, "warning")
    cancellation.check()
    if session.stopping:
        raise timed_out(seconds)
    raise HeadraceError(
        _unsupervised(host, session) if closed_by_host and not ending else _lost(host)
    )


def _program(script: str, environment: Mapping[str, str], mark: str, lineage: str) -> bytes:
    pairs, renames = [], []
    for number, (name, value) in enumerate(environment.items()):
        if name.isascii() and name.isidentifier() and name not in _NOT_EXPORTABLE:
            pairs.append(f"{name}={value}")
        else:  # Bash cannot export it, and `env -S` can without the value being an argument
            pairs.append(f"HEADRACE_VALUE_{number}={value}")
            renames.append(f"{name}=${{HEADRACE_VALUE_{number}}}")
    settings = [
        f"script={shlex.quote(script)}",
        f"variables=({' '.join(map(shlex.quote, pairs))})",
        f"renames={shlex.quote(' '.join(renames))}",
        f"mark={mark} lineage={lineage}",
        f"silence={ssh.SILENCE_SECONDS} output_limit={outputs.MAX_BYTES + 1}",
    ]
    return "\n".join([*settings, _SUPERVISOR]).encode()


class _Session:
    def __init__(self, write: Callable[[bytes], None]) -> None:
        self.mark = secrets.token_hex(16)
        self.stopping = False
        self.errors = bytearray()
        self._write = write

    def follow(self, channel: Channel, seconds: int, cancellation: Cancellation) -> None:
        """Pass the output on until the supervisor has ended, or has had its time to."""
        channel.settimeout(_POLL_SECONDS)
        beat, deadline, waiting = 0.0, time.monotonic() + seconds, False
        while self._receive(channel):
            now = time.monotonic()
            if waiting:
                if now > deadline:
                    return
            elif self.errors.endswith(f"{self.mark} end\n".encode()):
                # A process that got away may hold the output open.
                waiting, deadline = True, now + _ENDING_SECONDS
            elif cancellation.requested or now > deadline:
                self.stopping = waiting = True
                deadline = now + _ENDING_SECONDS
                channel.shutdown_write()
            elif now > beat:
                beat = now + _HEARTBEAT_SECONDS
                with suppress(OSError):  # it has just ended, and its output is still to be read
                    channel.send(b"\n")

    def ending(self) -> Ending | None:
        report = rf"\n{self.mark} (\w+)([-\d ]*)\n(.*)\n{self.mark} end\n"
        if not (found := re.search(report.encode(), self.errors, re.DOTALL)):
            return None
        status = int(found[1]) if found[1].isdigit() else None
        return Ending(status, found[2].decode().split(), bytes(found[3]))

    def _receive(self, channel: Channel) -> bool:
        """False once there is no more to come."""
        chunk = None
        with suppress(TimeoutError):
            self._write(chunk := channel.recv(_CHUNK_BYTES))
        while channel.recv_stderr_ready():
            self.errors += channel.recv_stderr(_CHUNK_BYTES)
            del self.errors[:-_REPORT_BYTES]
        return chunk != b""


def _lost(host: Host) -> Message:
    return Message(
        "The connection to %(host)s was lost. The host ends the script within %(seconds)s seconds.",
        host=host.name,
        seconds=ssh.SILENCE_SECONDS,
    )


def _unsupervised(host: Host, session: _Session) -> Message:
    # Part of a report may hold a secret that is not masked yet.
    said = session.errors.partition(session.mark.encode())[0]
    return Message(
        "%(host)s ended the session without the script's exit status. Its user needs a login "
        "shell, Bash and a temporary folder. %(reason)s",
        host=host.name,
        reason=said.decode(errors="replace").strip().rpartition("\n")[2],
    )
