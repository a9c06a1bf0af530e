"""The supervising shell, fed as a worker feeds it, without SSH in between."""

import os
import re
import subprocess
from contextlib import contextmanager

from headrace.hosts import ssh
from nodes.shell import remote
from tests.support import wait_until
from tests.support.scripts import Sleepers


@contextmanager
def supervisor(script, folder, values=None, mark="m4rk", lineage="node"):
    """Its standard input stays open, and silent."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    environment = {"PATH": os.defpath, "TMPDIR": str(folder)}
    with subprocess.Popen(
        ["bash", "-s"], env=environment, start_new_session=True, **pipes
    ) as shell:
        shell.stdin.write(remote._program(script, values or {}, mark, lineage))
        shell.stdin.flush()
        yield shell


def supervised(*arguments, **options):
    """Gives all that it writes."""
    with supervisor(*arguments, **options) as shell:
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


def test_a_retry_starts_only_once_the_attempt_that_was_cut_off_has_ended(tmp_path):
    sleepers = Sleepers()
    look = f"grep -lsxz '[3]{sleepers.seconds[1:]}' /proc/[0-9]*/cmdline | wc -l"
    with supervisor(sleepers.script, tmp_path) as first:
        wait_until(lambda: len(sleepers.alive()) == 2)
        assert supervised(look, tmp_path, mark="other", lineage="another")[0] == b"2\n"
        assert supervised(look, tmp_path, mark="second")[0] == b"0\n"
        assert first.stderr.read().startswith(b"\nm4rk stopped\n")


def test_a_folder_that_outlasted_its_supervisor_gets_no_process_signalled(tmp_path):
    (left := tmp_path / "headrace.node.left").mkdir()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        (left / "supervisor").write_text(f"{bystander.pid}\n")
        assert supervised("echo ran", tmp_path)[0] == b"ran\n"
        assert bystander.poll() is None


def test_a_parameter_may_have_any_name_that_the_supervisor_uses(tmp_path):
    names = sorted({*re.findall(r"\b[a-z_]{2,}\b", remote._SUPERVISOR), "UID", "EUID"})
    script = "\n".join(f'echo "${name}"' for name in names)
    output, _ = supervised(script, tmp_path, {name: f"{name}!" for name in names})
    assert output.decode().split() == [f"{name}!" for name in names]
