"""File-sync jobs in their own list, form and page, and the node on the canvas."""

import re
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from tests.browser.develop import card, choose, confirm, drawer, open_job, press, run, run_state
from tests.browser.support import pick
from tests.support.folders import files_in

pytestmark = pytest.mark.slow

# A file that has just changed is read only after a pause.
LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)


@pytest.fixture
def add_jobs(apply_yaml, ftp_server):
    """Registers the server and a folder, and makes a file-sync job for each name."""

    def add(*names):
        node = "{name: sync, type: file_sync, source: drop, path: ., folder: inbox}"
        jobs = ", ".join(f"{{name: {name}, nodes: [{node}]}}" for name in names)
        source = f"{{name: drop, url: '{ftp_server.url}'}}"
        apply_yaml(f"{{headrace: 1, sources: [{source}], folders: [inbox], jobs: [{jobs}]}}")

    return add


def files(page):
    return page.locator(".sync-files tbody tr")


def more(scope, item):
    press(scope, "More")
    scope.page.get_by_role("menuitem", name=item, exact=True).click()


def test_a_job_goes_from_the_form_to_the_outcome_of_each_file(page, actor, ftp_server, add_jobs):
    add_jobs()
    ftp_server.put("A.csv", b"1", LONG_AGO)
    ftp_server.put("<b>notes.txt", b"", LONG_AGO)
    page.goto(f"/s/{actor.space.key}/file-sync/")
    page.get_by_role("link", name="Create the first one").click()

    page.get_by_label("Name", exact=True).fill("orders")
    press(page, "Save")
    expect(page.locator(".sync-editor .field-problem")).to_have_count(3)
    pick(page.get_by_role("combobox", name="File server"), "drop")
    page.get_by_label("Path on the server").fill(ftp_server.path)
    pick(page.get_by_role("combobox", name="Target folder"), "inbox")
    page.get_by_label("Name filter").fill("*.csv")
    press(page, "Save")
    name_filter = page.locator(".field", has=page.get_by_label("Name filter"))
    expect(name_filter.get_by_role("alert")).to_contain_text("is a wildcard")

    page.get_by_label("Name filter").fill(r".*\.csv")
    press(page, "Add a parameter")
    page.locator(".parameter-row").get_by_label("Name").fill("since")
    page.get_by_label("Value or time expression").fill("2001-01-01 00:00:00")
    expect(page.locator(".parameter-value")).to_have_text("2001-01-01 00:00:00")
    press(page.locator(".field", has=page.get_by_label("Modified from")), "Insert a parameter")
    page.get_by_role("menuitem", name="since").click()
    expect(page.get_by_label("Modified from")).to_have_value("#{since}")
    press(page, "Save and run")
    press(page.get_by_role("dialog"), "Run")

    expect(run_state(page)).to_have_text("Succeeded")
    expect(files(page).filter(has_text="A.csv")).to_contain_text("Fetched")
    press(page.get_by_role("group", name="Outcome"), "Filtered out 1")
    expect(files(page)).to_have_text([re.compile("^/<b>notes.txt")])

    ftp_server.put("A.csv", b"22", LONG_AGO)
    press(page, "Run now")
    confirm(page, "Run")
    expect(files(page).get_by_role("link", name="inbox/A(1).csv")).to_be_visible()
    assert files_in(actor, "inbox") == {"A.csv": b"1", "A(1).csv": b"22"}
    page.locator("[data-run] a").nth(1).click()
    expect(files(page).get_by_role("link", name="inbox/A.csv")).to_be_visible()


def test_the_form_makes_its_source_and_folder_and_a_failed_file_says_why(page, actor, ftp_server):
    ftp_server.put("out/good.csv", b"1", LONG_AGO)
    ftp_server.put("out/cut.csv", bytes(300_000), LONG_AGO)
    ftp_server.cut["out/cut.csv"] = 100_000
    page.goto(f"/s/{actor.space.key}/file-sync/new/")
    page.get_by_label("Name", exact=True).fill("orders")
    press(page, "Browse…")
    expect(page.get_by_role("alert")).to_have_text("Choose a source first.")

    dialog = page.get_by_role("dialog")
    press(page, "New source")
    login = {"Name": "drop", "Host": "127.0.0.1", "Port": ftp_server.port, "User": ftp_server.user}
    for label, value in (login | {"Password": ftp_server.password}).items():
        dialog.get_by_label(label, exact=True).fill(str(value))
    confirm(page, "Save")
    press(page, "Browse…")
    press(dialog, "out")
    expect(dialog.get_by_role("button", name="good.csv")).to_be_visible()
    confirm(page, "Choose")
    expect(page.get_by_label("Path on the server")).to_have_value("/out")
    press(page, "New folder")
    dialog.get_by_label("Path").fill("inbox/orders")
    confirm(page, "Create")
    press(page, "Save and run")

    expect(run_state(page)).to_have_text("Failed")
    expect(files(page)).to_have_text(
        [re.compile("cut.csvFailed.* was cut"), re.compile("inbox/orders/good.csv")]
    )
    assert files_in(actor, "inbox") == {"orders/good.csv": b"1"}


def test_a_job_is_grouped_scheduled_and_edited_only_while_offline(page, actor, api, add_jobs):
    add_jobs("orders", "prices")
    page.goto(f"/s/{actor.space.key}/file-sync/")
    rows, dialog = page.locator("#list tbody tr"), page.get_by_role("dialog")
    press(page, "New group")
    dialog.get_by_label("Name", exact=True).fill("shop")
    pick(dialog.get_by_role("combobox"), "orders")
    dialog.get_by_label("Name", exact=True).click()
    confirm(page, "Create")
    page.get_by_role("treeitem", name="shop").click()
    expect(rows).to_have_text([re.compile("orders")])
    choose(page.get_by_role("treeitem", name="shop"), "Rename")
    dialog.get_by_label("Name").fill("mall")
    confirm(page, "Rename")
    expect(page.get_by_role("treeitem", name="mall", selected=True)).to_be_visible()

    press(rows, "Go online")
    dialog.get_by_label("Valid for ever").uncheck()
    dialog.get_by_label("First day").fill("2990-01-01")
    confirm(page, "Save")
    expect(rows).to_contain_text("2990-01-01")
    expect(rows.get_by_role("button", name="Edit")).to_be_disabled()

    job = actor.space.jobs.get(name="orders")
    page.goto(f"/s/{actor.space.key}/file-sync/{job.pk}/edit/")
    expect(page.get_by_label("Concurrency")).to_be_disabled()
    press(page, "Go offline")
    press(dialog, "Go offline")
    expect(page.get_by_label("Concurrency")).to_be_enabled()
    page.get_by_label("Concurrency").fill("3")
    api.patch(f"jobs/{job.pk}/", {"version": job.version, "description": "Theirs"})
    press(page, "Save")
    press(dialog, "Replace")
    expect(page.get_by_role("region", name="Settings")).to_contain_text(re.compile(r"Concurrency3"))

    more(page.locator(".page-head"), "Delete")
    press(dialog, "Delete")
    expect(page.locator(".row-name")).to_have_text(["prices"])


def test_the_canvas_and_the_page_of_a_run_show_the_files(
    page, actor, ftp_server, add_jobs, job_named
):
    add_jobs("orders")
    ftp_server.put("sub/A.csv", b"1", LONG_AGO)
    open_job(page, actor, job_named("orders"))
    card(page, "sync").dblclick()
    drawer(page).get_by_role("radio", name="Overwrite").check()
    press(drawer(page), "Save")
    expect(drawer(page).locator(".drawer-status")).not_to_have_class(re.compile("is-dirty"))
    assert job_named("orders")["nodes"][0]["config"]["on_change"] == "overwrite"

    run(page)
    page.get_by_role("tab", name="Files").click()
    expect(files(page)).to_contain_text(["inbox/sub/A.csv"])
    page.get_by_role("link", name=re.compile(r"^Run \d+")).click()
    page.wait_for_url("**/runs/*/")
    page.get_by_role("tab", name="Files").click()
    files(page).get_by_role("link").click()
    expect(page.get_by_role("heading", name="A.csv")).to_be_visible()
