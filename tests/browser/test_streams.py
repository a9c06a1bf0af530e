import pytest
from playwright.sync_api import expect

from jobs.models import Status
from tests.browser.develop import card, confirm, drawer, drop_node, open_job, press
from tests.browser.support import pick

pytestmark = pytest.mark.slow

DOCUMENT = """
headrace: 1
sources:
  - {name: bus, url: "%s"}
  - {name: house, url: "%s", password_env: HOUSE}
jobs: [{name: clicks, nodes: []}]
"""


def test_from_drawing_a_stream_to_its_bad_messages(
    request, page, actor, apply_yaml, job_named, kafka, old_clickhouse, new_channel
):
    request.addfinalizer(lambda: actor.space.jobs.update(status=Status.OFFLINE))
    topic = kafka.topic(name="clicks")
    kafka.send(topic, [{"id": 1, "user": {"name": "安"}}, b"<b>oops</b>"])
    apply_yaml(DOCUMENT % (kafka.url, old_clickhouse.url), HOUSE=old_clickhouse.password)
    open_job(page, actor, job_named("clicks"))
    drop_node(page, "Kafka stream", 200, 150)
    card(page, "kafka_stream").dblclick()
    editor = drawer(page)
    pick(editor.get_by_role("combobox", name="Source"), "bus")
    pick(editor.get_by_role("combobox", name="Topic"), "clicks")
    expect(editor.get_by_label("JSON path").nth(1)).to_have_value("$.user.name")
    press(editor, "New dataset")
    confirm(page, "Create")
    press(editor, "Save")
    expect(editor.locator(".drawer-status")).to_have_text("Saved")

    press(page, "Stream status")
    expect(page.locator("#stream-state")).to_have_text("Stopped")
    new_channel("email")
    press(page, "Alerts")
    press(page, "Add rule")
    expect(page.get_by_label("Alert when")).to_be_visible()
    confirm(page, "Cancel")
    confirm(page, "Close")
    press(page, "Go online")
    confirm(page, "Go online")
    expect(page.locator("#stream-state")).to_have_text("Running")
    expect(page.locator(".stream-bad pre")).to_have_text("<b>oops</b>")
    expect(page.locator("#stream-figures strong").nth(2)).to_have_text("1")
    press(page, "Go offline")
    confirm(page, "Go offline")
    expect(page.locator("#stream-state")).to_have_text("Stopped")

    page.goto(actor.space.sources.get(name="bus").get_absolute_url())
    expect(page.get_by_role("tab")).to_have_text(["Latest messages"])
    expect(page.get_by_role("tabpanel")).to_contain_text("<b>oops</b>")
