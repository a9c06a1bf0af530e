"""With the SQL allow-list out of the way, PostgreSQL's own grants still hold."""

from dataclasses import replace

import psycopg
import pytest
from django.conf import settings

from headrace.local.postgres import METADATA
from headrace.warehouse import roles
from headrace.warehouse.owner import ALIAS
from headrace.warehouse.sql import outline, scripts
from jobs.engine import execution
from jobs.models import Attempt
from tests.permissions.support import apply, sql_job
from tests.support.grants import afresh, done, give, switch


@pytest.fixture
def confined(api, api_as, member, outsider, monkeypatch):
    """A developer who may read stg.open alone. All SQL passes, as if it named no table."""
    tables = [{"name": f"stg.{name}", "columns": {"id": "integer"}} for name in ("open", "secret")]
    for client in (api, api_as(outsider)):
        done(apply(client, tables=tables))
    switch(api)
    developer = member("developer")
    give(api, developer, "table", "stg.open")
    harmless = outline.outline(scripts.read_script("select 1", {}, "").statements[0].tokens)

    def unchecked(tokens):
        return replace(harmless, verbs=[tokens[0].text.replace("table", "select")])

    monkeypatch.setattr(scripts, "outline", unchecked)
    return afresh(developer)


def test_queries_and_nodes_are_refused_by_the_database(
    api, api_as, actor, outsider, confined, bench
):
    own, other = (f"{one.space.key}_stg" for one in (actor, outsider))
    theirs = api_as(confined)
    give(api, confined, "queue", bench.queue.name)

    def as_a_node(script):
        done(apply(theirs, jobs=[sql_job("any", script, queue=bench.queue.name)]))
        run = done(theirs.post(f"jobs/{actor.space.jobs.get().pk}/runs/")).json()["id"]
        execution.execute(bench.claim())
        assert Attempt.objects.filter(node__run=run).count() == 1
        return bench.run(run)

    assert theirs.post("query/", {"sql": f"table {own}.open"}).getvalue() == b"id\n"
    assert as_a_node(f"table {own}.open")["state"] == "succeeded"
    for query in [
        f"table {own}.secret",
        f"table {other}.open",
        f"select table_to_xml('{own}.secret', true, true, '')",
        "table headrace.gate",
        "table pg_authid",
        "select pg_read_file('PG_VERSION')",
    ]:
        assert "permission denied" in theirs.post("query/", {"sql": query}).json()["detail"], query
    for script in [
        f"table {own}.secret",
        f"table {other}.open",
        f"delete from {own}.open",
        f"create table {own}.new ()",
        f"set role {roles.readers(actor.space)}",
        f"reset role; table {own}.secret",
    ]:
        assert "permission denied" in as_a_node(script)["error"], script


@pytest.mark.parametrize("writes", [False, True])
def test_a_members_logins_cannot_enter_the_metadata(confined, stores, writes):
    login = roles.login_of(confined, writes=writes)
    as_them = {"user": login, "password": roles.password_of(login)}
    psycopg.connect(stores.url_of(settings.DATABASES[ALIAS]["NAME"]), **as_them).close()
    with pytest.raises(psycopg.OperationalError, match="permission denied for database"):
        psycopg.connect(stores.url_of(METADATA), **as_them)
