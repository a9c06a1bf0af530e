"""Shell nodes on a real sshd, run by real workers."""

import psutil
import pytest

from tests.faults.support import each
from tests.support import wait_until
from tests.support.grants import done
from tests.support.scripts import AWKWARD, Sleepers, job_of, printed

pytestmark = pytest.mark.slow


@pytest.fixture
def remote(api, apply_yaml, sshd):
    """Makes the job `scripts`, of one node on the host."""
    done(api.post("hosts/", {"name": "etl", **sshd.login}))
    yield lambda script, **keys: apply_yaml(job_of({"host": "etl", "script": script, **keys}))
    wait_until(lambda: not any((sshd.folder / "tmp").iterdir()))


@pytest.fixture
def sleepers():
    """Children in the group, in a session of their own, orphaned, unmarked, and deaf to TERM."""
    made = Sleepers()
    sleep = f"sleep {made.seconds}"
    made.start = (
        f"{sleep} & (setsid {sleep} &); env -i setsid {sleep} & (trap '' TERM; {sleep}) &\n"
    )
    yield made
    for process in made.alive():
        process.kill()


def test_values_arrive_and_return_exactly(remote, run_job):
    script = """
        printf 'same<<EOF\\n%s\\nEOF\\n' "$text" >> "$HEADRACE_OUTPUT"
        printf 'named<<EOF\\n%s\\nEOF\\n' "$(printenv 名字)" >> "$HEADRACE_OUTPUT"
        cat; ls -A; echo "over ${SSH_CONNECTION%% *}"; echo 错误 >&2
    """
    value = AWKWARD.replace("#{other}", "\x01\x7f")
    params = {"text": value, "名字": value}
    remote(script, params=params, outputs=["same", "named"])
    watched = run_job("scripts")
    assert watched["run"]["state"] == "succeeded", printed(watched)
    assert watched["nodes"][0]["params"] == {"same": value, "named": value}
    assert "over 127.0.0.1\n错误\n" in "\n".join(printed(watched))


def test_a_failure_names_its_status_and_last_line_after_long_output(remote, run_job):
    remote("seq 300000; echo no space; exit 3")
    watched = run_job("scripts")
    assert watched["run"]["state"] == "failed"
    assert "exit status 3. It said: no space" in str(watched)


def test_stopping_ends_every_process_before_the_run_ends(api, remote, sleepers, start_job, finish):
    remote(sleepers.start + "echo asleep; wait", params={"token": "t0ken-4471"})
    run = start_job("scripts")
    wait_until(lambda: len(sleepers.alive()) == 4)
    wait_until(lambda: "asleep" in printed(api.get(f"runs/{run['id']}/watch/").json()))
    ancestors = [parent for one in sleepers.alive() for parent in one.parents()]
    assert "t0ken-4471" not in str([one.cmdline() for one in ancestors])
    done(api.post(f"runs/{run['id']}/stop/"))
    assert finish(run)["run"]["state"] == "cancelled"
    assert sleepers.alive() == []


def test_the_time_limit_ends_every_process(remote, sleepers, run_job):
    remote(sleepers.start + "wait", timeout_seconds=1)
    assert "ended at its time limit of 1 s" in str(run_job("scripts"))
    assert sleepers.alive() == []


def test_what_a_script_leaves_behind_is_ended(remote, sleepers, run_job):
    sleep = f"sleep {sleepers.seconds}"
    remote(f"nohup {sleep} & setsid {sleep} & trap '' TERM; kill 0")
    assert run_job("scripts")["run"]["state"] == "succeeded"
    assert sleepers.alive() == []


def test_a_dead_worker_leaves_no_process(api, remote, sleepers, start_job):
    remote(sleepers.start + "wait")
    run = start_job("scripts")
    wait_until(lambda: len(sleepers.alive()) == 4)
    [attempt] = api.get(f"runs/{run['id']}/watch/").json()["nodes"][0]["attempts"]
    psutil.Process(int(attempt["worker"].rpartition(":")[2])).kill()
    wait_until(lambda: not sleepers.alive())


def test_a_lost_connection_fails_the_node_and_leaves_no_process(
    remote, sleepers, sshd, start_job, finish
):
    remote(sleepers.start + "wait")
    run = start_job("scripts")
    wait_until(lambda: len(sleepers.alive()) == 4)
    children = psutil.Process(sshd.service.process.pid).children(recursive=True)
    each(children, lambda process: process.name().startswith("sshd") and process.kill())
    assert "The connection to etl was lost" in str(finish(run))
    wait_until(lambda: not sleepers.alive())
