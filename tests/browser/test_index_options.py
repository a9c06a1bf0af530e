"""The export editor's options for a search index. A stand-in plays a cluster without indices."""

import json

import pytest
from playwright.sync_api import expect

from headrace.local.processes import LOOPBACK
from tests.browser.develop import card, drawer, open_job, press, wait_until_saved
from tests.browser.support import pick
from tests.support.apis import Answer

pytestmark = pytest.mark.slow


def test_an_index_gets_its_id_attributes_and_options(page, actor, apply_yaml, job_named, serve_api):
    cluster = serve_api(lambda request: Answer({}, 200 if "_alias" in request.path else 404))
    node = {"name": "push", "type": "table_export", "table": "dws.goods", "source": "search"}
    node |= {"target": "goods", "options": {"batch_size": 500}}
    document = {
        "headrace": 1,
        "sources": [{"name": "search", "url": f"elasticsearch://{LOOPBACK}:{cluster.server_port}"}],
        "tables": [{"name": "dws.goods", "columns": {"id": "integer", "title": "text"}}],
        "jobs": [{"name": "publish", "nodes": [node]}],
    }
    apply_yaml(json.dumps(document))
    open_job(page, actor, job_named("publish"))
    card(page, "push").dblclick()
    options = drawer(page).get_by_role("region", name="Search index")

    options.get_by_label("Field attributes").select_option("title")
    pick(options.get_by_role("combobox", name="Document id"), "id")
    page.keyboard.press("Tab")
    title = options.get_by_role("group", name="title")
    title.get_by_label("Analyzer").fill("english")
    title.get_by_label("Other attributes").fill("{norms")
    options.get_by_role("textbox", name="Alias").fill("catalogue")
    options.get_by_label("Other indices of the alias").select_option("exclusive")
    options.get_by_text("More options").click()
    expect(options.get_by_label("Documents in a request")).to_have_value("500")
    options.get_by_label("Documents in a request").fill("200")
    options.get_by_label("Compress requests").uncheck()
    press(drawer(page), "Save")
    expect(title.get_by_role("alert")).to_contain_text("Give a JSON object")

    title.get_by_label("Other attributes").fill('{"norms": false}')
    with page.expect_response(lambda reply: reply.request.method != "GET" and reply.ok):
        press(drawer(page), "Save")
    wait_until_saved(page)

    assert job_named("publish")["nodes"][0]["config"]["options"] == {
        "attributes": {"title": {"analyzer": "english", "norms": False}},
        "primaryKeyInfo": {"column": ["id"], "fieldDelimiter": ","},
        "alias": "catalogue",
        "aliasMode": "exclusive",
        "batchSize": 200,
        "compression": False,
    }
