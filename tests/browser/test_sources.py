import pytest
from playwright.sync_api import expect

from headrace.local.processes import free_port

pytestmark = pytest.mark.slow


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def test_a_source_is_added_tested_browsed_edited_and_deleted(page, actor, mysql_source):
    mysql_source.execute(
        "create table customers (id int);"
        "create table orders (id int unsigned primary key, note text) comment '订单';"
        "insert into orders values (1, '<b>first</b>')"
    )
    page.goto(f"/s/{actor.space.key}/sources/")
    press(page, "Add the first source")
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_label("Port")).to_have_value("5432")
    dialog.get_by_label("MySQL / MariaDB").check()
    expect(dialog.get_by_label("Port")).to_have_value("3306")
    dialog.get_by_label("Name").fill("shop")
    press(dialog, "Save")
    expect(dialog.get_by_label("Host")).to_have_attribute("aria-invalid", "true")

    for label in ["Host", "Port", "Database", "User"]:
        dialog.get_by_label(label).fill(str(getattr(mysql_source, label.lower())))
    dialog.get_by_label("Password").fill("wrong")
    press(dialog, "Test connection")
    expect(dialog.get_by_role("alert")).to_contain_text("password")
    dialog.get_by_label("Password").fill(mysql_source.password)
    press(dialog, "Test connection")
    expect(dialog.get_by_role("status")).to_contain_text("Connected to MySQL")
    press(dialog, "Save")

    page.get_by_label("Search tables").fill("订单")
    page.get_by_role("navigation", name="Tables of the source").get_by_role("button").click()
    expect(page.get_by_role("row", name="unsigned")).to_contain_text("bigint")
    page.get_by_role("tab", name="Preview").click()
    expect(page.get_by_role("cell", name="<b>first</b>")).to_be_visible()

    press(page, "Edit")
    dialog.get_by_label("Name").fill("store")
    press(dialog, "Save")
    expect(page.get_by_role("heading", name="store")).to_be_visible()
    expect(page.get_by_role("row", name="unsigned")).to_be_visible()

    press(page, "Delete")
    press(dialog, "Delete")
    expect(page.get_by_text("No sources yet")).to_be_visible()


def test_an_unreachable_source_is_saved_from_a_url_and_says_so(page, actor):
    port = free_port()
    page.goto(f"/s/{actor.space.key}/sources/?new=1")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Name").fill("shop")
    dialog.get_by_role("tab", name="One URL").click()
    dialog.get_by_label("URL").fill(f"postgres://reader:hunter2@127.0.0.1:{port}/商店")
    press(dialog, "Save")
    expect(page.get_by_role("region", name="Tables").get_by_role("alert")).to_contain_text(
        str(port)
    )
    expect(page.get_by_text("Stored encrypted")).to_be_visible()
    assert "hunter2" not in page.content()


def test_a_viewer_searches_and_sorts_sources_but_cannot_look_inside(page_as, member, api):
    for name in ["shop a", "shop b", "ledger"]:
        api.post("sources/", {"name": name, "url": "mysql://reader@127.0.0.1:1/sales"})
    viewer = member("viewer")
    page = page_as(viewer)
    page.goto(f"/s/{viewer.space.key}/sources/")
    names = page.locator("#list tbody a")
    page.get_by_label("Search sources").fill("shop")
    expect(names).to_have_text(["shop a", "shop b"])
    page.get_by_role("link", name="Name").click()
    expect(names).to_have_text(["shop b", "shop a"])
    expect(page.get_by_role("button", name="New source")).to_have_count(0)

    names.first.click()
    expect(page.get_by_text("Viewers cannot look inside a source.")).to_be_visible()
    expect(page.get_by_role("main").get_by_role("button")).to_have_count(0)
