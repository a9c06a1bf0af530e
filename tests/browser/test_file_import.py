import pytest
from playwright.sync_api import expect

from tests.support.folders import put_file
from tests.tabular.support import workbook

pytestmark = pytest.mark.slow

ORDERS = "订单日报\nOrder ID;客户;Amount;Day\n1;张三;12.50;2026/3/1\n2;李四;7.00;2026/3/2\n"


def test_a_file_import_is_made_from_a_preview_and_a_file_is_loaded_again(
    page, actor, api, run_job, warehouse_sql
):
    put_file(actor, "inbox/orders_0301.csv", ORDERS.encode("gbk"))
    put_file(actor, "inbox/stock.csv", "sku\nA1\n")
    job = api.post("jobs/", {"name": "daily", "nodes": [{"name": "load", "type": "file_import"}]})
    page.goto(f"/s/{actor.space.key}/develop/{job.json()['id']}/")
    page.locator(".x6-node", has_text="load").dblclick()
    editor = page.get_by_role("complementary", name="Node settings")
    expect(editor.get_by_role("button", name="Create target from file")).to_be_disabled()

    editor.get_by_role("combobox", name="Folder").click()
    page.get_by_role("option", name="inbox").click()
    expect(editor.get_by_text("Matching files: 2")).to_be_visible()
    editor.get_by_label("File pattern").fill("orders_*.csv")
    expect(editor.get_by_text("Matching files: 1")).to_be_visible()
    expect(editor.get_by_role("alert")).to_contain_text("encoding")
    editor.get_by_label("Encoding").select_option("gb18030")
    expect(editor.get_by_role("cell", name="张三")).to_be_visible()
    expect(editor.get_by_label("Separator")).to_have_attribute("placeholder", "Automatic: ;")

    editor.get_by_role("button", name="Create target from file").click()
    page.get_by_role("dialog").get_by_role("button", name="Create", exact=True).click()
    expect(editor.locator(".mapping-line")).to_have_count(4)
    editor.get_by_role("radio", name="Only new files").check()
    expect(editor.get_by_role("radio", name="Append")).to_be_checked()
    editor.get_by_role("button", name="Save", exact=True).click()
    expect(editor.get_by_role("button", name="Loaded files…")).to_be_visible()

    run_job("daily")
    rows = warehouse_sql("select order_id, 客户, day::text from {stg}.orders order by 1")
    assert rows == [(1, "张三", "2026-03-01"), (2, "李四", "2026-03-02")]
    editor.get_by_role("button", name="Loaded files…").click()
    loaded = page.get_by_role("dialog", name="Loaded files")
    loaded.get_by_role("button", name="Load again").click()
    page.get_by_role("dialog", name="next run").get_by_role("button", name="Load again").click()
    expect(loaded.get_by_text("has not loaded a file")).to_be_visible()
    loaded.get_by_role("button", name="Close").click()
    editor.get_by_role("button", name="Mark all as loaded…").click()
    page.get_by_role("dialog").get_by_role("button", name="Mark as loaded").click()
    expect(editor.get_by_text("Matching files: 1, to load: 0")).to_be_visible()


def test_a_sheet_is_chosen_from_those_of_the_previewed_workbook(page, actor, api):
    def fill(book):
        book.add_worksheet("说明").write_column(0, 0, ["Read me", "first"])
        book.add_worksheet("订单").write_column(0, 0, ["客户", "张三"])

    put_file(actor, "inbox/orders.xlsx", workbook(fill))
    job = api.post("jobs/", {"name": "daily", "nodes": [{"name": "load", "type": "file_import"}]})
    page.goto(f"/s/{actor.space.key}/develop/{job.json()['id']}/")
    page.locator(".x6-node", has_text="load").dblclick()
    editor = page.get_by_role("complementary", name="Node settings")
    editor.get_by_role("combobox", name="Folder").click()
    page.get_by_role("option", name="inbox").click()
    editor.get_by_label("File pattern").fill("*.xlsx")

    sheet = editor.get_by_label("Sheet")
    expect(sheet).to_have_attribute("placeholder", "Automatic: 说明")
    assert sheet.evaluate("({ list }) => [...list.options].map((o) => o.value)") == ["说明", "订单"]
    sheet.fill("订单")
    expect(editor.get_by_role("cell", name="张三")).to_be_visible()
