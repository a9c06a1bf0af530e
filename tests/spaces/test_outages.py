import errno

import psycopg
import pytest
from django import db

from headrace.local.home import new_encryption_key
from headrace.sources.models import Source
from headrace.spaces.access import Actor
from tests.support.spaces import session_of


def _wrapped(error):
    wrapper = db.OperationalError(*error.args)
    wrapper.__cause__ = error
    return wrapper


@pytest.mark.parametrize(
    ("error", "status", "cause"),
    [
        (OSError(errno.ENOSPC, "at db.internal"), 503, "A disk of the server is full"),
        (_wrapped(psycopg.errors.DiskFull("at db.internal")), 503, "A disk of the server is full"),
        (_wrapped(psycopg.OperationalError("at db.internal")), 503, "cannot reach its database"),
        (KeyError("db.internal"), 500, "The fault is on the server"),
    ],
)
def test_a_request_that_fails_names_a_cause_that_can_be_mended(
    actor, monkeypatch, error, status, cause
):
    def fail(*_, **__):
        raise error

    client = session_of(actor.user)
    client.raise_request_exception = False
    monkeypatch.setattr(Actor, "__init__", fail)
    for root in "/s", "/api/v1/spaces":
        reply = client.get(f"{root}/{actor.space.key}/sources/")
        assert reply.status_code == status
        assert cause in reply.text
        assert "db.internal" not in reply.text
        assert ('href="">Try again</a>' in reply.text) == (root == "/s" and status == 503)


@pytest.fixture
def source(actor, apply_yaml, postgres_source):
    entry = f"{{name: shop, url: '{postgres_source.url}', password_env: P}}"
    apply_yaml(f"headrace: 1\nsources: [{entry}]", P=postgres_source.password)
    yield Source.objects.get(space=actor.space)
    actor.space.sources.update(encrypted_password="")


def test_without_its_key_a_source_can_be_opened_and_says_what_is_missing(
    actor, api, source, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setenv("HEADRACE_ENCRYPTION_KEYS", new_encryption_key())
        assert session_of(actor.user).get(source.get_absolute_url()).status_code == 200
        assert "Restore the key" in api.get(f"sources/{source.pk}/tables/").json()["detail"]
    assert api.get(f"sources/{source.pk}/tables/").status_code == 200


def test_a_run_without_the_key_names_it_and_succeeds_once_it_is_back(
    live, apply_yaml, source, postgres_source, run_job
):
    postgres_source.execute("create table a as select 1 as n")
    apply_yaml(
        """
        headrace: 1
        tables: [{name: stg.a, columns: {n: int}}]
        jobs:
          - name: a
            nodes: [{name: a, type: table_import, source: shop, table: a, target: stg.a}]
        """
    )
    stored = Source.objects.filter(pk=source.pk)
    stored.update(encrypted_password=f"0badc0de{source.encrypted_password[8:]}")
    assert "key 0badc0de, which this installation does not have" in str(run_job("a"))
    stored.update(encrypted_password=source.encrypted_password)
    assert run_job("a")["run"]["state"] == "succeeded"


def test_a_damaged_secret_is_named(api, source):
    Source.objects.filter(pk=source.pk).update(encrypted_password=source.encrypted_password[:-9])
    assert "secret is damaged" in api.get(f"sources/{source.pk}/tables/").json()["detail"]
