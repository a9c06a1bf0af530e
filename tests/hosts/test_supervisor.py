"""The supervising shell, fed as a worker feeds it, without SSH in between."""

import os
import subprocess

from headrace.hosts import ssh
from nodes.shell import remote
from tests.support.scripts import Sleepers


def supervised(script, folder):
    """Its standard input stays open, and silent. Gives all that it writes."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    environment = {"PATH": os.defpath, "TMPDIR": str(folder)}
    with subprocess.Popen(
        ["bash", "-s"], env=environment, start_new_session=True, **pipes
    ) as shell:
        shell.stdin.write(remote._program(script, {}, "m4rk"))
        shell.stdin.flush()
        return shell.stdout.read(), shell.stderr.read()


def test_a_script_is_ended_when_its_worker_goes_silent(monkeypatch, tmp_path):
    monkeypatch.setattr(ssh, "SILENCE_SECONDS", 1)
    sleepers = Sleepers()
    _, report = supervised(sleepers.script, tmp_path)
    assert report.startswith(b"\nm4rk stopped\n")
    assert sleepers.alive() == list(tmp_path.iterdir()) == []


def test_nothing_runs_without_a_folder_of_its_own(tmp_path):
    output, report = supervised("echo ran", tmp_path / "missing")
    assert (output, report[:7]) == (b"", b"mktemp:")
