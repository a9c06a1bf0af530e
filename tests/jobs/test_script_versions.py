from uuid import uuid4

import pytest

from jobs.models import ScriptVersion
from tests.support.grants import done


@pytest.fixture
def job(bench):
    return bench.job(first={}, second={"script": "select 2"})


def path(job):
    return f"jobs/{job['id']}/script-versions/"


def listed(api, job, index=0):
    return done(api.get(f"{path(job)}?node={job['nodes'][index]['key']}")).json()


def keep(api, job, **body):
    return api.post(path(job), {"node": job["nodes"][0]["key"], **body})


def test_a_version_keeps_the_exact_text_and_leaves_the_draft_alone(api, job, job_named):
    text = "-- 未完成\r\nselect '\\ \t\n\n"
    done(keep(api, job, description="As drafted"))
    done(keep(api, job, script=text))

    versions = listed(api, job)
    assert [(one["number"], one["description"]) for one in versions] == [(2, ""), (1, "As drafted")]
    scripts = [api.get(f"{path(job)}{one['id']}/").json()["script"] for one in versions]
    assert scripts == [text, "select 1"]
    assert listed(api, job, 1) == []
    assert job_named("job")["version"] == job["version"]


def test_the_latest_hundred_are_listed_and_deleting_one_shows_an_older(api, actor, job):
    node = {"job_id": job["id"], "node_key": job["nodes"][0]["key"], "author": actor.user}
    ScriptVersion.objects.bulk_create(ScriptVersion(number=n, **node) for n in range(1, 101))
    newest = done(keep(api, job)).json()
    assert [one["number"] for one in listed(api, job)] == list(range(101, 1, -1))

    done(api.delete(f"{path(job)}{newest['id']}/"))
    assert [one["number"] for one in listed(api, job)] == list(range(100, 0, -1))


def test_going_online_adds_a_version_only_of_scripts_that_differ_from_their_latest(api, bench, job):
    done(keep(api, job, description="By hand"))
    done(api.put(f"jobs/{job['id']}/schedule/", {"cron": ["0 0 29 2 ?"]}))
    for step in "online", "offline", "online", "offline":
        done(api.post(f"jobs/{job['id']}/{step}/"))
    assert [one["description"] for one in listed(api, job)] == ["By hand"]
    assert [one["description"] for one in listed(api, job, 1)] == ["Generated automatically"]

    done(keep(api, job, script="select 3", description="An idea"))
    done(api.post(f"jobs/{job['id']}/online/"))
    assert [one["automatic"] for one in listed(api, job)] == [True, False, False]


def test_what_has_no_script_gets_no_version(api, job):
    nodes = [{**job["nodes"][0], "config": None}, {"name": "gate", "type": "branch"}]
    job = done(api.patch(f"jobs/{job['id']}/", {"version": job["version"], "nodes": nodes})).json()
    for body, cause in [
        ({}, "The script is empty"),
        ({"script": "a\0"}, "cannot be stored"),
        ({"script": "a" * 1_000_001}, "at most"),
        ({"node": job["nodes"][1]["key"]}, "Node gate has no script"),
        ({"node": str(uuid4())}, "This job has no node"),
    ]:
        reply = keep(api, job, **body)
        assert reply.status_code == 400
        assert cause in reply.json()["problems"][0]["message"]
    assert listed(api, job) == []


def test_versions_come_back_with_their_node_and_go_with_their_job(api, bench, job):
    version = done(keep(api, job)).json()
    address = f"jobs/{job['id']}/"
    emptied = done(api.patch(address, {"version": job["version"], "nodes": []})).json()
    done(api.patch(address, {"version": emptied["version"], "nodes": job["nodes"]}))
    assert [one["id"] for one in listed(api, job)] == [version["id"]]
    assert api.get(f"{path(bench.job('other', only={}))}{version['id']}/").status_code == 404

    done(api.delete(address))
    assert not ScriptVersion.objects.filter(pk=version["id"]).exists()
