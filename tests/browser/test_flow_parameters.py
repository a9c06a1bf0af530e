import pytest
from playwright.sync_api import expect

from tests.browser.develop import confirm, open_job, press

pytestmark = pytest.mark.slow

DOCUMENT = """
headrace: 1
flows: [{name: orders, params: {region: east, bizdate: "{yyyy-MM-dd}"}}]
jobs:
  - name: load
    flow: orders
    params: {region: west, limit: "5"}
    nodes: [{name: a, type: sql, script: "select '#{bizdate}'"}]
"""


def test_a_jobs_editor_says_that_the_flows_value_applies(page, actor, apply_yaml, job_named):
    apply_yaml(DOCUMENT)
    open_job(page, actor, job_named("load"))
    press(page, "Parameters")
    dialog = page.get_by_role("dialog").first
    expect(dialog.locator("output").first).to_have_text("The flow's value applies: east")
    dialog.get_by_label("Business date").fill("2026-03-01")
    expect(dialog.get_by_role("region", name="From its flow")).to_contain_text("2026-03-01")
    page.screenshot(path="/tmp/flows_params.png")
    confirm(page, "Save")
    assert job_named("load")["params"] == {"region": "west", "limit": "5"}
