"""From the rule's form to a message on a real SMTP server."""

import pytest
from playwright.sync_api import expect

from tests.browser.develop import BROKEN_CHAIN, confirm, open_job, press, run
from tests.support import wait_until

pytestmark = pytest.mark.slow


def test_a_rule_made_in_the_browser_mails_a_failure(
    page, actor, live, apply_yaml, job_named, new_channel, smtp
):
    apply_yaml(BROKEN_CHAIN)
    page.goto("/account/")
    page.get_by_label("E-mail address").fill("li@example.com")
    press(page, "Save address")
    expect(page.get_by_text("Your e-mail address has been saved.")).to_be_visible()

    open_job(page, actor, job_named("chain"))
    toolbar, dialog = page.locator(".job-toolbar"), page.get_by_role("dialog").last
    press(toolbar, "Alerts")
    expect(dialog.get_by_role("link", name="Set up a channel")).to_be_visible()
    confirm(page, "Close")
    new_channel("email", "mail")
    press(toolbar, "Alerts")
    press(dialog, "Add rule")

    preview, subject = dialog.get_by_label("Preview"), dialog.get_by_label("Subject")
    expect(preview).to_contain_text("[Headrace] Job chain failed")
    dialog.get_by_label("Also for runs started by hand").check()
    subject.fill("{{ jbo }}")
    press(dialog, "Save")
    expect(dialog.locator(".field-problem")).to_contain_text("There is no variable jbo.")
    subject.fill("<b>出错</b> ")
    press(dialog, "job")
    expect(preview).to_contain_text("<b>出错</b> chain")
    press(dialog, "Send a test")
    expect(dialog.get_by_text("The test message was sent.")).to_be_visible()
    confirm(page, "Save")
    expect(dialog.get_by_role("listitem")).to_contain_text("A run fails or times out")

    press(dialog, "Add rule")
    dialog.get_by_label("Alert when").select_option("row_count")
    dialog.get_by_label("Its row count").select_option("<")
    dialog.get_by_label("Number of rows").fill("3")
    dialog.get_by_label("Also for runs started by hand").check()
    typed = dialog.get_by_role("combobox", name="E-mail addresses")
    typed.press_sequentially("oncall@example.com")
    typed.press("Enter")
    expect(preview).to_contain_text("Rows written by first: 2.")
    confirm(page, "Save")
    expect(dialog.get_by_role("listitem").last).to_contain_text("Rows written by first < 3")
    confirm(page, "Close")

    run(page)
    wait_until(lambda: len(smtp.mails) >= 4)
    too_few = "[Headrace] Job chain wrote an unexpected number of rows"
    mails = {(one["Subject"], one["X-Envelope-To"]): one for one in smtp.mails}
    assert set(mails) == {
        ("[Test] <b>出错</b> chain", "li@example.com"),
        ("<b>出错</b> chain", "li@example.com"),
        (too_few, "li@example.com"),
        (too_few, "oncall@example.com"),
    }
    text = mails["<b>出错</b> chain", "li@example.com"].get_body(["plain"]).get_content()
    assert "division by zero" in text
    assert f"{live.url}/s/{actor.space.key}/runs/{actor.space.runs.get().pk}/" in text

    press(toolbar, "Alerts")
    expect(dialog.locator(".rule-deliveries > button")).to_have_count(4)
    dialog.get_by_role("switch").first.uncheck()
    expect(dialog.get_by_role("listitem").first).to_contain_text("Off")
    press(dialog.get_by_role("listitem").last, "Delete")
    confirm(page, "Delete")
    expect(dialog.get_by_role("listitem")).to_have_count(1)
