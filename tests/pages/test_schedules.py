"""The list of schedules, as a page and by REST, and the preview of one."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from jobs.models import Kind, State
from tests.support.runs import recorded_run


@pytest.fixture
def add_jobs(actor, apply_yaml):
    def add(*names, schedule="{every: day, at: '02:00'}"):
        nodes = "[{name: one, type: sql, script: select 1}]"
        entries = [
            f"\n  - {{name: {name}, nodes: {nodes}, schedule: {schedule}}}" for name in names
        ]
        apply_yaml("headrace: 1\njobs:" + "".join(entries))
        return [actor.space.jobs.get(name=name) for name in names]

    return add


@pytest.fixture
def address(actor):
    return f"/s/{actor.space.key}/schedules/"


def test_the_list_gives_each_scheduled_job_its_sentence_next_time_and_last_run(
    api, api_as, outsider, add_jobs
):
    busy, _ = add_jobs("busy", "idle")
    add_jobs("unscheduled", schedule="null")
    api.post(f"jobs/{busy.pk}/online/")
    unfinished = recorded_run(busy, state=State.WAITING, finished_at=None)
    last = recorded_run(busy, state=State.FAILED)
    recorded_run(busy, kind=Kind.TRIAL)

    first, second = api.get("schedules/").json()["results"]
    unfinished.delete()  # it has no nodes, so nothing would ever end it

    assert first["summary"] == "Runs every day at 02:00"
    assert first["next_time"].endswith("T02:00:00+08:00")
    assert (first["last_run"], first["last_run_state"]) == (last.pk, "failed")
    assert (first["status"], first["unfinished_runs"]) == ("online", 1)
    assert (second["name"], second["next_time"], second["last_run"]) == ("idle", None, None)
    assert api_as(outsider).get("schedules/").json()["results"] == []


def test_the_page_and_rest_filter_alike(api, client, address, add_jobs, actor):
    frozen, failed, plain = add_jobs("frozen", "failed", "plain")
    for action in ["online", "freeze"]:
        api.post(f"jobs/{frozen.pk}/{action}/")
    recorded_run(failed, state=State.FAILED)
    for query, names in {
        "status=frozen": ["frozen"],
        "last_run_state=failed": ["failed"],
        "search=AI": ["failed", "plain"],
        f"job={plain.pk},{frozen.pk}": ["frozen", "plain"],
        f"owner={actor.user}&status=offline": ["failed", "plain"],
        "owner=nobody": [],
    }.items():
        assert [one["name"] for one in api.get(f"schedules/?{query}").json()["results"]] == names
        shown = client.get(f"{address}?{query}").context_data["object_list"]
        assert [one.job.name for one in shown] == names

    unusable = "?status=lost&job=1e99,x&search=%00&sort=-next"
    assert api.get(f"schedules/{unusable}").status_code == 400
    assert len(client.get(address + unusable).context_data["rows"]) == 3


def test_more_schedules_take_no_more_queries(api, client, address, add_jobs):
    def queries_with(*names):
        for job in add_jobs(*names):
            recorded_run(job)
        api.get("schedules/")  # a token's first use is recorded
        with CaptureQueriesContext(connection) as queries:
            assert client.get(address).status_code == api.get("schedules/").status_code == 200
        return len(queries)

    assert queries_with("a") == queries_with("b", "c", "d")


def test_an_empty_list_says_what_to_do_and_a_viewer_gets_no_switches(
    client, client_as, member, address, add_jobs
):
    assert "Open a job and press Schedule" in client.get(address).text
    add_jobs("daily")
    assert 'id="select-all"' in client.get(address).text
    table = client_as(member("viewer").user).get(address).text.partition("</table>")[0]
    assert "Runs every day at 02:00" in table
    assert "data-switch" not in table


def test_a_preview_gives_five_times_within_the_valid_days(api):
    schedule = {"every": "month", "days": "last", "at": "23:30", "valid_from": "2996-01-31"}
    preview = api.post("schedules/preview/", schedule).json()
    assert preview["cron"] == ["30 23 L * *"]
    assert len(preview["next_times"]) == 5

    preview = api.post("schedules/preview/", schedule | {"valid_until": "2996-02-29"}).json()
    assert preview["next_times"] == ["2996-01-31T23:30:00+08:00", "2996-02-29T23:30:00+08:00"]
