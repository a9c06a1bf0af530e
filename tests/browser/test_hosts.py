"""Hosts and resource files, from their pages to a shell node."""

import pytest
from playwright.sync_api import expect

from tests.browser.develop import card, confirm, drawer, open_job, press
from tests.support.scripts import job_of
from tests.support.sshd import private_text

pytestmark = pytest.mark.slow


def test_a_file_is_uploaded_replaced_downloaded_and_deleted(page, actor):
    def choose_file(name, content):
        file = {"name": name, "mimeType": "text/plain", "buffer": content}
        page.get_by_role("dialog").get_by_label("File", exact=True).set_input_files(file)

    page.goto(f"/s/{actor.space.key}/resource-files/")
    press(page, "Upload the first file")
    choose_file("-helpers.sh", b"echo '<b>one</b>'")
    press(page, "Upload")
    expect(page.locator(".field-problem")).to_contain_text("begin with a dot or a dash")
    page.get_by_role("dialog").get_by_label("Name").fill("helpers.sh")
    press(page, "Upload")
    page.get_by_role("link", name="helpers.sh").click()
    expect(page.locator(".file-text")).to_have_text("echo '<b>one</b>'")

    press(page, "Replace the file")
    choose_file("other.sh", b"echo two")
    press(page, "Upload")
    expect(page.locator(".file-text")).to_have_text("echo two")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.suggested_filename == "helpers.sh"
    assert download.value.path().read_bytes() == b"echo two"
    press(page, "Delete")
    press(page.get_by_role("dialog"), "Delete")
    expect(page.get_by_text("No resource files yet")).to_be_visible()


def test_a_host_is_registered_from_a_shell_node_and_runs_it(
    page, actor, apply_yaml, job_named, sshd
):
    apply_yaml(job_of({"script": 'echo "over ${SSH_CONNECTION%% *}"'}))
    open_job(page, actor, job_named("scripts"))
    card(page, "n0").dblclick()
    press(drawer(page), "New host")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Name", exact=True).fill("etl")
    for label, key in ("Server", "host"), ("Port", "port"), ("User", "user"):
        dialog.get_by_label(label, exact=True).fill(str(sshd.login[key]))
    dialog.get_by_label("Password", exact=True).fill("wrong")
    press(dialog, "Test connection")
    expect(dialog.locator(".field-problem")).to_contain_text("refused the login of etl")
    dialog.get_by_label("Logs in with").select_option("key")
    dialog.get_by_label("Private key", exact=True).fill(private_text())
    press(dialog, "Test connection")
    expect(dialog.get_by_role("status")).to_contain_text("Host key SHA256:")
    confirm(page, "Save")
    expect(drawer(page).get_by_label("Memory limit")).to_be_hidden()
    press(drawer(page), "Run now")
    expect(page.get_by_text("over 127.0.0.1")).to_be_visible()

    page.goto(f"/s/{actor.space.key}/hosts/")
    page.get_by_role("link", name="etl", exact=True).click()
    page.wait_for_load_state()
    press(page, "Edit")
    dialog.get_by_label("Description").fill("Nightly batches")
    press(dialog, "Save")
    expect(page.get_by_text("The host is saved.")).to_be_visible()
    page.wait_for_load_state()
    press(page, "Test connection")
    expect(page.locator("#test-result")).to_contain_text("Connected to OpenSSH")
