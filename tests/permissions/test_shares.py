import pytest
import yaml

from tests.permissions.support import apply, names, sql_job
from tests.support.grants import done, share, switch

PRICES = {"name": "dim.prices", "columns": {"id": "integer"}}


@pytest.fixture
def owner(api_as, outsider):
    """The API of the space that shares."""
    owner = api_as(outsider)
    done(apply(owner, tables=[PRICES, PRICES | {"name": "dim.kept"}]))
    return owner


@pytest.fixture
def shared(owner, outsider, actor, warehouse_sql):
    share(owner, outsider, actor, "dim.prices")
    name = f"{outsider.space.key}_dim.prices"
    warehouse_sql(f"insert into {name} values (1), (2)")
    return name


def withdraw(owner):
    done(owner.delete(f"shares/{owner.get('shares/').json()['results'][0]['id']}/"))


def test_a_sql_node_reads_a_shared_table_until_it_is_withdrawn(api, owner, shared, run_job):
    job = sql_job("copy", f"insert into dim.prices select * from {shared}")
    done(apply(api, tables=[PRICES], jobs=[job]))
    assert run_job("copy")["run"]["nodes"]["a"]["rows"] == 2
    withdraw(owner)
    assert f"No table {shared} is shared" in run_job("copy")["run"]["error"]


def test_every_member_sees_what_is_shared_and_nothing_else(api, api_as, member, shared):
    switch(api)
    viewer = api_as(member("viewer"))
    assert names(viewer, "shared-tables/", search="pri") == [shared]
    assert names(viewer, "tables/") == []
    rows = viewer.post("query/", {"sql": f"select count(*) from {shared}"})
    assert b"".join(rows.streaming_content) == b"count\n2\n"
    for table in ("kept", "nothing"):
        reply = viewer.post("query/", {"sql": f"select * from {shared.replace('prices', table)}"})
        assert "is shared with this space" in reply.json()["detail"]


def test_a_shared_table_is_never_written(api, shared, postgres_source):
    reply = apply(api, jobs=[sql_job("job", f"delete from {shared}")])
    assert "read-only" in reply.json()["detail"]
    node = {"name": "a", "type": "table_import", "source": "s", "table": "t", "target": shared}
    source = {"name": "s", "url": postgres_source.url_with_password}
    reply = apply(api, sources=[source], jobs=[{"name": "job", "nodes": [node]}])
    assert "can only be read in SQL" in reply.json()["detail"]


def test_sharing_tells_nobody_which_spaces_exist(owner, actor):
    for key in (actor.space.key, "nowhere"):
        reply = owner.post("shares/", {"tables": ["dim.prices"], "space": key})
        assert reply.json()["detail"].endswith(f"no other space with the key {key}.")


def test_a_table_cannot_be_broken_under_another_spaces_online_job(
    api, actor, owner, shared, job_named
):
    schedule = {"cron": ["0 1 * * *"]}
    done(apply(api, jobs=[sql_job("private name", f"select * from {shared}", schedule=schedule)]))
    done(api.post(f"jobs/{job_named('private name')['id']}/online/"))
    path = f"tables/{owner.get('tables/', {'name': 'dim.prices'}).json()['results'][0]['id']}/"
    assert owner.delete(path).json()["detail"].endswith(f"first: {actor.space.name}.")
    withdraw(owner)
    done(owner.delete(path))


def test_shares_survive_export_and_apply(api, actor, owner, shared):
    entries = yaml.safe_load(owner.get("export/").content)["shares"]
    assert entries == [{"name": "dim.prices", "spaces": [actor.space.key]}]
    done(apply(owner, shares=[{"name": "dim.prices", "spaces": []}]))
    assert names(api, "shared-tables/") == []
    done(apply(owner, shares=entries))
    done(api.post("query/", {"sql": f"select * from {shared}"}))


def test_a_token_for_one_space_learns_nothing_of_its_users_other_spaces(owner, actor):
    added = {"username": actor.user.username, "role": "administrator", "issue_token": True}
    token = done(owner.post("members/", added)).json()["token"]
    owner.credentials(HTTP_AUTHORIZATION=f"Bearer {token}")
    for key in (actor.space.key, "nowhere"):
        assert owner.post("shares/", {"tables": ["dim.prices"], "space": key}).status_code == 403
