"""Ways in which a member might borrow the rights of a job's user, or keep a revoked one."""

import pytest

from tests.permissions.support import apply, lacks, sql_job
from tests.support.grants import done, give


@pytest.fixture
def granted_job(api, developer, job_named, bench):
    """Makes a job of the owner's, which the developer may operate. Gives its path."""

    def make(script, **keys):
        done(apply(api, jobs=[sql_job("copy", script, queue=bench.queue.name, **keys)]))
        give(api, developer, "job", "copy")
        return f"jobs/{job_named('copy')['id']}/"

    return make


def own_table(theirs, name):
    done(apply(theirs, tables=[{"name": name, "columns": {"id": "integer"}}]))


def test_a_parameter_cannot_send_a_closed_table_into_ones_own(developer, theirs, granted_job):
    script = "insert into dws.#{target} select * from stg.secret where id > #{least}"
    path = granted_job(script, params={"target": "result", "least": "0"})
    own_table(theirs, "dws.mine")
    reply = theirs.post(f"{path}runs/", {"params": {"target": "mine"}})
    assert lacks(reply, developer, "read table stg.secret")
    done(theirs.post(f"{path}runs/", {"params": {"least": "5"}}))


def test_nor_can_a_date(developer, theirs, granted_job):
    script = "insert into dws.of_#{year} select * from stg.secret"
    path = granted_job(script, params={"year": "[yyyy]"})
    own_table(theirs, "dws.of_1999")
    reply = theirs.post(f"{path}runs/", {"business_date": "1999-06-01"})
    assert lacks(reply, developer, "read table stg.secret")
    done(theirs.post(f"{path}runs/"))


def test_waking_a_skipped_node_counts_as_changing_it(developer, theirs, granted_job):
    node = {"name": "a", "type": "sql", "script": "truncate stg.secret", "skip": True}
    path = granted_job("", nodes=[node])
    job = theirs.get(path).json()
    change = {"version": job["version"], "nodes": [job["nodes"][0] | {"skip": False}]}
    assert lacks(theirs.patch(path, change), developer, "write table stg.secret")


def test_an_old_run_is_not_repeated_with_a_new_users_rights(
    api, actor, developer, theirs, granted_job, bench
):
    path = granted_job("truncate stg.secret")
    give(api, developer, "queue", bench.queue.name)
    run = done(api.post(f"{path}runs/")).json()["id"]
    bench.drain(failing=["a"])
    actor.space.runs.update(run_as=developer.user)  # as if it had failed for want of the right
    granted_job("select 1")
    for step in ("rerun", "resume"):
        reply = theirs.post(f"runs/{run}/{step}/", {"as_it_was": True})
        assert lacks(reply, developer, "write table stg.secret")
    done(theirs.post(f"runs/{run}/rerun/"))


def test_a_grant_to_operate_does_not_give_the_job_away(api, actor, developer, theirs, granted_job):
    path = granted_job("select 1")

    def give_to(client, member):
        version = client.get(path).json()["version"]
        return client.patch(path, {"version": version, "owner": member.user.username})

    refused = give_to(theirs, developer)
    assert (refused.status_code, refused.json()["problems"][0]["place"]) == (403, "owner")
    done(give_to(api, developer))
    done(give_to(theirs, actor))


def test_a_new_group_takes_only_jobs_that_one_may_move(api, developer, theirs, job_named):
    done(apply(api, jobs=[sql_job("closed", "select 1")]))
    reply = theirs.post("groups/", {"name": "mine", "jobs": [job_named("closed")["id"]]})
    assert lacks(reply, developer, "operate job closed")


def test_a_script_with_another_users_login_is_closed_and_so_is_its_file(api, developer, theirs):
    def job(script):
        node = {"name": "a", "type": "shell", "script": script}
        return {"name": "job", "nodes": [node | {"warehouse": True, "resource": "lib.sh"}]}

    done(apply(api, resource_files=[{"name": "lib.sh", "text": "true"}], jobs=[job(". lib.sh")]))
    replacing = {"resource_files": [{"name": "lib.sh", "text": "psql"}]}
    assert lacks(apply(theirs, **replacing), developer, "operate job job")
    give(api, developer, "job", "job")
    for reply in (apply(theirs, **replacing), apply(theirs, jobs=[job("psql")])):
        assert "It logs in to the warehouse as" in reply.json()["detail"]
    done(apply(api, jobs=[{"name": "job", "run_as": developer.user.username}]))
    done(apply(theirs, jobs=[job("psql")], **replacing))
