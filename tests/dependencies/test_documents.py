import pytest
import yaml

from tests.support.spaces import SpaceClient

DOCUMENT = """
headrace: 1
flows:
  - {name: Sales, depends_on: [{job: fetch, rule: latest}, {flow: Stock}]}
  - Stock
jobs:
  - {name: report, depends_on: [{flow: Sales, job: total}, report]}
  - {name: total, flow: Sales, depends_on: pull}
  - {name: pull, flow: Sales}
  - {name: fetch}
"""


def declared(api):
    document = yaml.safe_load(api.get("export/").content)
    entries = document["flows"] + document["jobs"]
    return {entry["name"]: entry["depends_on"] for entry in entries if "depends_on" in entry}


def test_entries_may_name_later_ones_and_survive_a_round_trip(api, apply_yaml, outsider):
    assert "depends_on" in apply_yaml(DOCUMENT)[0]["diff"]
    assert declared(api) == {
        "Sales": [{"job": "fetch", "rule": "latest"}, {"flow": "Stock"}],
        "report": [{"job": "report", "rule": "previous_period"}, {"job": "total"}],
        "total": [{"job": "pull"}],
    }
    exported, other = api.get("export/").content.decode(), SpaceClient(outsider)
    assert {change["action"] for change in apply_yaml(exported)} == {"unchanged"}
    assert other.post("apply/", {"document": exported}).status_code == 200
    assert declared(other) == declared(api)


def test_a_list_replaces_the_drafts_and_may_turn_an_edge_round(api, chain, apply_yaml):
    apply_yaml(DOCUMENT)
    chain.apply(
        flows=[{"name": "Sales", "depends_on": ["fetch"]}],
        jobs=[
            {"name": "pull", "depends_on": ["total"]},
            {"name": "total", "depends_on": None},
            {"name": "report", "description": "Its dependencies stay."},
        ],
    )
    found = declared(api)
    assert len(found.pop("report")) == 2
    assert found == {"Sales": [{"job": "fetch"}], "pull": [{"job": "total"}]}


@pytest.mark.parametrize(
    ("listed", "expected"),
    [
        ("[{job: nobody}]", "There is no job nobody."),
        ("[{flow: Nothing}]", "There is no flow Nothing."),
        ("[{flow: Stock, job: total}]", "total is not in this flow."),
        ("[fetch, {job: fetch}]", "fetch is listed twice."),
        ("[{rule: latest}]", "Choose a job or a flow to depend on."),
        ("[{jobs: fetch}]", "Did you mean job?"),
        ("[[fetch]]", "Keys with values are expected here."),
        ("[total]", "pull → total → pull"),
    ],
)
def test_a_wrong_entry_is_refused_at_its_line(api, actor, listed, expected):
    document = DOCUMENT.replace("pull, flow: Sales", f"pull, flow: Sales, depends_on: {listed}")
    detail = api.post("apply/", {"document": document}).json()["detail"]
    assert "Line 9" in detail
    assert expected in detail
    assert not actor.space.jobs.exists()
