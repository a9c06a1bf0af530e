"""Queues and workers through the REST API, and where a pinned job is tried."""

from uuid import uuid4

import pytest

from audit.models import Entry
from headrace.spaces.models import User
from jobs.models import Queue, Run, Worker
from tests.support.runs import unseen

QUEUES = "/api/v1/queues/"


@pytest.fixture
def root(api, actor):
    with unseen():
        User.objects.filter(pk=actor.user.pk).update(is_superuser=True)
        yield api


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"name": "default"}, "name"),
        ({"name": " "}, "name"),
        ({"name": "new", "pool": "system"}, "pool"),
        ({"name": "new", "pool": "two words"}, "pool"),
        ({"name": "new", "slots": 0}, "slots"),
        ({"name": "new", "slots": 2**31}, "slots"),
    ],
)
def test_a_bad_queue_is_refused_at_its_field(root, body, field):
    reply = root.post(QUEUES, body)
    assert (reply.status_code, reply.json()["problems"][0]["place"]) == (400, field)


def test_a_queue_is_made_changed_and_deleted_but_the_default_stays(root):
    made = root.post(QUEUES, {"name": "far away", "pool": "far"}).json()
    path, default = f"{QUEUES}{made['id']}/", f"{QUEUES}{Queue.default().pk}/"
    assert root.patch(path, {"slots": 2}).json() == made | {"slots": 2}
    assert {"name": "far away", "slots": 2, "pool": "far"} in root.get(
        "queues/", {"page_size": 1000}
    ).json()["results"]
    assert root.delete(path).status_code == 204
    assert root.patch(default, {"name": "other"}).status_code == 400
    assert root.delete(default).status_code == 409


def test_draining_covers_every_pool_of_one_supervisor(root, actor):
    alike = {"host": "far", "processes": 1, "ready": True}
    supervisor = uuid4()
    first, _ = (Worker.objects.create(supervisor=supervisor, pool=p, **alike) for p in "ab")
    Worker.objects.create(pool="c", **alike)

    assert root.post(f"/api/v1/workers/{first.pk}/drain/").status_code == 204

    shown = [one for one in root.get("overview/").json()["workers"] if one["host"] == "far"]
    assert {one["pool"]: one["ready"] for one in shown} == {"a": False, "b": False, "c": True}
    assert "Drained worker a@far" in map(str, Entry.objects.filter(user=actor.user.username))


def test_a_trial_goes_to_the_queues_machines_or_says_why_not(bench, api):
    job, pool = bench.job(only={}), bench.queue.pool
    node = job["nodes"][0]["key"]

    def tried():
        trial = api.post(f"jobs/{job['id']}/trials/", {"node": node}).json()["id"]
        log = api.get(f"runs/{trial}/logs/download/").getvalue().decode()
        return Run.objects.get(pk=trial).pool, f"none of them has a pool {pool}-trials" in log

    with unseen():
        assert tried() == ("trials", False)
        Worker.objects.create(host="far", pool=pool, processes=1)
        assert tried() == ("trials", True)
        Worker.objects.create(host="far", pool=f"{pool}-trials", processes=1)
        assert tried() == (f"{pool}-trials", False)


def test_a_run_that_was_made_as_its_queue_changed_pools_goes_to_the_new_one(bench):
    job = bench.job(only={})
    bench.start(job)
    second = bench.start(job)
    Run.objects.filter(pk=second).update(pool="given-up")

    assert bench.drain() == ["only", "only"]
    assert bench.run(second)["state"] == "succeeded"
