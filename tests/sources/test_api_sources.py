"""API sources through REST and YAML."""

import json

import pytest
import yaml

DOCUMENT = """
headrace: 1
sources:
  - name: rates
    url: %s/rates
    auth: bearer
    password_env: TOKEN
    retries: 0
    records: $.data[*]
    fields:
      currency: {path: $.code, type: text}
      rate: {path: $.quote.mid, type: numeric}
tables: [{name: stg.rates, like: {source: rates, table: rates}}]
"""


@pytest.fixture
def server(serve_api):
    return serve_api(
        lambda it: {"data": [{"code": it.headers["Authorization"], "quote": {"mid": 1.5}}]}
    )


def places(reply):
    assert reply.status_code == 400, reply.content
    return [problem["place"] for problem in reply.json()["problems"]]


def test_a_source_is_applied_browsed_and_exported_without_its_secret(api, apply_yaml, server):
    apply_yaml(DOCUMENT % server.url, TOKEN="hunter2")
    [source] = api.get("sources/").json()["results"]
    assert list(source["api"]["fields"]) == ["currency", "rate"]
    assert "HTTP 200" in api.post(f"sources/{source['id']}/test/").json()["version"]
    rows = api.get(f"sources/{source['id']}/preview/", {"table": "rates"}).json()["rows"]
    assert rows == [["Bearer ***", "1.5"]]

    exported = api.get("export/").content.decode()
    assert "hunter2" not in exported + str(source)
    assert yaml.safe_load(exported)["sources"][0]["retries"] == 0
    assert {change["action"] for change in apply_yaml(exported)} <= {"unchanged"}


def test_a_body_keeps_its_numbers_and_texts_through_yaml(api, apply_yaml, server):
    body = {"rate": 1.5, "text": "1.5", "more": [{"tiny": 1e-7, "whole": 2.0, "v": "1.10"}]}
    settings = {"url": server.url, "method": "POST", "body": body}
    source = api.post("sources/", {"name": "a", "api": settings}).json()
    apply_yaml(api.get("export/").content.decode().replace("'1.10'", "1.10"))
    api.post(f"sources/{source['id']}/test/")
    assert json.loads(server.requests[0].body) == body


def test_a_stored_secret_goes_only_where_it_was_meant_to(api, server):
    settings = {"url": server.url, "auth": "bearer"}
    source = api.post("sources/", {"name": "a", "api": settings, "password": "hunter2"}).json()
    for change in ({"url": server.url + "/echo"}, {"query": {"q": "#{secret}"}}):
        moved = {"api": settings | change}
        assert places(api.patch(f"sources/{source['id']}/", moved)) == ["password"]
        assert places(api.post("sources/sample/", moved | {"source": source["id"]})) == ["password"]
    assert server.requests == []
    assert api.post("sources/sample/", {"api": settings, "source": source["id"]}).json() == {
        "records": "$.data[*]",
        "proposals": [
            {"name": "code", "path": "$.code", "type": "text"},
            {"name": "quote_mid", "path": "$.quote.mid", "type": "numeric"},
        ],
    }


def test_a_login_in_the_url_is_taken_out(api, server):
    url = server.url.replace("//", "//reader:hunter2@")
    source = api.post("sources/", {"name": "a", "url": url}).json()
    assert (source["api"]["url"], source["api"]["auth"]) == (server.url, "basic")
    assert source["has_password"]


def test_bad_settings_are_refused_at_their_place(api, server):
    for settings, place in [
        ({"url": "example"}, "api.url"),
        ({"records": "data["}, "api.records"),
        ({"records": "$.data[?@.a]"}, "api.records"),
        ({"headers": {"Authorization": "Bearer abc"}}, "api.headers"),
        ({"fields": {"a": {"path": "$.a", "type": "money"}}}, "api.fields.a.type"),
        ({"paging": {"type": "cursor"}}, "api.paging.cursor"),
        ({"body": {"a": 1}}, "api.method"),
        ({"body": {"a": [2**53]}}, "api.body"),
        ({"auth": "bearer"}, "password"),
    ]:
        reply = api.post("sources/", {"name": "a", "api": {"url": server.url} | settings})
        assert places(reply) == [place]
