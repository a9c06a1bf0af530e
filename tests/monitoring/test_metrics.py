import pytest
from django.test import Client
from prometheus_client.parser import text_string_to_metric_families

from headrace.spaces import tokens
from jobs.models import Kind, State
from tests.support.runs import ended_ago, recorded_run

TOKEN = "made-up-for-this-test"


@pytest.fixture
def scraper_token(monkeypatch):
    monkeypatch.setattr("django.conf.settings.METRICS_TOKEN", TOKEN)


def get(token, path="/metrics"):
    headers = {"Authorization": f"Bearer {token}"} if token is not None else {}
    return Client().get(path, headers=headers | {"Accept": "text/plain;version=0.0.4"})


def test_prometheus_reads_figures_of_each_space_and_queue(job, scraper_token):
    recorded_run(job, state=State.FAILED)
    recorded_run(job, state=State.FAILED, **ended_ago(hours=2))
    recorded_run(job, kind=Kind.TRIAL)

    samples = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(get(TOKEN).text)
        for sample in family.samples
    }

    key = job.space.key
    assert samples["headrace_runs_last_hour", key, "failed"] == 1
    assert samples["headrace_runs_last_hour", key, "succeeded"] == 0
    assert samples["headrace_jobs", key, "offline"] == 1
    assert samples["headrace_queue_slots", "default"] == job.queue.slots
    assert {("headrace_scheduler_up",), ("headrace_pool_busy", "runs")} <= samples.keys()


def test_the_scrapers_token_opens_only_the_metrics(stores, scraper_token):
    assert [get(token).status_code for token in (TOKEN, TOKEN[:-1], None)] == [200, 401, 401]
    reply = Client().get("/api/v1/me/", headers={"Authorization": f"Bearer {TOKEN}"})
    assert reply.status_code == 401


def test_otherwise_they_take_a_superusers_token_for_the_whole_account(actor, api):
    assert [get(token).status_code for token in (None, "", api.token)] == [401, 401, 403]
    actor.user.is_superuser = True
    actor.user.save()
    assert get(api.token).status_code == 200
    limited, secret = tokens.issue(actor.user, "one space")
    limited.space = actor.space
    limited.save()
    assert get(secret).status_code == 403
