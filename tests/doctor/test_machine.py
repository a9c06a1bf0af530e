import re
import shutil
import socket
from types import SimpleNamespace

import pytest

from headrace.local import programs, variables
from headrace.local.home import Home
from headrace.local.processes import LOOPBACK, free_port
from tests.support import REPOSITORY


@pytest.mark.parametrize("name", ["settings", "spelling", "home", "permissions", "addresses"])
def test_a_sound_home_passes(check, home, name):
    assert re.fullmatch("ok: .*", check(name))


@pytest.mark.parametrize(
    ("variable", "value", "name", "expected"),
    [
        ("UPLOAD_MB", "2GB", "settings", "problem: HEADRACE_UPLOAD_MB must be a whole number"),
        ("LEASE_SECONDS", "nan", "settings", "problem: HEADRACE_LEASE_SECONDS must be a number"),
        ("LOG_LEVEL", "loud", "settings", "problem: HEADRACE_LOG_LEVEL must be one of"),
        ("TIME_ZONE", "Mars", "settings", "problem: HEADRACE_TIME_ZONE is Mars"),
        ("PUBLIC_URL", "example.com", "settings", "problem: HEADRACE_PUBLIC_URL must be"),
        ("ENCRYPTION_KEYS", "hunter2", "settings", "problem: HEADRACE_ENCRYPTION_KEYS holds"),
        ("BROKER_URL", "amqp://:hunter2@h", "settings", "problem: .* must begin with redis://"),
        ("BROKER_URL", "redis://:hunter2/x@h", "settings", "problem: .* not a valid address"),
        ("DATABASE_URL", "postgres://u:hunter2/x@h/d", "settings", "problem: .* not a valid"),
        ("WAREHOUSE_URL", "postgres://u:hunter2?x@h/d", "settings", "problem: .* not a valid"),
        ("WAREHOUSE_URL", "postgres://u:x@hunter2@h/d", "settings", "problem: .* %40 for @"),
        ("WAREHOUSE_URL", "postgres://u:x%40hunter2@h/d", "settings", "ok"),
        ("WAREHOUSE_URL", "postgres://u:hunter2@a:1,b:2/d", "settings", "ok"),
        ("TIMEZONE", "UTC", "spelling", "problem: .* Rename it to HEADRACE_TIME_ZONE"),
        ("ENCRYPTION_KEY", "hunter2", "spelling", "problem: .* to HEADRACE_ENCRYPTION_KEYS"),
        ("COLOUR", "blue", "spelling", "warning: HEADRACE_COLOUR is set"),
        ("ALLOWED_HOSTS", "127.0.0.1,a.test:80", "addresses", 'problem: Nothing matches "a.test:'),
        ("ALLOWED_HOSTS", "127.0.0.1,[::1]", "addresses", "ok"),
        ("ALLOWED_HOSTS", "a.test", "addresses", "warning: Add 127.0.0.1"),
        ("ALLOWED_HOSTS", "*", "addresses", "warning: .* any host name"),
        ("PUBLIC_URL", "https://a.test", "addresses", "warning: .* Set HEADRACE_PROXIES"),
    ],
)
def test_a_variable_is_judged_without_showing_a_secret(
    check, home, monkeypatch, variable, value, name, expected
):
    monkeypatch.setenv(f"HEADRACE_{variable}", value)
    found = check(name)
    assert re.match(expected, found)
    assert "hunter2" not in found


def test_every_setting_that_is_read_or_documented_is_known():
    paths = [REPOSITORY / "platform/headrace/settings.py", REPOSITORY / "docs/running.md"]
    named = {one for path in paths for one in re.findall(r"HEADRACE_\w*[A-Z]\b", path.read_text())}
    assert named <= variables.KNOWN


def test_a_home_that_does_not_exist_is_not_made(check, home, tmp_path):
    assert re.match("ok: .* is new", check("home", home=Home(tmp_path / "a/b")))
    assert not (tmp_path / "a").exists()


def test_a_file_cannot_be_the_home(check, home):
    assert re.match("problem: .* is not a folder", check("home", home=Home(home.facts.path)))


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ({"format": 2}, "Upgrade Headrace"),
        ({"restoring": True}, "restore --replace again"),
        ({"postgres_major": 15}, "postgres/data is missing"),
    ],
)
def test_a_home_that_cannot_be_opened_is_a_problem(check, home, facts, expected):
    home.facts.update(**facts)
    assert re.search(f"problem: .*{expected}", check("home"))


def test_secrets_that_others_can_read_are_named(check, home):
    home.secrets.path.chmod(0o640)
    assert re.match(f"problem: .* chmod go= {home.secrets.path}", check("permissions"))


@pytest.mark.parametrize(
    ("free_mb", "expected"),
    [(10, "problem: The disk of .* is full"), (900, "warning: 900 MB"), (9000, "ok: 9,000 MB")],
)
def test_disk_space_is_judged(check, home, monkeypatch, free_mb, expected):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free_mb << 20))
    assert re.match(expected, check("disk"))


def test_a_missing_server_is_not_fetched(check, home, monkeypatch, tmp_path):
    monkeypatch.setenv("HEADRACE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(programs, "fetching", False)
    home.facts.update(postgres_major=99)
    assert check("programs").startswith("warning: postgresql 99 is not installed")
    assert not (tmp_path / "cache").exists()


def test_a_taken_port_is_named(check, home):
    port = free_port()
    with socket.create_server((LOOPBACK, port)):
        assert re.match(f"problem: .*{port}: Address already in use", check("port", port=port))
    assert check("port", port=port) == f"ok: Port {port} is free."


def test_what_a_killed_instance_left_behind_is_not_believed(check, home):
    home.running.update(url="http://127.0.0.1:1", database_url="postgresql:///gone")
    assert check("postgresql").startswith("skipped: Headrace is stopped")


def test_the_command_names_a_damaged_file_and_what_it_could_not_check(own_home):
    with own_home.home.claimed():
        own_home.home.secrets.path.write_text("{")
    done = own_home.command("doctor", "--timeout=200", status=1)
    assert f"[!!] Home folder: {own_home.home.secrets.path} is damaged" in done.stdout
    assert re.search("Not checked, .* PostgreSQL", done.stdout)
    assert done.stderr.startswith("Problems: 1.")
    assert own_home.home.secrets.path.read_text() == "{"
