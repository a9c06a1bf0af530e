"""Jobs under permissions: their editor, their run-as user, and whoever runs them."""

import secrets

import pytest

from jobs.models import Queue
from tests.permissions.support import apply, lacks, names, sql_job
from tests.support import wait_until
from tests.support.grants import done, give, held, revoke, switch

COPY_OPEN = "insert into dws.result select * from stg.open"
COPY_SECRET = "insert into dws.result select * from stg.secret"


@pytest.fixture
def may_copy(api, developer):
    give(api, developer, "table", "stg.open")
    give(api, developer, "table", "dws.result", right="write")


def test_saving_a_node_checks_the_run_as_user_on_every_table(api, developer):
    job = sql_job("copy", COPY_OPEN, run_as=developer.user.username)
    give(api, developer, "table", "dws.result", "stg.open")
    assert lacks(apply(api, jobs=[job]), developer, "write table dws.result")
    give(api, developer, "table", "dws.result", right="write")
    done(apply(api, jobs=[job]))


def test_changing_the_run_as_user_checks_every_node(api, developer, may_copy):
    done(apply(api, jobs=[sql_job("copy", COPY_SECRET)]))
    reply = apply(api, jobs=[{"name": "copy", "run_as": developer.user.username}])
    assert lacks(reply, developer, "read table stg.secret")


def test_editing_a_job_lends_nobody_the_rights_of_its_user(
    api, developer, theirs, may_copy, job_named
):
    done(apply(api, jobs=[sql_job("copy", COPY_SECRET)]))
    done(api.post(f"jobs/{job_named('copy')['id']}/submit/"))
    by_name = "insert into dws.result select * from stg.#{name}"
    done(apply(api, jobs=[sql_job("copy", by_name, params={"name": "open"})]))
    give(api, developer, "job", "copy")
    job = job_named("copy")
    path, version = f"jobs/{job['id']}/", {"version": job["version"]}
    for reply in [
        apply(theirs, jobs=[sql_job("copy", COPY_SECRET)]),
        theirs.patch(path, {"params": {"name": "secret"}, **version}),
        theirs.post(f"{path}revisions/1/restore/", version),
        theirs.post(f"{path}runs/", {"params": {"name": "secret"}}),
    ]:
        assert lacks(reply, developer, "read table stg.secret")
    emptying = apply(theirs, jobs=[sql_job("copy", "delete from stg.open")])
    assert lacks(emptying, developer, "write table stg.open")
    done(apply(theirs, jobs=[sql_job("copy", COPY_OPEN)]))


def test_a_node_is_copied_and_moved_without_checks_until_it_is_changed(
    api, developer, theirs, job_named
):
    done(apply(api, jobs=[sql_job("copy", COPY_SECRET)]))
    give(api, developer, "job", "copy")
    job = job_named("copy")
    path, keys = f"jobs/{job['id']}/", [job["nodes"][0]["key"]]
    job = done(theirs.post(f"{path}copy-nodes/", {"version": job["version"], "keys": keys})).json()
    job["nodes"][1]["x"] += 50
    job = done(theirs.patch(path, {"version": job["version"], "nodes": job["nodes"]})).json()
    job["nodes"][1]["config"]["script"] += " limit 1"
    reply = theirs.patch(path, {"version": job["version"], "nodes": job["nodes"]})
    assert lacks(reply, developer, "read table stg.secret")


def test_only_its_owner_and_those_granted_may_operate_a_job(api, developer, theirs, bench):
    job = bench.job("nightly", a={})
    run = bench.start(job)
    bench.drain(failing="a")
    path = f"jobs/{job['id']}/"
    done(api.put(f"{path}schedule/", {"cron": ["0 1 * * *"]}))
    actions = ["runs", "submit", "stop", "online", "offline", "freeze", "unfreeze", "move"]
    for reply in [
        theirs.patch(path, {"version": job["version"], "name": "mine"}),
        theirs.put(f"{path}schedule/", {"cron": ["0 2 * * *"]}),
        theirs.delete(f"{path}schedule/"),
        theirs.delete(path),
        *(theirs.post(f"{path}{action}/", {}) for action in actions),
        *(theirs.post(f"runs/{run}/{one}/", {}) for one in ("stop", "rerun", "resume")),
    ]:
        assert lacks(reply, developer, "operate job nightly"), reply.request["PATH_INFO"]
    give(api, developer, "job", "nightly")
    done(theirs.patch(path, {"version": job["version"], "name": "renamed"}))
    done(theirs.post(f"{path}runs/", {}))
    own = done(theirs.post("jobs/", {"name": "own"})).json()
    done(theirs.delete(f"jobs/{own['id']}/"))


def test_a_queue_is_offered_and_accepted_only_with_a_grant(api, developer, theirs):
    queue = Queue.objects.create(name=f"big-{secrets.token_hex(4)}").name
    job = sql_job("job", "select 1", queue=queue)
    assert names(theirs, "queues/") == ["default"]
    assert lacks(apply(theirs, jobs=[job]), developer, f"use queue {queue}")
    give(api, developer, "queue", queue)
    assert names(theirs, "queues/") == [queue, "default"]
    done(apply(theirs, jobs=[job]))
    needless = apply(api, permissions=[{"name": developer.user.username, "queues": ["default"]}])
    assert "default is open to all" in needless.json()["detail"]


def test_a_revoked_right_stops_submitting_and_running(
    api, developer, theirs, may_copy, job_named, run_job
):
    done(apply(theirs, jobs=[sql_job("copy", COPY_OPEN)]))
    assert run_job("copy")["run"]["state"] == "succeeded"
    revoke(api, developer, "stg.open")
    submitting = api.post(f"jobs/{job_named('copy')['id']}/submit/")
    assert lacks(submitting, developer, "read table stg.open")
    error = run_job("copy")["run"]["error"]
    assert error == f"Node a: {developer.user} has no permission to read table stg.open."


def test_a_trial_has_the_rights_of_whoever_tries(api, developer, theirs, may_copy, job_named, live):
    done(apply(api, jobs=[sql_job("copy", COPY_SECRET)]))
    job = job_named("copy")
    trial = done(theirs.post(f"jobs/{job['id']}/trials/", {"node": job["nodes"][0]["key"]})).json()
    error = wait_until(lambda: theirs.get(f"runs/{trial['id']}/").json()["error"])
    assert f"{developer.user} has no permission to read table stg.secret." in error


def test_an_import_needs_its_source_and_its_rejected_rows_need_its_table(
    api, developer, theirs, postgres_source, run_job
):
    postgres_source.execute("create table ids as select 'hush' as id")
    node = {"name": "a", "type": "table_import", "source": "shop", "table": "ids"}
    job = {"name": "pull", "nodes": [node | {"target": "stg.secret", "max_bad_rows": 1}]}
    source = {"name": "shop", "url": postgres_source.url_with_password}
    done(apply(api, sources=[source], jobs=[job]))
    path = f"runs/{run_job('pull')['run']['id']}/rejections/"
    give(api, developer, "source", "shop")
    for reply in (theirs.get(path), theirs.get(f"{path}download/")):
        assert lacks(reply, developer, "read table stg.secret")
    give(api, developer, "table", "stg.secret", right="write")
    assert "hush" in theirs.get(path).content.decode()
    done(apply(api, jobs=[{"name": "pull", "run_as": developer.user.username}]))
    assert run_job("pull")["run"]["state"] == "succeeded"
    revoke(api, developer, "shop")
    assert "no permission to use source shop" in run_job("pull")["run"]["error"]


def test_what_jobs_need_is_listed_and_given_in_one_step(api, developer, theirs):
    switch(api, on=False)
    jobs = [sql_job("copy", COPY_OPEN), sql_job("look", "select * from dws.result")]
    done(apply(theirs, jobs=jobs))
    done(apply(api, jobs=[sql_job("the owner's", COPY_SECRET)]))
    assert api.get("grants/missing/").json()["count"] == 2
    assert api.post("grants/missing/").json() == {"given": 2}
    assert held(api, developer) == {("stg.open", "read"), ("dws.result", "write")}
    assert api.get("grants/missing/").json()["count"] == 0


def test_a_successor_gets_what_the_jobs_need_and_no_more(
    api, actor, member, developer, theirs, may_copy, run_job
):
    give(api, developer, "table", "stg.secret")
    done(apply(theirs, jobs=[sql_job("copy", COPY_OPEN)]))
    successor = member("developer")
    leaving = actor.space.memberships.get(user=developer.user).pk
    done(api.delete(f"members/{leaving}/?successor={successor.user}"))
    assert held(api, successor) == {("stg.open", "read"), ("dws.result", "write")}
    assert held(api, developer) == set()
    assert run_job("copy")["run"]["state"] == "succeeded"


def test_the_alerts_of_a_job_are_changed_only_by_those_who_may_operate_it(
    api, developer, theirs, new_channel, job_named
):
    new_channel("webhook")
    rule = {"when": "failed", "channel": "webhook"}
    job = {"name": "nightly", "alerts": [rule], "schedule": {"cron": ["0 1 * * *"]}}
    done(apply(api, jobs=[job]))
    done(apply(theirs, jobs=[job]))
    adding = theirs.post(f"jobs/{job_named('nightly')['id']}/alerts/", rule)
    for reply in (adding, apply(theirs, jobs=[job | {"alerts": []}])):
        assert lacks(reply, developer, "operate job nightly")
