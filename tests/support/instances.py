"""Fixtures that run `headrace up` itself."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
import requests

from headrace.cli.client import Client
from headrace.local.home import Home
from headrace.local.processes import free_port, on_parent_death
from tests.support import PASSWORD, wait_until
from tests.support.jmeter import jmeter_home

PROGRAM = [sys.executable, "-m", "headrace.cli"]


def bare_environment():
    """This process's environment without the session's stores."""
    return {
        name: value
        for name, value in os.environ.items()
        if name == "HEADRACE_CACHE" or not name.startswith(("HEADRACE_", "DJANGO_"))
    }


class Installation:
    """A home, the `headrace up` that runs in it, and the client commands that talk to that."""

    def __init__(self, folder, environment, program=PROGRAM):
        self.folder = folder
        self.home = Home(folder / "home")
        self.program = program
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = {**environment, "HEADRACE_HOME": str(self.home.path)}
        self.log = folder / "up.log"
        self.process = None

    def launch(self, *options):
        with self.log.open("w") as log:
            self.process = self.spawn("up", f"--port={self.port}", *options, stdout=log, stderr=log)
        return self

    def wait_until_ready(self):
        def ready():
            output = self.log.read_text()
            assert self.process.poll() is None, output
            assert "Traceback" not in output, output[:6000]
            return "Ctrl-C" in output

        wait_until(ready, seconds=240)
        return self

    def start(self, *options):
        return self.launch(*options).wait_until_ready()

    def stop(self):
        """Press Ctrl-C, and return the exit status."""
        if self.process is None:
            return None
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(120)

    def healthy(self):
        with suppress(requests.RequestException):
            return requests.get(f"{self.url}/healthz", timeout=10).ok
        return False

    def client(self):
        """The REST API of the space `default`, as the administrator."""
        return Client(self.url, self.home.secrets.read()["token"], None, local=True)

    def processes(self, service=""):
        """Those of web, worker, scheduler, postgres or broker, else all; the oldest first."""
        tag = self.home.tag(service)
        found = [
            process
            for process in psutil.process_iter(["cmdline", "create_time"])
            if tag in " ".join(process.info["cmdline"] or [])
        ]
        return sorted(found, key=lambda process: (process.info["create_time"], process.pid))

    def spawn(self, *words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **variables):
        return subprocess.Popen(
            [*self.program, *map(str, words)],
            env=self.environment | variables,
            cwd=self.folder,
            stdin=subprocess.PIPE,
            stdout=stdout,
            stderr=stderr,
            text=True,
            preexec_fn=_as_from_a_terminal,
        )

    def command(self, *words, stdin="", status=0, **variables):
        """Run `headrace WORDS`, check its exit status, and return its stdout and stderr."""
        process = self.spawn(*words, **variables)
        stdout, stderr = process.communicate(stdin, timeout=240)
        assert process.returncode == status, stdout + stderr
        assert "Traceback" not in stderr, stderr
        return subprocess.CompletedProcess(words, status, stdout, stderr)


def _as_from_a_terminal():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs ignore it
    if end_with_parent := on_parent_death(signal.SIGTERM):
        end_with_parent()


@pytest.fixture(scope="session")
def live(stores, tmp_path_factory):
    """Web server, workers and scheduler on the session's stores."""
    variables = {"HEADRACE_ADMIN_PASSWORD": PASSWORD, "HEADRACE_JMETER_HOME": str(jmeter_home())}
    installation = Installation(tmp_path_factory.mktemp("live"), os.environ | variables)
    try:
        yield installation.start()
    finally:
        installation.stop()


@pytest.fixture
def own_home(tmp_path):
    """An installation with stores of its own, not yet started."""
    installation = Installation(tmp_path, bare_environment())
    yield installation
    installation.stop()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """A failure is shown with what the servers last printed."""
    report = yield
    if report.failed:
        for name, value in getattr(item, "funcargs", {}).items():
            if isinstance(value, Installation) and value.log.exists():
                report.sections.append((f"Output of {name}", value.log.read_text()[-6000:]))
    return report
