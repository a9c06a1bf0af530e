import pytest

from headrace.spaces import documents

DOCUMENT = """
headrace: 1
flow_folders: [Empty]
flows:
  - {name: orders, folder: Trade/Daily, description: All, params: {z: "1", day: "{yyyyMMdd}"}}
  - spare
jobs:
  - name: load
    flow: {name: orders, position: [5, 7]}
    params: {day: own}
    nodes: [{name: a, type: sql, script: "select '#{z}'"}]
  - {name: report, flow: orders}
"""


@pytest.fixture
def applied(apply_yaml):
    return apply_yaml(DOCUMENT)


def test_an_export_makes_the_same_flows_in_another_space(actor, outsider, apply_yaml, applied):
    exported = documents.export(actor)
    assert "folder: Trade/Daily" in exported
    assert actor.space.flows.get(name="orders").members.get(job__name="load").x == 5
    documents.apply(outsider, exported, {}, dry_run=False)
    assert documents.export(outsider) == exported
    assert {change["action"] for change in apply_yaml(DOCUMENT)} == {"unchanged"}


def test_a_parameter_and_its_users_are_renamed_in_one_document(apply_yaml, job_named, applied):
    flow, _ = apply_yaml("""
        headrace: 1
        flows: [{name: orders, params: {zone: "2"}}]
        jobs: [{name: load, nodes: [{name: a, type: sql, script: "select '#{zone}'"}]}]
    """)
    assert "-  z:" in flow["diff"]
    assert job_named("load")["flow_params"] == job_named("report")["flow_params"] == {"zone": "2"}


@pytest.mark.parametrize(("flow", "params"), [("other", {"y": "2"}), ("null", {})])
def test_a_job_changes_flow_and_script_in_one_entry(apply_yaml, job_named, applied, flow, params):
    script = "select '#{y}'" if params else "select 1"
    apply_yaml(f"""
        headrace: 1
        flows: [{{name: other, params: {{y: "2"}}}}]
        jobs: [{{name: load, flow: {flow}, nodes: [{{name: a, type: sql, script: "{script}"}}]}}]
    """)
    assert job_named("load")["flow_params"] == params


def test_a_mistake_is_refused_at_its_place_and_changes_nothing(api, actor, applied):
    before = documents.export(actor)
    for section, place, words in [
        ("jobs: [{name: load, flow: ordres}]", "jobs.0.flow", "There is no flow ordres"),
        ("jobs: [{name: load, flow: null}]", "jobs.0.flow", "parameter z"),
        ("flows: [new, {name: orders, params: {}}]", "flows.1", "parameter z"),
        ("flows: [{name: orders, schedule: {}}]", "flows.0.schedule", "Unknown key"),
        ("flows: [{name: orders, folder: a//b}]", "flows.0.folder", "empty"),
        ("flows: [[1]]", "flows.0", "Keys with values"),
    ]:
        [problem] = api.post("apply/", {"document": f"headrace: 1\n{section}"}).json()["problems"]
        assert problem["place"] == place
        assert words in problem["message"]
    assert documents.export(actor) == before


def test_jobs_without_a_position_go_below_those_they_wait_for(api, apply_yaml):
    apply_yaml("""
        headrace: 1
        flows: [chain]
        jobs:
          - {name: last, flow: chain, depends_on: [middle, fixed]}
          - {name: middle, flow: chain, depends_on: [first]}
          - {name: beside, flow: chain, depends_on: [first]}
          - {name: first, flow: chain}
          - {name: fixed, flow: {name: chain, position: [70, 500]}}
    """)
    [flow] = api.get("flows/").json()["results"]
    jobs = api.get(f"flows/{flow['id']}/canvas/").json()["jobs"]
    x, y = ({job["name"]: job[axis] for job in jobs} for axis in "xy")
    assert y["first"] < y["middle"] == y["beside"] < y["fixed"] == 500 < y["last"]
    assert abs(x["middle"] - x["beside"]) > 216
