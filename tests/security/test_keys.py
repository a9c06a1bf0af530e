"""Rotating keys. It touches every secret, so each test has a transaction or a home of its own."""

import io
import os

import psycopg
import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import transaction
from django.test import override_settings

from headrace.core.errors import HeadraceError
from headrace.local.configuration import encryption_keys
from headrace.local.home import id_of_key
from headrace.sources.models import Source
from headrace.spaces import rotation, secrets
from headrace.warehouse import roles

IMPORT = """
headrace: 1
sources: [{name: shop, url: "%s", password_env: SHOP_PASSWORD}]
tables: [{name: stg.orders, columns: {id: integer}}]
jobs:
  - name: pull
    nodes: [{name: pull, type: table_import, source: shop, table: orders, target: stg.orders}]
"""


def keys(action):
    call_command("keys", action, stdout=(output := io.StringIO()))
    return output.getvalue()


@pytest.fixture
def stored(stores, actor, apply_yaml, new_channel, monkeypatch):
    """Gives a function that decrypts the secrets of two sources and a channel, the only ones."""
    apply_yaml(
        """
        headrace: 1
        sources:
          - {name: one, url: "mysql://reader@127.0.0.1:1/shop", password_env: ONE}
          - {name: two, url: "mysql://reader@127.0.0.1:1/shop", password_env: TWO}
        """,
        ONE="first",
        TWO="第二",
    )
    channel = new_channel("webhook")
    original = encryption_keys()
    monkeypatch.delenv("HEADRACE_ENCRYPTION_KEYS")

    def read():
        channel.refresh_from_db()
        sources = Source.objects.filter(space=actor.space).order_by("name")
        ciphertexts = [one.encrypted_password for one in sources]
        return [secrets.decrypt(one) for one in [*ciphertexts, *channel.encrypted_secrets.values()]]

    with transaction.atomic():
        for model, field in secrets.fields:
            others = model.objects.all()
            if hasattr(model, "space"):
                others = others.exclude(space=actor.space)
            others.update(**{field: model._meta.get_field(field).get_default()})
        yield read
        transaction.set_rollback(True)
    stores.home.secrets.update(encryption_keys=original)


def test_every_encrypted_field_is_covered_by_rotation():
    found = {
        (model, field.name)
        for model in apps.get_models()
        for field in model._meta.fields
        if field.name.startswith("encrypted_")
    }
    assert found == set(secrets.fields)


def test_an_interrupted_rotation_loses_nothing_and_can_be_finished(stored, monkeypatch):
    before = stored()
    old = id_of_key(encryption_keys()[0])
    encrypt, allowed = secrets.encrypt, [True]

    def encrypt_once(secret):
        if not allowed:
            raise KeyboardInterrupt
        allowed.pop()
        return encrypt(secret)

    with monkeypatch.context() as patch:
        patch.setattr(secrets, "encrypt", encrypt_once)
        with pytest.raises(KeyboardInterrupt):
            keys("rotate")
    new = id_of_key(encryption_keys()[0])
    assert rotation.usage() == {new: 1, old: len(before) - 1}
    assert rotation.retire_keys() == []
    assert stored() == before

    assert keys("retire").splitlines() == [
        f"Key {old} has been forgotten.",
        f"Key {new} is in use. Secrets: {len(before)}",
    ]
    assert len(encryption_keys()) == 1
    assert stored() == before


def test_a_secret_without_its_key_is_named_and_holds_up_no_other(stored, actor):
    count = len(stored())
    Source.objects.filter(space=actor.space, name="one").update(encrypted_password="0badc0de:x")
    with pytest.raises(HeadraceError, match=f"source {actor.space.key}/one"):
        keys("rotate")
    assert rotation.usage() == {id_of_key(encryption_keys()[0]): count - 1, "0badc0de": 1}
    assert "Key 0badc0de is missing. Secrets: 1" in keys("list")


def test_keys_from_the_environment_are_rotated_by_changing_it(stored):
    before, new = stored(), keys("generate").strip()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HEADRACE_ENCRYPTION_KEYS", f"{new} {encryption_keys()[0]}")
        for action in "rotate", "retire", "rotate-signing":
            with pytest.raises(HeadraceError, match="from HEADRACE_"):
                keys(action)
        keys("reencrypt")
        os.environ["HEADRACE_ENCRYPTION_KEYS"] = new
        assert stored() == before


@pytest.mark.slow
def test_a_running_installation_follows_a_rotation_and_a_restart_changes_the_signing_key(
    own_home, postgres_source
):
    postgres_source.execute("create table orders (id integer)")
    own_home.start()
    document = IMPORT % postgres_source.url
    own_home.command("apply", "-", stdin=document, SHOP_PASSWORD=postgres_source.password)
    before = own_home.home.secrets.read()

    def log_in_with(secret_key):
        url = own_home.home.running.read()["warehouse_url"]
        with psycopg.connect(url) as owner:
            (login,) = owner.execute(
                "select rolname from pg_roles where rolname ~ '_ro$'"
            ).fetchone()
        with override_settings(SECRET_KEY=secret_key):
            psycopg.connect(url, user=login, password=roles.password_of(login)).close()

    def shop_is_readable():
        source = own_home.client().get("sources/")["results"][0]
        return bool(own_home.client().get(f"sources/{source['id']}/tables/"))

    for action in "rotate", "retire", "rotate-signing":
        own_home.command("manage", "keys", action)
    assert not set(own_home.home.secrets.read()["encryption_keys"]) & {*before["encryption_keys"]}
    assert shop_is_readable()
    own_home.command("run", "pull")  # a worker needs the source's password
    log_in_with(before["secret_key"])

    own_home.stop()
    own_home.start()
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        log_in_with(before["secret_key"])
    log_in_with(own_home.home.secrets.read()["secret_key"])
    assert shop_is_readable()
