import io
from pathlib import Path

import psutil
import psycopg
import pytest

from headrace.files.services import create_file
from headrace.files.specs import FileSpec
from headrace.local.postgres import WAREHOUSE
from headrace.warehouse import lending
from jobs.models import Attempt
from tests.support import REPOSITORY, wait_until
from tests.support.grants import done, give, switch
from tests.support.scripts import AWKWARD, Sleepers, job_of, printed

# Reversed, the password passes the mask, and the test can use the login as the script would.
SHOW_LOGIN = 'echo "login $PGUSER $(rev <<<"$PGPASSWORD") $PGPASSWORD $PWD"; '
TABLES = """
headrace: 1
tables:
  - {name: stg.open, columns: {n: integer}}
  - {name: stg.closed, columns: {n: integer}}
"""


@pytest.fixture
def shown_login(api, stores):
    """The settings to connect with, and the script's folder."""

    def read(run):
        def lines():
            log = printed(api.get(f"runs/{run['id']}/watch/").json())
            return [line for line in log if line.startswith("login ")]

        _, user, password, masked, folder = wait_until(lines)[0].split()
        assert masked == "******"
        login = {"conninfo": stores.url_of(WAREHOUSE), "user": user, "password": password[::-1]}
        return login, Path(folder)

    return read


def test_values_and_a_file_arrive_exactly_and_outputs_travel_on(actor, apply_yaml, run_job):
    create_file(actor, FileSpec(name="data.txt"), io.BytesIO(b"from the file\n"))
    first = """
        cat data.txt; ls -A; echo warned >&2
        printf 'copy<<END\\n%s\\nEND\\n' "$wrapped" >> "$HEADRACE_OUTPUT"
        printf 'key<<END\\nline-one\\nline-two\\nEND\\nday=%s\\n' "$(printenv 日期)" \\
          >> "$HEADRACE_OUTPUT"
    """
    outputs = ["copy", "day", {"name": "key", "secret": True}]
    second = 'printf %s "$copy" | od -An -v -tx1 | tr -d " \\n"; echo; echo "$day $key"'
    apply_yaml(
        job_of(
            {
                "script": first,
                "params": {"wrapped": "<#{text}>"},
                "resource": "data.txt",
                "outputs": outputs,
            },
            {"script": second, "after": "n0"},
            params={"text": AWKWARD, "日期": "monday", "BASH_ENV": "$(echo steered >&2)"},
        )
    )
    watched = run_job("scripts")
    log = printed(watched)
    assert watched["run"]["state"] == "succeeded", log
    assert {"from the file", "data.txt", "warned", f"<{AWKWARD}>".encode().hex()} <= set(log)
    assert {"monday ******", "******"} <= set(log)
    assert not {"x", "steered", "line-two"} & set(log)


def test_a_script_sees_nothing_of_the_platform(live, stores, apply_yaml, run_job):
    key = live.folder / "home" / "readable-by-all.txt"
    key.parent.mkdir(exist_ok=True)
    key.write_text("kept")
    places = [key, live.home.path, REPOSITORY / "manage.py", f"/proc/{live.process.pid}"]
    script = f"""
        for place in {" ".join(map(str, places))}; do test -e $place && echo "sees $place"; done
        for place in / /usr /etc /dev; do test -w $place && echo "sees $place writable"; done
        grep CapEff /proc/self/status; env; tr '\\0' '\\n' < /proc/1/environ
    """
    apply_yaml(job_of({"script": script}))
    log = printed(run_job("scripts"))
    assert "CapEff:\t0000000000000000" in log
    assert not [line for line in log if line.startswith("sees")]
    ours = {line.partition("=")[0] for line in log if line.startswith(("HEADRACE", "DJANGO", "PG"))}
    assert ours == {"HEADRACE_SPACE", "HEADRACE_OUTPUT"}


def test_each_failure_names_its_cause_and_no_process_stays(apply_yaml, run_job):
    late, left = Sleepers(), Sleepers()
    apply_yaml(
        job_of(
            {"script": "echo no such day >&2; exit 3"},
            {"script": late.script, "timeout_seconds": 1},
            {"script": "true", "outputs": ["rows"]},
            {"script": left.script.removesuffix("wait")},
        )
    )
    nodes = run_job("scripts")["run"]["nodes"]
    assert "exit status 3. It said: no such day" in nodes["n0"]["error"]
    assert "time limit of 1 s" in nodes["n1"]["error"]
    assert "no value for the output parameter rows" in nodes["n2"]["error"]
    assert nodes["n3"]["state"] == "succeeded"
    assert late.alive() + left.alive() == []


def test_a_login_has_its_users_rights_and_a_cancel_ends_it_with_every_process(
    api, actor, member, apply_yaml, start_job, finish, shown_login
):
    developer, sleepers = member("developer"), Sleepers()
    apply_yaml(TABLES)
    node = {"script": SHOW_LOGIN + sleepers.script, "warehouse": True}
    apply_yaml(job_of(node, run_as=developer.user.username))
    switch(api)
    give(api, developer, "table", "stg.open", right="write")
    run = start_job("scripts")
    login, folder = shown_login(run)
    wait_until(lambda: len(sleepers.alive()) == 2)
    with psycopg.connect(**login, autocommit=True) as session:
        session.execute(f"insert into {actor.space.key}_stg.open values (1)")
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            session.execute(f"select from {actor.space.key}_stg.closed")
        done(api.post(f"runs/{run['id']}/stop/"))
        assert finish(run)["run"]["state"] == "cancelled"
        assert (sleepers.alive(), folder.exists()) == ([], False)
        with pytest.raises(psycopg.OperationalError):
            session.execute("select")
    with pytest.raises(psycopg.OperationalError, match="authentication failed"):
        psycopg.connect(**login)


@pytest.mark.slow
def test_a_workers_death_ends_the_processes_and_the_login(
    live, apply_yaml, start_job, finish, shown_login
):
    sleepers = Sleepers()
    apply_yaml(job_of({"script": SHOW_LOGIN + sleepers.script, "warehouse": True}))
    run = start_job("scripts")
    shown_login(run)
    wait_until(lambda: len(sleepers.alive()) == 2)
    attempt = Attempt.objects.get(node__run=run["id"])
    worker = psutil.Process(attempt.pid)
    assert worker in psutil.Process(live.process.pid).children(recursive=True)
    worker.kill()
    wait_until(lambda: not sleepers.alive())
    assert "died" in finish(run)["run"]["error"]
    wait_until(lambda: attempt.pk not in lending.borrowers())


@pytest.mark.parametrize(
    ("wrong", "place", "cause"),
    [
        ({"params": {"day": "#{nope}"}}, "params.day", "no parameter nope"),
        ({"params": {"LD_PRELOAD": "x"}}, "params.LD_PRELOAD", "the system uses that name"),
        ({"resource": "gone.txt"}, "resource", "no resource file gone.txt"),
        ({"memory_mb": 100_000}, "memory_mb", "at most 8192"),
    ],
)
def test_a_wrong_setting_is_refused_at_its_key(api, wrong, place, cause):
    reply = api.post("apply/", {"document": job_of({"script": "true"} | wrong)})
    (problem,) = reply.json()["problems"]
    assert problem["place"].endswith(place)
    assert cause in problem["message"]
