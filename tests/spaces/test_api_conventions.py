import io

import pytest
import requests
from django.core.management import call_command


def test_the_openapi_schema_is_valid_and_complete(stores):
    schema = io.StringIO()
    call_command("spectacular", "--validate", "--fail-on-warn", stdout=schema)
    assert "/api/v1/spaces/{space}/jobs/{id}/runs/" in schema.getvalue()


@pytest.mark.parametrize(
    "body",
    ["{", "[]", "null", '{"name": "a\\u0000"}', '{"name": "\\ud800"}', "[" * 100_000],
    ids=lambda body: body[:20],
)
def test_a_malformed_body_is_a_refusal(api, body):
    reply = api.post("jobs/", body, content_type="application/json")
    assert reply.status_code == 400
    assert reply.json().keys() == {"detail", "problems"}


@pytest.mark.parametrize(
    "query", ["jobs/?name=%00", "runs/?job=x", "runs/?state=x", "runs/?job=1e99"]
)
def test_a_malformed_query_is_no_server_error(api, query):
    reply = api.get(query)
    assert reply.status_code == 400 or reply.json()["count"] == 0


def test_a_body_sent_in_chunks_is_refused_instead_of_taken_as_empty(live, api):
    job = api.post("jobs/", {"name": "daily"}).json()
    reply = requests.post(
        f"{live.url}{api.root}jobs/{job['id']}/runs/",
        data=iter([b'{"business_date": "2026-02-28"}']),
        headers={"Authorization": f"Bearer {api.token}", "Content-Type": "application/json"},
        timeout=60,
    )
    assert (reply.status_code, "Content-Length" in reply.json()["detail"]) == (400, True)


@pytest.mark.parametrize("path", ["jobs", "nothing/", "/api/v2/me/"])
def test_a_change_sent_to_no_route_is_refused_in_json_and_not_redirected(api, path):
    reply = api.post(path, {"name": "daily"})
    assert reply.status_code == 404
    assert "end with a slash" in reply.json()["detail"]


def test_a_read_without_the_last_slash_is_led_to_its_route(api):
    assert api.get("jobs?name=daily").url == f"{api.root}jobs/?name=daily"
