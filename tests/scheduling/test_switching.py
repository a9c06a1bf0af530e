import pytest
import yaml

from tests.scheduling.planner import Planned

DAILY = "30 1 * * ?"
LOADER = """
headrace: 1
tables: [{name: dws.sales, columns: {day: date, total: integer}, primary_key: [day]}]
jobs:
  - name: load
    schedule: {cron: ["30 1 * * ?"]}
    nodes: [{name: a, type: sql, script: delete from dws.sales}]
"""


def refusal(reply):
    return reply.status_code, reply.json()["detail"]


def test_going_online_needs_a_schedule_and_then_submits_nothing(bench, api):
    path = f"jobs/{bench.job(a={})['id']}/"
    assert refusal(api.post(f"{path}online/")) == (400, "job has no schedule. Give it one first.")
    assert api.get(f"{path}revisions/").json()["count"] == 0


def test_a_schedule_whose_last_day_is_past_cannot_go_online(bench, api):
    job = Planned(bench, DAILY, valid_from=None, valid_until="2020-01-01")
    assert "no time left" in api.post(f"{job.path}online/").json()["detail"]


def test_going_online_twice_makes_one_revision(bench, api):
    job = Planned(bench, DAILY).do("online").do("online")
    assert api.get(f"{job.path}revisions/").json()["count"] == 1


def test_an_online_job_keeps_its_schedule_and_cannot_be_deleted(bench, api):
    job = Planned(bench, DAILY).do("online")
    assert api.delete(f"{job.path}schedule/").status_code == 409
    assert api.delete(job.path).status_code == 409
    assert api.delete(job.do("offline").path).status_code == 204


@pytest.mark.parametrize(("stop", "state"), [(False, "queued"), (True, "cancelled")])
def test_going_offline_stops_runs_only_when_asked(bench, stop, state):
    job = Planned(bench, DAILY).do("online").tick("02 02:00").do("offline", stop_runs=stop)
    assert job.runs[1].state == state


def test_an_operator_switches_what_is_submitted_and_a_viewer_nothing(bench, api_as, member):
    job = Planned(bench, DAILY)
    operator, viewer = api_as(member("operator")), api_as(member("viewer"))
    assert "must submit first" in operator.post(f"{job.path}online/").json()["detail"]
    assert operator.put(f"{job.path}schedule/", {"cron": [DAILY]}).status_code == 403
    bench.api.post(f"{job.path}submit/")
    for action in ("online", "freeze", "unfreeze", "offline"):
        assert viewer.post(f"{job.path}{action}/").status_code == 403
        assert operator.post(f"{job.path}{action}/").status_code == 200


def test_schedule_and_policy_survive_export_and_apply(api, apply_yaml):
    entry = {
        "name": "weekly",
        "priority": "low",
        "timeout_minutes": 90,
        "max_wait_minutes": 15,
        "schedule": {
            "every": "week",
            "weekdays": ["mon", "fri"],
            "at": ["01:30", "13:00"],
            "valid_until": "2090-01-01",
            "overlap": "ignore",
            "catch_up": "latest",
        },
        "nodes": [],
    }
    apply_yaml(yaml.safe_dump({"headrace": 1, "jobs": [entry]}))
    exported = api.get("export/").content.decode()
    assert yaml.load(exported, yaml.BaseLoader)["jobs"][0]["schedule"] == entry["schedule"]
    assert {change["action"] for change in apply_yaml(exported)} == {"unchanged"}
    apply_yaml("headrace: 1\njobs: [{name: weekly, tags: [kept]}]")
    assert "schedule" in api.get("export/").content.decode()
    apply_yaml("headrace: 1\njobs: [{name: weekly, schedule: null}]")
    assert "schedule" not in api.get("export/").content.decode()


def test_a_bad_cron_line_in_a_document_is_refused_at_its_place(api):
    reply = api.post("apply/", {"document": LOADER.replace("30 1 * * ?", "0 30 1 * * ?")})
    (problem,) = reply.json()["problems"]
    assert (problem["line"], "seconds" in problem["message"].lower()) == (6, True)
    assert api.get("tables/").json()["count"] == 0


DAY, TOTAL = {"name": "day", "type": "date"}, {"name": "total", "type": "integer"}


@pytest.mark.parametrize(
    "change",
    [
        {"name": "dws.other", "force": True},
        {"drop_columns": ["total"]},
        {"columns": [DAY, TOTAL | {"name": "sum", "was": "total"}]},
        {"columns": [DAY, TOTAL | {"type": "text"}]},
        {"primary_key": []},
    ],
)
def test_a_table_cannot_be_broken_under_an_online_job(api, apply_yaml, job_named, change):
    apply_yaml(LOADER)
    job = f"jobs/{job_named('load')['id']}/"
    table = f"tables/{api.get('tables/').json()['results'][0]['id']}/"
    api.post(f"{job}online/")
    for reply in (api.patch(table, change), api.delete(f"{table}?force=true")):
        assert (reply.status_code, reply.json()["detail"].endswith(": load.")) == (409, True)
    assert api.patch(table, {"comment": "Harmless"}).status_code == 200
    api.post(f"{job}offline/")
    assert api.patch(table, change).status_code == 200


def test_a_column_can_be_added_under_an_online_job(api, apply_yaml, job_named):
    apply_yaml(LOADER)
    api.post(f"jobs/{job_named('load')['id']}/online/")
    changes = apply_yaml(LOADER.replace("total: integer", "total: integer, note: text"))
    assert changes[0]["action"] == "updated"
