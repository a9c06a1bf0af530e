from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from headrace.core.messages import Message
from jobs.history import Period
from jobs.models import Heartbeat, Kind, Queue, State, Worker
from tests.support.runs import JOB, ended_ago, recorded_run, unseen


def test_it_counts_what_ended_in_the_period_and_each_bar_leads_to_its_runs(
    job, api, outsider, api_as
):
    for state in [State.SUCCEEDED, State.SUCCEEDED, State.TIMED_OUT, State.FROZEN]:
        recorded_run(job, state=state)
    recorded_run(job, state=State.FAILED, **ended_ago(hours=23))
    recorded_run(job, state=State.FAILED, **ended_ago(hours=25))
    recorded_run(job, state=State.FAILED, **ended_ago(days=31))
    recorded_run(job, kind=Kind.TRIAL)
    api_as(outsider).post("apply/", {"document": JOB})
    recorded_run(outsider.space.jobs.get(), state=State.FAILED)

    day, month = api.get("overview/").json(), api.get("overview/", {"period": "30d"}).json()

    counted = {state: count for state, count in day["states"].items() if count}
    assert counted == {"succeeded": 2, "failed": 1, "timed_out": 1, "frozen": 1}
    assert (month["states"]["failed"], month["step"], len(month["trend"])) == (2, "day", 30)
    assert [one["job_id"] for one in day["slowest"] + day["failing"]] == [job.pk, job.pk]
    for step in day["trend"]:
        listed = api.get("runs/", {"ended_from": step["start"], "ended_before": step["end"]})
        assert listed.json()["count"] == sum(step["states"].values())
    assert api.get("runs/", {"ended": "24h", "state": "failed,timed_out"}).json()["count"] == 2


def test_jobs_are_ranked_by_their_longest_run_and_by_their_failures(new_job, api):
    sales, stock, visits = map(new_job, ["sales", "stock", "visits"])
    longest = recorded_run(stock, seconds=90, state=State.TIMED_OUT)
    recorded_run(stock, seconds=80, state=State.FAILED)
    recorded_run(sales, seconds=80, state=State.FAILED)
    recorded_run(visits, seconds=80.5)
    recorded_run(visits, state=State.CANCELLED, started_at=None)
    recorded_run(visits, state=State.FAILED, **ended_ago(seconds_taken=999, days=2))

    overview = api.get("overview/").json()

    slowest = [(one["job"], one["seconds"]) for one in overview["slowest"]]
    assert slowest == [("stock", 90), ("visits", 80.5), ("sales", 80)]
    assert overview["slowest"][0]["run"] == longest.pk
    failing = [(one["job"], one["failures"]) for one in overview["failing"]]
    assert failing == [("stock", 2), ("sales", 1)]


def test_it_shows_waits_queues_silent_workers_and_a_stopped_scheduler(job, api):
    long_ago = timezone.now() - timedelta(minutes=10)
    reason = Message("Every slot of queue %(queue)s is taken.", queue="night").to_json()
    with unseen():
        queue = Queue.objects.create(name="night", pool="night", slots=1)
        unfinished = {"queue": queue, "finished_at": None}
        recorded_run(job, state=State.RUNNING, **unfinished)
        recorded_run(job, state=State.QUEUED, queued_at=long_ago, waiting_for=reason, **unfinished)
        Worker.objects.create(host="gone", pool="night", processes=2, ready=True, seen_at=long_ago)
        Heartbeat.objects.update_or_create(pk=1, defaults={"at": long_ago})
        overview = api.get("overview/").json()

    (night,) = [one for one in overview["queues"] if one["name"] == "night"]
    assert (night["slots"], night["running"], night["queued"]) == (1, 1, 1)
    assert datetime.fromisoformat(night["waiting_since"]) == long_ago
    assert [run["waiting_for"] for run in overview["waiting"]] == [
        "Every slot of queue night is taken."
    ]
    assert [one["ready"] for one in overview["workers"] if one["host"] == "gone"] == [False]
    assert overview["scheduler"]["alive"] is False


@pytest.mark.parametrize("route", ["overview/", "runs/"])
def test_more_runs_and_jobs_need_no_more_queries(job, new_job, api, route):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            assert api.get(route).status_code == 200
        return len(captured)

    recorded_run(job, state=State.FAILED)
    queries()  # the token's first use is recorded
    few = queries()
    for name in ["stock", "returns", "visits"]:
        recorded_run(new_job(name), state=State.FAILED)
    assert queries() == few


def test_an_unknown_period_is_refused(api):
    reply = api.get("overview/", {"period": "year"})
    assert (reply.status_code, reply.json()["problems"][0]["place"]) == (400, "period")


def test_steps_follow_the_zone_when_its_clocks_change():
    now = datetime(2026, 3, 29, 21, 30, tzinfo=UTC)
    with timezone.override("Europe/Berlin"):
        days = [end - start for start, end in pairwise(Period.WEEK.edges(now))]
        assert days == [timedelta(hours=24)] * 6 + [timedelta(hours=23)]
        assert len(Period.TODAY.edges(now)) == 23 + 1
    with timezone.override("Asia/Kathmandu"):
        first, *hours = Period.DAY.edges(now)
        assert first == now - timedelta(hours=24)
        assert {timezone.localtime(edge).minute for edge in hours} == {0}
        assert hours[-2] <= now < hours[-1]
