import pytest
from playwright.sync_api import expect

from alerts.delivery import Notice, enqueue
from tests.support.receivers import SECRET, TOKEN

pytestmark = pytest.mark.slow


def test_a_channel_is_set_up_tested_and_mended_from_the_delivery_log(
    page, actor, new_channel, chat
):
    page.goto(f"/s/{actor.space.key}/settings/channels/")
    page.get_by_role("button", name="Set up a channel").click()
    page.get_by_role("button", name="DingTalk").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Name", exact=True).fill("on-call")
    dialog.get_by_label("Webhook address").fill("not an address")
    dialog.get_by_role("button", name="Save").click()
    expect(dialog.locator(".field-problem")).to_contain_text("begins with https://")
    dialog.get_by_label("Webhook address").fill(chat.settings("dingtalk")["url"])
    dialog.get_by_label("Signing secret").fill("wrong")
    dialog.get_by_role("button", name="Send a test").click()
    expect(dialog.locator(".test-outcome")).to_contain_text("error 310000: sign not match")
    dialog.get_by_role("button", name="Save").click()
    expect(page.locator("#list")).to_contain_text("on-call")

    enqueue([Notice(actor.space.channels.get(), "a", "<b>daily</b> failed", "No table")])
    page.goto(f"/s/{actor.space.key}/alerts/")
    alert = page.get_by_role("row").filter(has_text="<b>daily</b> failed")
    expect(alert).to_contain_text("Check the signing secret")

    page.get_by_role("link", name="Channels").click()
    page.get_by_role("button", name="Edit").click()
    expect(dialog.get_by_label("Webhook address")).to_have_value("")
    assert TOKEN not in page.content()
    dialog.get_by_label("Signing secret").fill(SECRET)
    dialog.get_by_role("button", name="Save").click()
    expect(dialog).to_have_count(0)

    page.goto(f"/s/{actor.space.key}/alerts/")
    alert.get_by_role("link").click()
    expect(dialog).to_contain_text("sign not match")
    dialog.get_by_role("button", name="Try again now").click()
    expect(alert.locator(".state")).to_have_text("Sent")
    (message,) = chat.messages
    assert message.text.endswith(" failed\nNo table")
