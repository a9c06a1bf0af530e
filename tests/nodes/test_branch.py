import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from jobs.engine import rules
from jobs.graphs import Graph, Node
from jobs.states import ACTIVE, State
from tests.support.grants import done

JOB = """
headrace: 1
jobs:
  - name: fork
    merge: MERGE
    params: {way: a}
    nodes:
      - {name: gate, type: branch, conditions: {a: "#{way} == 'a'", b: "#{way} == 'b'"}}
      - {name: a, type: sql, after: gate, script: select 1}
      - {name: b, type: sql, after: gate, script: select 1}
      - {name: join, type: sql, after: [a, b], script: select 1}
      - {name: last, type: sql, after: join, script: select 1}
"""


def states(watched):
    return {name: node["state"] for name, node in watched["run"]["nodes"].items()}


def conditions_in(job, name="gate"):
    return next(node for node in job["nodes"] if node["name"] == name)["config"]["conditions"]


@pytest.mark.parametrize(("merge", "joined"), [("any", "succeeded"), ("all", "branch_skipped")])
def test_a_join_after_a_branch_follows_the_merge_switch(api, apply_yaml, run_job, merge, joined):
    apply_yaml(JOB.replace("MERGE", merge))
    watched = run_job("fork")
    assert watched["run"]["state"] == "succeeded"
    ways = {"gate": "succeeded", "a": "succeeded", "b": "branch_skipped"}
    assert states(watched) == ways | {"join": joined, "last": joined}
    assert yaml.safe_load(api.get("export/").content)["jobs"][0].get("merge", "any") == merge


def test_a_condition_that_cannot_be_evaluated_fails_the_job(apply_yaml, run_job):
    apply_yaml(JOB.replace("MERGE", "any").replace("== 'b'", "> 5"))
    run = run_job("fork")["run"]
    assert (run["state"], run["nodes"]["a"]["state"]) == ("failed", "upstream_failed")
    assert "condition for b cannot be evaluated. “a” is not a number" in run["error"]


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ("b: \"#{way} = 'b'\"", "Write ==, not =."),
        ("b: \"#{road} == 'b'\"", "This job has no parameter road."),
        ("join: true", "No node join directly follows this one."),
    ],
)
def test_a_wrong_condition_is_refused_on_save(api, wrong, cause):
    document = JOB.replace("MERGE", "any").replace("b: \"#{way} == 'b'\"", wrong)
    (problem,) = api.post("apply/", {"document": document}).json()["problems"]
    assert (problem["line"], problem["message"]) == (8, cause)


def test_conditions_follow_renamed_disconnected_and_copied_nodes(api, apply_yaml, job_named):
    apply_yaml(JOB.replace("MERGE", "any"))
    job = job_named("fork")
    path, (gate, a, b, *_) = f"jobs/{job['id']}/", job["nodes"]
    a["name"], b["after"] = "first", []
    job = done(api.patch(path, {"version": job["version"], "nodes": job["nodes"]})).json()
    assert conditions_in(job) == {"first": "#{way} == 'a'"}
    copy = {"version": job["version"], "keys": [gate["key"], a["key"]]}
    job = done(api.post(f"{path}copy-nodes/", copy)).json()
    assert conditions_in(job, "gate_1") == {"first_1": "#{way} == 'a'"}


@st.composite
def branching(draw):
    nodes = []
    for number in range(draw(st.integers(1, 12))):
        after = tuple(node.key for node in nodes if draw(st.integers(0, 2)) == 0)
        nodes.append(Node(str(number), "", "", after=after, skip=draw(st.integers(0, 5)) == 0))
    edges = [(key, node.key) for node in nodes for key in node.after]
    false = {edge for edge in edges if not nodes[int(edge[0])].skip and draw(st.booleans())}
    return Graph(tuple(nodes), merge=draw(st.sampled_from(["any", "all"]))), false


@given(branching(), st.randoms(use_true_random=False))
def test_in_any_order_of_finishing_exactly_the_nodes_on_live_paths_run(example, random):
    graph, false = example
    alive = {}
    for node in graph.nodes:
        edges = [alive[key] and (key, node.key) not in false for key in node.after]
        alive[node.key] = not edges or {"any": any, "all": all}[graph.merge](edges)

    states, executed = dict.fromkeys(graph.by_key, State.WAITING), []
    while True:
        states |= rules.released(graph, states, {edge for edge in false if edge[0] in executed})
        active = [key for key, state in states.items() if state in ACTIVE]
        if not active:
            break
        executed.append(random.choice(active))
        states[executed[-1]] = State.SUCCEEDED

    assert sorted(executed) == sorted(n.key for n in graph.nodes if alive[n.key] and not n.skip)
    assert {key: state != State.BRANCH_SKIPPED for key, state in states.items()} == alive
    assert rules.outcome(states, None) == State.SUCCEEDED
