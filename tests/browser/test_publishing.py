"""From a flow's canvas to production, and back."""

import pytest
from playwright.sync_api import expect

from tests.browser.develop import press
from tests.publishing.support import Side, production, scheduled

pytestmark = pytest.mark.slow


def test_a_flow_is_packed_previewed_published_and_rolled_back(page, actor, outsider):
    dev, prod = Side(actor), production(actor, outsider)
    jobs = [scheduled("load", flow="sales"), scheduled("<b>sum</b>", "load", flow="sales")]
    dev.apply(flows=[{"name": "sales"}], jobs=jobs)
    dev.submit_flows("sales")
    dialog = page.get_by_role("dialog")

    page.goto(f"/s/{dev.space.key}/packages/")
    press(page, "Make the first package")
    dialog.get_by_label("Filter by job").fill("sum")
    expect(dialog.get_by_text("load", exact=True)).to_be_hidden()
    dialog.get_by_label("<b>sum</b>").check()
    press(dialog, "Pack and continue")
    press(page, "Preview changes")
    expect(page.get_by_role("alert")).to_contain_text("Missing upstream dependency: load")
    expect(page.get_by_role("button", name="Publish", exact=True)).to_be_disabled()

    page.goto(dev.flow("sales").get_absolute_url())
    press(page, "Publish")
    expect(dialog.get_by_label("Whole flow")).to_be_checked()
    press(dialog, "Pack and continue")
    page.get_by_label("Put the jobs that have a schedule online").check()
    press(page, "Preview changes")
    expect(page.get_by_text("New: 3, changed: 0")).to_be_visible()
    press(page, "Publish")
    expect(page.get_by_role("heading", name="What the release changed")).to_be_visible()
    assert prod.statuses() == {"load": "online", "<b>sum</b>": "online"}

    press(page, "Roll back")
    expect(dialog).to_contain_text("deleted: 3")
    press(dialog, "Roll back")
    expect(page.get_by_text("Rolled back", exact=True)).to_be_visible()
    assert prod.statuses() == {}
