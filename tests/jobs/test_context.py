"""Output parameters between nodes, with the test as the worker."""

import json

import pytest
from django.db import transaction

from headrace.core.messages import Message
from headrace.core.specs import Spec
from jobs import node_types
from jobs.context import NodeResult
from jobs.engine import execution
from jobs.graphs import Graph
from jobs.models import Attempt, NodeRun
from jobs.node_types import NodeType, OutputParameter
from tests.permissions.support import apply
from tests.support.grants import done

TOKEN = "it's s3cret/\\"


class GiveConfig(Spec):
    names: list[str]


class Give(NodeType[GiveConfig]):
    name = "give"
    config_class = GiveConfig
    label = summary = Message("SQL")

    def outputs(self, config):
        return [OutputParameter(name, secret=name == "token") for name in config.names]

    def uses(self, config, scope):
        return []

    def check(self, config, scope):
        pass

    def run(self, config, context):
        params = {"token": TOKEN, "header": f"Bearer {TOKEN}", "count": "3"}
        with context.transaction() as session:
            return context.commit(session, NodeResult(params=params))


def give(name, *names, **keys):
    return {"name": name, "type": "give", "names": names, **keys}


def note(name, after, value, **keys):
    script = f"insert into stg.notes values ('{value}')"
    return {"name": name, "type": "sql", "after": after, "script": script, **keys}


@pytest.fixture
def save(api, bench, monkeypatch):
    monkeypatch.setitem(node_types._registered, "give", Give())
    tables = [{"name": "stg.notes", "columns": {"note": "text"}}]

    def save(*nodes, **keys):
        job = {"name": "job", "queue": bench.queue.name, "nodes": nodes, **keys}
        return apply(api, tables=tables, jobs=json.loads(json.dumps([job])))

    return save


@pytest.fixture
def run(api, bench, job_named):
    def run():
        started = bench.start(job_named("job"))
        while attempt := bench.claim():
            execution.execute(attempt)
        return api.get(f"runs/{started}/watch/").json()

    return run


@pytest.fixture
def notes(warehouse_sql):
    return lambda: sorted(note for (note,) in warehouse_sql("select note from {stg}.notes"))


def test_an_output_goes_further_only_through_nodes_that_pass_it(save, run, notes):
    first, last = give("a", "count"), note("c", "b", "c #{count}")
    assert "count" in save(first, note("b", "a", "b #{count}"), last).json()["detail"]
    done(save(first, note("b", "a", "b #{count}", passes=["count"]), last))
    assert run()["nodes"][0]["params"] == {"count": "3"}
    assert notes() == ["b 3", "c 3"]


def test_a_skipped_node_passes_on_but_produces_nothing(save, run, notes):
    passing = give("b", "header", after="a", passes=["count"], skip=True)
    done(save(give("a", "count"), passing, note("c", "b", "#{count}"), note("d", "b", "#{header}")))
    watched = run()
    assert (notes(), watched["run"]["nodes"]["d"]["state"]) == (["3"], "failed")
    assert "header has no value: its node was skipped" in json.dumps(watched["logs"])


def test_a_secret_arrives_whole_and_is_stored_and_shown_nowhere(save, run, notes, warehouse_sql):
    failing = {"name": "c", "type": "sql", "after": "a", "script": "select '#{token}'::int"}
    done(save(give("a", "token", "header"), note("b", "a", "#{header}"), failing))
    watched = run()
    assert notes() == [f"Bearer {TOKEN}"]
    assert watched["nodes"][0]["params"] == {"token": "******", "header": "******"}
    stored = list(NodeRun.objects.filter(run=watched["run"]["id"]).values())
    receipts = warehouse_sql("select gate::text from headrace.gate")
    assert "s3cret" not in f"{watched} {stored} {receipts}"


def test_a_name_has_one_meaning_in_a_job(api, save, job_named):
    assert "both output count" in save(give("a", "count"), give("b", "count")).json()["detail"]
    assert "both a parameter" in save(give("a", "count"), params={"count": "1"}).json()["detail"]
    done(save(give("a", "count")))
    job = job_named("job")
    copy = {"version": job["version"], "keys": [job["nodes"][0]["key"]]}
    done(api.post(f"jobs/{job['id']}/copy-nodes/", copy))
    assert "both output count" in api.post(f"jobs/{job['id']}/runs/", {}).json()["detail"]


def test_removing_an_edge_removes_what_came_over_it(api, save, job_named):
    done(save(give("a", "count"), note("b", "a", "#{count}")))
    job = job_named("job")
    first, second = (node["key"] for node in job["nodes"])
    assert job["inputs"][second] == [{"name": "count", "origin": first, "secret": False}]
    done(save(give("a", "count"), note("b", [], "#{count}")))
    assert job_named("job")["inputs"][second] == []
    assert "Node b" in api.post(f"jobs/{job['id']}/submit/").json()["detail"]


def test_a_trial_gets_given_values_or_those_of_its_users_last_run(
    api, api_as, member, bench, save, run, job_named
):
    looking = {"name": "b", "type": "sql", "after": "a", "script": "select #{count}, '#{token}'"}
    done(save(give("a", "count", "token"), looking))
    job = job_named("job")

    def trial(client, **params):
        body = {"node": job["nodes"][1]["key"], "params": params}
        with transaction.atomic():  # so that no real worker takes it
            started = done(client.post(f"jobs/{job['id']}/trials/", body)).json()["id"]
            Attempt.objects.filter(node__run=started).update(pool=bench.queue.pool)
        execution.execute(bench.claim())
        (node,) = client.get(f"runs/{started}/watch/").json()["nodes"]
        return node["outputs"][0]["grid"]["rows"] if node["outputs"] else node["state"]

    run()
    assert trial(api) == [["3", "******"]]
    other = api_as(member("developer"))
    assert trial(other) == "failed"
    assert trial(other, count="5", token="mine") == [["5", "******"]]


def test_a_graph_stored_before_nodes_passed_parameters_keeps_its_digest():
    node = {"key": "k", "name": "a", "type": "sql", "config": None, "config_version": 1}
    node |= {"after": [], "skip": False, "retries": 0, "x": 0, "y": 0}
    stored = {"format": 1, "nodes": [node], "params": [], "retries": 0}
    assert json.loads(json.dumps(Graph.from_json(stored).to_json())) == stored
