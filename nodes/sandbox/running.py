"""Running one program within its limits, and leaving no process of it behind."""

import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from headrace.core.cancellation import Cancellation
from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from headrace.local.processes import Command, unprivileged
from jobs.context import Reporter
from nodes.sandbox import isolation
from nodes.sandbox.folders import Folders, fresh_folders

MAX_PROCESSES = 256
PATH = "/usr/local/bin:/usr/bin:/bin"
_MAX_THREADS = 4096
_WATCH_SECONDS = 0.25
_CHUNK_BYTES = 1 << 20

# The `exit` keeps this shell alive as the parent, to reap orphans.
_LAUNCHER = 'ulimit -c 0; ulimit -d "$1"; ulimit -u "$2"; shift 2; "$@" </dev/null; exit $?'
# Without a namespace to die with, the group ends itself when the worker's pipe closes.
_LIFELINE = "(read -r; kill -KILL 0) <&0 >/dev/null 2>&1 &"

Process = subprocess.Popen[bytes]


@dataclass(frozen=True)
class Limits:
    seconds: int
    memory_mb: int


def timed_out(seconds: int) -> HeadraceError:
    return HeadraceError(
        Message("The script was ended at its time limit of %(seconds)s s.", seconds=seconds)
    )


@dataclass(frozen=True)
class Sandbox:
    """Its programs share the folders. Each has the limits to itself."""

    folders: Folders
    limits: Limits
    cancellation: Cancellation
    bubblewrap: Path | None

    def run(
        self,
        command: Command,
        write: Callable[[bytes], None],
        variables: Mapping[str, str] = {},
        readable: Sequence[Path] = (),
    ) -> int:
        """Give `write` both of its outputs as they come, and return its exit status.

        `readable` names folders that it may read besides the system's.
        """
        self.cancellation.check()
        self.folders.hand_over()
        environment = {
            "PATH": PATH,
            "HOME": str(self.folders.work),
            "TMPDIR": str(self.folders.temporary),
            "LANG": "C.UTF-8",
            **variables,
        }
        with self._started(command, environment, readable) as process:
            assert process.stdout is not None
            output = process.stdout.fileno()
            try:
                self._follow(process, output, write)
            finally:
                self._end(process)
                # Bounded, since a process that was not isolated may have got away with the pipe.
                if select.select([output], [], [], 0)[0]:
                    write(os.read(output, _CHUNK_BYTES))
        return process.returncode

    @contextmanager
    def _started(
        self, command: Command, environment: Mapping[str, str], readable: Sequence[Path]
    ) -> Iterator[Process]:
        limits = [str(self.limits.memory_mb * 1024), str(_MAX_THREADS)]
        launcher = _LAUNCHER if self.bubblewrap else f"{_LIFELINE} {_LAUNCHER}"
        command = ["bash", "--norc", "-c", launcher, "headrace", *limits, *command]
        chosen: dict[str, Any] = unprivileged()
        with ExitStack() as stack:
            if self.bubblewrap:
                words = isolation.options(self.folders, readable)
                for name, value in environment.items():
                    words += ["--setenv", name, value]
                # In a file, values show in no command line, and cannot steer bubblewrap's loader.
                file = stack.enter_context(tempfile.TemporaryFile())
                file.write("".join(f"{word}\0" for word in words).encode())
                file.seek(0)
                command = [self.bubblewrap, "--args", str(file.fileno()), *command]
                chosen |= {"pass_fds": [file.fileno()], "stdin": subprocess.DEVNULL}
            else:
                chosen |= {"env": environment, "cwd": self.folders.work, "stdin": subprocess.PIPE}
            yield stack.enter_context(
                subprocess.Popen(
                    command,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    start_new_session=True,
                    **chosen,
                )
            )

    def _follow(self, process: Process, output: int, write: Callable[[bytes], None]) -> None:
        deadline = time.monotonic() + self.limits.seconds
        ended = os.pidfd_open(process.pid)
        watched, next_look = [ended, output], time.monotonic() + _WATCH_SECONDS
        try:
            while ended not in (ready := select.select(watched, [], [], _WATCH_SECONDS)[0]):
                self.cancellation.check()
                if ready and (chunk := os.read(output, _CHUNK_BYTES)):
                    write(chunk)
                elif ready:
                    watched.remove(output)
                if time.monotonic() > deadline:
                    raise timed_out(self.limits.seconds)
                if time.monotonic() >= next_look:
                    self._require_within_limits(_descendants(process))
                    next_look = time.monotonic() + _WATCH_SECONDS
        finally:
            os.close(ended)

    def _require_within_limits(self, tree: list[psutil.Process]) -> None:
        if len(tree) > MAX_PROCESSES:
            message = Message(
                "The script was ended for running more than %(limit)s processes.",
                limit=MAX_PROCESSES,
            )
            raise HeadraceError(message)
        limit = self.limits.memory_mb << 20
        # The first is quick, but counts what processes share once for each of them.
        if (
            _total(tree, lambda one: one.memory_info().rss) > limit
            and _total(tree, _own_share) > limit
        ):
            message = Message(
                "The script was ended for using more than %(limit)s MB of memory.",
                limit=self.limits.memory_mb,
            )
            raise HeadraceError(message)

    def _end(self, process: Process) -> None:
        if not self.bubblewrap:
            tree = _descendants(process)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            _kill(tree)
        # bubblewrap itself is spared: it exits only when its namespace is empty.
        while process.poll() is None:
            _kill(_descendants(process))
            with suppress(subprocess.TimeoutExpired):
                process.wait(_WATCH_SECONDS)


@contextmanager
def open_sandbox(limits: Limits, cancellation: Cancellation, report: Reporter) -> Iterator[Sandbox]:
    """Raises a `HeadraceError` where programs cannot be isolated, unless that is allowed."""
    bubblewrap = isolation.bubblewrap()
    if bubblewrap is None:
        report.log(Message("This machine runs scripts without isolation."), "warning")
    with fresh_folders() as folders:
        yield Sandbox(folders, limits, cancellation, bubblewrap)


def _descendants(process: Process) -> list[psutil.Process]:
    try:
        return psutil.Process(process.pid).children(recursive=True)
    except psutil.Error:
        return []


def _kill(tree: list[psutil.Process]) -> None:
    for one in tree:
        with suppress(psutil.Error):
            one.kill()


def _own_share(process: psutil.Process) -> int:
    try:
        return process.memory_full_info().pss
    except psutil.AccessDenied:
        return process.memory_info().rss


def _total(tree: list[psutil.Process], measure: Callable[[psutil.Process], int]) -> int:
    total = 0
    for one in tree:
        with suppress(psutil.Error):
            total += measure(one)
    return total
