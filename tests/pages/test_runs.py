from datetime import UTC, datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from headrace.core.messages import Message
from headrace.spaces.models import Role
from headrace.spaces.templatetags.ui import state_looks
from jobs.models import Kind, State, Status
from tests.support.runs import JOB, recorded_run


@pytest.fixture
def job(actor, apply_yaml):
    apply_yaml(JOB)
    return actor.space.jobs.get()


@pytest.fixture
def listed(client, actor):
    def runs(**query):
        reply = client.get(f"/s/{actor.space.key}/runs/", query)
        assert reply.status_code == 200
        return list(reply.context_data["object_list"])

    return runs


def test_runs_are_listed_newest_first_without_trials(job, listed, client):
    older, newer, trial = recorded_run(job), recorded_run(job), recorded_run(job, kind=Kind.TRIAL)
    assert listed() == listed(kind="manual") == listed(kind="trial") == [newer, older]
    assert client.get(f"/s/{job.space.key}/runs/{trial.pk}/").status_code == 404


def test_runs_are_filtered_by_job_and_state(job, listed, apply_yaml):
    apply_yaml(JOB.replace("daily_sales", "stock"))
    failed = recorded_run(job, state=State.FAILED)
    succeeded = recorded_run(job)
    other = recorded_run(job.space.jobs.get(name="stock"), state=State.FAILED)
    assert listed(job=job.pk) == [succeeded, failed]
    assert listed(state="failed") == [other, failed]
    assert listed(job=job.pk, state="failed") == [failed]


def test_business_dates_are_those_of_the_spaces_zone(job, listed):
    # Shanghai's 2 March begins at 16:00 UTC on the 1st.
    february = recorded_run(job, plan_time=datetime(2026, 3, 1, 15, 59, tzinfo=UTC))
    march = recorded_run(job, plan_time=datetime(2026, 3, 1, 16, 0, tzinfo=UTC))
    assert listed(first="2026-03-01", last="2026-03-01") == [march]
    assert listed(last="2026-02-28") == [february]


def test_runs_that_never_started_sort_last_either_way(job, listed):
    long, short = recorded_run(job, seconds=90), recorded_run(job, seconds=5)
    never = recorded_run(job, state=State.CANCELLED, started_at=None)
    assert listed(sort="duration") == [short, long, never]
    assert listed(sort="-duration") == [long, short, never]


def test_unusable_values_in_the_address_are_ignored(job, listed):
    run = recorded_run(job)
    names = ["job", "state", "kind", "first", "last", "sort", "page", "search"]
    names += ["ended", "ended_from", "ended_before"]
    for value in ["\0", "-", "9" * 40, "NaN", "run_as__password"]:
        assert listed(**dict.fromkeys(names, value)) == [run]
    assert listed(first="0001-01-01", last="9999-12-31") == [run]
    assert listed(ended_from="0001-01-01T00:00+08:00", ended_before="9999-12-31T23:59-08:00") == [
        run
    ]


@pytest.mark.parametrize("page", ["", "runs/", "overview/"])
@pytest.mark.slow
def test_more_runs_need_no_more_queries(job, client, apply_yaml, page):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            assert client.get(f"/s/{job.space.key}/{page}").status_code == 200
        return len(captured)

    recorded_run(job)
    few = queries()
    for name in ["stock", "returns", "visits"]:
        apply_yaml(JOB.replace("daily_sales", name))
        recorded_run(job.space.jobs.get(name=name), state=State.FAILED)
    assert queries() == few


def test_the_cause_of_a_failure_is_shown_as_text(job, client):
    recorded_run(job, state=State.FAILED, error=Message.verbatim('no "<b>" here').to_json())
    assert ">no &quot;&lt;b&gt;&quot; here<" in client.get(f"/s/{job.space.key}/runs/").text


def test_only_those_who_may_operate_are_offered_to_repeat_a_run(job, member, client_as):
    recorded_run(job, state=State.FAILED)
    for role, offered in [(Role.OPERATOR, True), (Role.VIEWER, False)]:
        page = client_as(member(role).user).get(f"/s/{job.space.key}/runs/").text
        assert ("Resume" in page, "Rerun" in page) == (offered, offered)


def test_first_steps_tick_themselves_off(actor, client, apply_yaml):
    def next_step():
        step = client.get(f"/s/{actor.space.key}/").context_data["next_step"]
        return step and step.title

    assert next_step() == "Add a source"
    apply_yaml("headrace: 1\nsources: [{name: shop, url: 'mysql://reader@127.0.0.1:1/shop'}]")
    assert next_step() == "Make a table"
    apply_yaml("headrace: 1\ntables: [{name: stg.orders, columns: {id: integer}}]")
    assert next_step() == "Draw a job"
    apply_yaml(JOB)
    recorded_run(actor.space.jobs.get(), state=State.FAILED)
    assert next_step() == "Run it"
    recorded_run(actor.space.jobs.get())
    assert next_step() is None


def test_every_state_has_a_look():
    assert set(state_looks()) >= {*State.values, *Status.values, "stopping"}
