import json

import pytest

from jobs.graphs import Graph
from tests.permissions.support import lacks
from tests.scheduling.planner import Planned
from tests.support.grants import done, give, switch
from tests.workflows.support import Flow, change_job, put_online, refusal


@pytest.fixture
def flow(api):
    return Flow(api, params={"region": "east", "day": "{yyyyMMdd}"})


def test_a_graph_outside_a_flow_is_stored_as_before():
    graph = Graph(params={"a": "1"})
    assert graph.to_json() == {"format": 1, "nodes": [], "params": [("a", "1")], "retries": 0}
    inside = Graph.from_json(graph.with_params(of_flow={"b": "2", "a": "3"}).to_json())
    assert inside.params == {"a": "3", "b": "2"}
    assert inside.with_params(of_flow={}).digest == graph.digest


def test_the_flows_value_wins_until_the_job_leaves(api, bench, flow):
    job = flow.job("a", "select '#{region}'", queue=bench.queue.name)
    shown = done(change_job(api, job, params={"region": "west"})).json()
    assert (shown["params"], shown["flow_params"]["region"]) == ({"region": "west"}, "east")

    def values(**body):
        return done(api.post(f"jobs/{job}/runs/", {"business_date": "2026-03-01", **body})).json()[
            "params"
        ]

    assert values() == {"region": "east", "day": "20260301"}
    assert values(params={"day": "other"})["day"] == "other"
    done(flow.post("remove-jobs", jobs=[job]))
    assert values() == {"region": "west"}


def test_scheduled_runs_follow_a_change_once_it_is_submitted(api, bench, flow):
    job = Planned(bench, "0 2 * * *")
    done(flow.post("add-jobs", jobs=[job.id]))
    job.do("online")
    done(flow.change(params={"region": "north"}))
    assert flow.blocks("submitted") == {"job": False}
    job.tick("01 02:00")
    done(flow.post("submit"))
    job.tick("02 02:00")
    first, second = (run.params for run in job.runs)
    assert (first, second) == ({"region": "east", "day": "20900228"}, {"region": "north"})
    assert "+  region: north" in api.get(f"{job.path}revisions/2/").json()["diff"]
    restored = api.post(f"{job.path}revisions/1/restore/", {"version": job.read()["version"]})
    assert done(restored).json()["flow_params"] == {"region": "north"}


@pytest.mark.slow
def test_a_worker_gets_the_flows_value_in_a_run_and_a_trial(flow, run_job, try_node):
    flow.job("a", "select 1 / ('#{region}' = 'east')::integer")
    assert run_job("a")["run"]["state"] == try_node("a", "a")["run"]["state"] == "succeeded"


@pytest.mark.parametrize(
    ("kind", "script"),
    [("sql", "select '#{region}'"), ("shell", "echo $region"), ("python", 'os.environ["region"]')],
)
def test_a_parameter_in_use_cannot_be_taken_away(flow, kind, script):
    flow.job("free", "select 'region', '$regional'")
    job = done(flow.post("jobs", name="user", type=kind, config={"script": script})).json()["id"]
    before = flow.canvas()
    for reply in (flow.change(params={}), flow.post("remove-jobs", jobs=[job])):
        assert "Job user: Node user uses the flow's parameter region" in refusal(reply)
    assert flow.canvas() == before
    done(flow.change(params={"region": "east"}))


def test_bad_parameters_are_refused_at_their_place(api, flow):
    job = flow.job("a")
    bad = {"day": "[YYYYMMDD]"}
    for reply in (flow.change(params=bad), change_job(api, job, params=bad)):
        assert reply.json()["problems"][0]["place"] == "params.day"
    many = {f"p{n}": "" for n in range(199)}
    assert "at most 200 parameters" in refusal(change_job(api, job, params=many))


def test_a_parameter_lends_nobody_the_rights_of_a_jobs_user(api, api_as, apply_yaml, member):
    tables = ", ".join(f"{{name: stg.{name}, columns: {{id: integer}}}}" for name in ("a", "b"))
    apply_yaml(f"{{headrace: 1, tables: [{tables}]}}")
    flow = Flow(api, params={"which": "a"})
    job = flow.job("copy", "select * from stg.#{which}")
    switch(api)
    developer = member("developer")
    flow.api = theirs = api_as(developer)
    trap = Flow(theirs, "trap", params={"which": "b"})
    attempts = (
        lambda: flow.change(params={"which": "b"}),
        lambda: trap.post("add-jobs", jobs=[job]),
    )
    for attempt in (*attempts, lambda: flow.post("submit"), lambda: theirs.delete(flow.path)):
        assert lacks(attempt(), developer, "operate job copy")
    give(api, developer, "job", "copy")
    for attempt in attempts:
        assert lacks(attempt(), developer, "read table stg.b")
    assert flow.read()["params"] == {"which": "a"}


def test_an_online_file_sync_follows_its_flows_parameters(api, apply_yaml, ftp_server, flow, actor):
    apply_yaml(f"""
        headrace: 1
        sources: [{{name: ftp, url: "{ftp_server.url}"}}]
        folders: [inbox]
        jobs:
          - name: fetch
            nodes: [{{name: n, type: file_sync, source: ftp, path: /, folder: inbox}}]
    """)
    job = actor.space.jobs.get()
    put_online(api, job.pk)
    done(flow.post("add-jobs", jobs=[job.pk]))
    done(flow.change(params={"region": "west"}))
    done(flow.post("submit"))
    assert job.revisions.first().graph.params == {"region": "west"}
    assert "only while it is offline" in refusal(change_job(api, job.pk, params={"own": "1"}))
    done(api.post(f"jobs/{job.pk}/offline/"))


def test_a_document_that_swaps_too_many_parameters_is_refused(api):
    old, new = ({f"{letter}{n}": "" for n in range(150)} for letter in "ab")
    flow = Flow(api, params=old)
    document = json.dumps({"headrace": 1, "flows": [{"name": "chain", "params": new}]})
    assert "200" in refusal(api.post("apply/", {"document": document}))
    assert flow.read()["params"] == old
