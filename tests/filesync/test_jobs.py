"""File-sync jobs: their list and pages, and that they change only while offline."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.folders import files_in, put_file
from tests.support.grants import done, switch
from tests.support.runs import recorded_run
from tests.support.spaces import session_of

pytestmark = pytest.mark.slow

NODE = "{name: sync, type: file_sync, source: drop, path: /out, folder: inbox}"
OTHER = "{name: other, type: sql, script: select 1}"
LATER = "{every: day, at: ['02:00'], valid_from: 2990-01-01}"
JOBS = f"""
headrace: 1
sources: [{{name: drop, url: "ftp://reader:secret@127.0.0.1:1"}}]
folders: [inbox]
jobs:
  - {{name: orders, group: shop/daily, schedule: {LATER}, nodes: [{NODE}]}}
  - {{name: prices, group: shop, description: From the supplier, nodes: [{NODE}]}}
  - {{name: stock, group: shopping, nodes: [{NODE}]}}
  - {{name: blank, nodes: [{{name: sync, type: file_sync, configured: false}}]}}
  - {{name: mixed, schedule: {LATER}, nodes: [{NODE}, {OTHER}]}}
  - {{name: plain, nodes: [{OTHER}]}}
  - {{name: empty}}
"""
HELD = "can be edited only while it is offline"


@pytest.fixture
def job(apply_yaml, job_named):
    apply_yaml(JOBS)
    return job_named("orders")


def names(api, **query):
    return [one["name"] for one in done(api.get("file-sync-jobs/", query)).json()["results"]]


def page_of(actor, path):
    return session_of(actor.user).get(f"/s/{actor.space.key}/file-sync/{path}")


def with_node(job, **changes):
    return {"version": job["version"], "nodes": [job["nodes"][0] | changes]}


def test_the_list_has_the_jobs_whose_only_node_is_a_file_sync(api, actor, job, bench):
    done(api.patch(f"jobs/{job['id']}/", {"version": job["version"], "queue": bench.queue.name}))
    done(api.post(f"jobs/{job['id']}/online/"))
    run = bench.start(job)
    bench.drain(failing=["sync"])
    groups = dict(actor.space.job_groups.values_list("name", "pk"))

    blank, orders, prices, stock = api.get("file-sync-jobs/").json()["results"]
    assert (blank["config"], blank["next_time"], blank["last_run"]) == (None, None, None)
    assert (orders["last_run"], orders["last_run_state"]) == (run, "failed")
    assert orders["next_time"].startswith("2990-01-01")
    assert (prices["name"], stock["config"]["folder"]) == ("prices", "inbox")
    assert names(api, search="supplier") == ["prices"]
    assert names(api, status="online") == names(api, last_run_state="failed") == ["orders"]
    assert names(api, group=groups["shop"]) == ["orders", "prices"]
    assert names(api, group=groups["daily"]) == ["orders"]
    assert names(api, group="none") == ["blank"]
    assert names(api, group="0") == names(api, group="shop") == []
    tree = api.get("file-sync-jobs/tree/").json()
    assert {one["name"] for one in tree["jobs"]} == {"blank", "orders", "prices", "stock"}
    assert {one["name"] for one in tree["groups"]} == set(groups)


def test_a_longer_list_takes_no_more_queries(api, actor, job, apply_yaml):
    client = session_of(actor.user)

    def queries():
        with CaptureQueriesContext(connection) as captured:
            assert client.get(f"/s/{actor.space.key}/file-sync/").status_code == 200
            done(api.get("file-sync-jobs/"))
            done(api.get("file-sync-jobs/tree/"))
        return len(captured)

    queries()
    few = queries()
    more = ", ".join(f"{{name: j{n}, schedule: {LATER}, nodes: [{NODE}]}}" for n in range(4))
    apply_yaml(f"{{headrace: 1, jobs: [{more}]}}")
    assert queries() == few


@pytest.mark.parametrize("steps", [["online"], ["online", "freeze"]])
def test_no_route_edits_or_deletes_it_until_it_is_offline(api, job, job_named, steps):
    path, config = f"jobs/{job['id']}/", job["nodes"][0]["config"]
    done(api.post(f"{path}submit/"))
    job = done(api.patch(path, with_node(job, config=config | {"concurrency": 2}))).json()
    for step in steps:
        done(api.post(f"{path}{step}/"))
    version, before = {"version": job["version"]}, job_named("orders")
    edit = with_node(job, config=config | {"path": "/other"})

    for reply in (
        api.patch(path, edit),
        api.patch(path, version | {"name": "renamed"}),
        api.patch(path, version | {"params": {"day": "{yyyyMMdd}"}}),
        api.patch(path, version | {"nodes": []}),
        api.post(f"{path}copy-nodes/", version | {"keys": [job["nodes"][0]["key"]]}),
        api.post(f"{path}revisions/1/restore/", version),
        api.post("apply/", {"document": JOBS}),
    ):
        assert reply.status_code == 400
        assert HELD in reply.content.decode()
    deletion = api.delete(path)
    assert deletion.status_code == 409
    assert "Take it offline first" in deletion.content.decode()
    assert job_named("orders") == before

    done(api.post(f"{path}offline/"))
    done(api.patch(path, edit))
    done(api.delete(path))


def test_while_online_it_takes_what_is_no_edit(api, actor, job, apply_yaml):
    path = f"jobs/{job['id']}/"
    done(api.post(f"{path}online/"))
    assert "wait for its schedule" in page_of(actor, f"{job['id']}/").text

    assert {change["action"] for change in apply_yaml(JOBS)} <= {"unchanged"}
    done(api.put(f"{path}schedule/", {"cron": ["0 * * * ?"], "valid_from": "2990-01-01"}))
    done(api.post(f"{path}move/", {"group": None}))
    job = done(api.patch(path, with_node(job, x=500) | {"timeout_minutes": 5})).json()
    assert (job["timeout_minutes"], job["nodes"][0]["x"], job["group"]) == (5, 500, None)


def test_a_larger_online_job_stays_editable_when_its_draft_has_only_the_sync(api, job, job_named):
    mixed = job_named("mixed")
    path = f"jobs/{mixed['id']}/"
    done(api.post(f"{path}online/"))
    shrunk = done(api.patch(path, with_node(mixed))).json()
    done(api.patch(path, {"version": shrunk["version"], "nodes": mixed["nodes"]}))


def test_deleting_it_deletes_no_file(api, actor, job):
    put_file(actor, "inbox/a.csv", "1")
    done(api.delete(f"jobs/{job['id']}/"))
    assert files_in(actor, "inbox") == {"a.csv": b"1"}


def test_its_pages_bear_odd_addresses_and_send_other_jobs_to_the_canvas(actor, job, job_named):
    blank, mixed = job_named("blank")["id"], job_named("mixed")["id"]
    odd = ["?group=%00", "?status=x&sort=-next&page=9", "?sort=last&group=none"]
    odd += [f"{job['id']}/?run={run}" for run in ("x", "9" * 30, "0")]
    for path in (*odd, f"{blank}/", f"{blank}/edit/"):
        assert page_of(actor, path).status_code == 200, path
    for path in (f"{mixed}/", f"{mixed}/edit/"):
        assert page_of(actor, path)["Location"] == f"/s/{actor.space.key}/develop/{mixed}/"


def test_links_lead_to_its_own_page_and_other_jobs_to_the_canvas(api, actor, job, job_named):
    browser, root = session_of(actor.user), f"/s/{actor.space.key}"
    pages = {"orders": "file-sync", "mixed": "develop", "plain": "develop", "empty": "develop"}
    for name, page in pages.items():
        link = actor.space.jobs.get(name=name).get_absolute_url()
        assert link in api.get("search/", {"q": name}).content.decode()
        assert browser.get(link)["Location"] == f"{root}/{page}/{job_named(name)['id']}/"
    run = recorded_run(actor.space.jobs.get(pk=job["id"])).pk
    for page in ("runs/", f"runs/{run}/"):
        assert f'"{root}/jobs/{job["id"]}/"' in browser.get(f"{root}/{page}").content.decode()


def test_pages_offer_only_what_the_member_may_do(api, actor, member, job):
    def offered(who):
        texts = [page_of(who, path).content.decode() for path in ("", f"{job['id']}/")]
        wanted = ("run", "edit", "online", "offline")
        listed, own = ({do for do in wanted if f'id="{do}-{job["id"]}"' in one} for one in texts)
        assert listed == own
        return own

    developer = member("developer")
    assert offered(developer) == {"run", "edit", "online"}
    assert offered(member("operator")) == {"run", "online"}
    assert offered(member("viewer")) == set()
    done(api.post(f"jobs/{job['id']}/online/"))
    assert offered(developer) == {"run", "offline"}
    switch(api)
    assert offered(developer) == set()
