import pytest

from headrace.core.errors import HeadraceError
from headrace.local import postgres, programs
from headrace.local.home import Home
from headrace.local.processes import free_port
from tests.support import unavailable
from tests.support.spaces import run_on_postgres
from tests.support.stores import NOT_DURABLE


def test_a_home_gets_the_major_version_it_records_even_if_that_must_be_fetched(tmp_path):
    home, port = Home(tmp_path), free_port()
    with home.claimed():
        home.facts.update(postgres_major=postgres.FETCHED_MAJOR)
        try:
            server = postgres.Postgres(home, port, NOT_DURABLE)
        except HeadraceError as error:
            unavailable("conda-forge's PostgreSQL", error)
        try:
            server.start()
            server.prepare()
            url = postgres.url_of(home, port, postgres.WAREHOUSE)
            ((version,),) = run_on_postgres(url, "show server_version")
        finally:
            server.stop()
    assert version.startswith(f"{postgres.FETCHED_MAJOR}.")


def test_a_program_that_cannot_be_fetched_is_named(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("HEADRACE_CACHE", str(tmp_path / "file"))
    with pytest.raises(HeadraceError, match="postgresql 17 is not installed"):
        programs.fetched("postgresql", "17", "postgres")
