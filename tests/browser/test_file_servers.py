import pytest
from playwright.sync_api import expect

from tests.support import sshd as ssh

pytestmark = pytest.mark.slow

MOUNT_PICKER = """async (source) => {
  const { remotePathField } = await import("/static/js/sources/remote_picker.js");
  const field = remotePathField({ label: "Remote path", source: () => source });
  document.querySelector("main").prepend(field.element);
}"""


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def test_an_sftp_source_is_added_with_a_key_and_browsed(page, actor, sftp_server):
    sftp_server.put("报表/<b>一月.csv", b"x" * 2048)
    page.goto(f"/s/{actor.space.key}/sources/?new=1")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Name", exact=True).fill("drop")
    dialog.get_by_label("SFTP").check()
    expect(dialog.get_by_label("Port")).to_have_value("22")
    dialog.get_by_label("Host", exact=True).fill("127.0.0.1")
    dialog.get_by_label("Port").fill(str(sftp_server.port))
    dialog.get_by_label("Start directory").fill(sftp_server.path)
    dialog.get_by_label("User").fill(ssh.USER)
    dialog.get_by_label("Logs in with").select_option("key")
    dialog.get_by_label("Private key", exact=True).fill(ssh.private_text())
    press(dialog, "Test connection")
    expect(dialog.get_by_role("status")).to_contain_text("SHA256:")
    press(dialog, "Save")

    press(page, "报表")
    expect(page.get_by_role("row", name="<b>一月.csv")).to_contain_text("2 KB")
    press(page, "Edit")
    dialog.get_by_label("Name", exact=True).fill("bank")
    dialog.get_by_text("More options").click()
    dialog.get_by_label("Encoding of names").select_option("utf-8")
    press(dialog, "Save")
    expect(page.get_by_role("heading", name="bank")).to_be_visible()
    expect(page.locator(".facts")).to_contain_text("Encoding of names")
    expect(page.get_by_role("button", name="报表")).to_be_visible()


def test_a_path_is_picked_with_the_keyboard(page, api, actor, ftp_server):
    for name in "in/a.csv", "in/b.csv", "in/a\\b", "in/2026/c.csv":
        ftp_server.put(name)
    source = api.post("sources/", {"name": "drop", "url": ftp_server.url}).json()
    page.goto(f"/s/{actor.space.key}/sources/")
    page.evaluate(MOUNT_PICKER, source)
    page.get_by_label("Remote path").fill("/none")
    press(page, "Browse…")
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("alert")).to_contain_text("has no /none")
    press(dialog, "Go to the start directory")
    expect(dialog.get_by_role("button", name="in", exact=True)).to_be_focused()
    page.keyboard.press("Enter")
    expect(dialog.get_by_role("button", name="2026")).to_be_focused()
    expect(dialog.get_by_role("row", name="a\\b")).to_contain_text("not safe")
    for key in "ArrowDown", "ArrowDown", "Enter":
        page.keyboard.press(key)
    page.keyboard.press("Enter")
    expect(page.get_by_label("Remote path")).to_have_value("/in/b.csv")
