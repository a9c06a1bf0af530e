import pytest
from playwright.sync_api import expect

from tests.browser.develop import card, confirm, drawer, open_job, press
from tests.browser.support import pick

pytestmark = pytest.mark.slow

DOCUMENT = """
headrace: 1
sources: [{name: shop, url: "%s"}]
tables: [{name: dws.sales, columns: {code: text, day: date, total: numeric}}]
jobs:
  - name: daily
    params: {bizdate: "{yyyy-MM-dd}"}
    nodes: [{name: push, type: table_export, configured: false}]
"""


def test_an_export_is_set_up_from_nothing_and_tried_after_a_warning(
    page, actor, apply_yaml, job_named, postgres_source, warehouse_sql
):
    postgres_source.execute("create table sales (code text primary key, day date, amount numeric)")
    apply_yaml(DOCUMENT % postgres_source.url_with_password)
    warehouse_sql("insert into {dws}.sales values ('甲', '2026-03-01', 9.5)")
    open_job(page, actor, job_named("daily"))
    card(page, "push").dblclick()
    editor = drawer(page)

    pick(editor.get_by_role("combobox", name="Source table"), "dws.sales")
    pick(editor.get_by_role("combobox", name="Target", exact=True), "sales")
    expect(editor.locator(".mapping-line")).to_have_count(2)
    expect(editor.get_by_label("Concurrency")).to_be_disabled()
    editor.get_by_label("Split column").select_option("code")
    editor.get_by_label("Concurrency").fill("3")
    editor.get_by_role("radio", name="Overwrite").check()
    editor.locator('[data-field="total"]').click()
    editor.locator('[data-column="amount"]').click()
    editor.get_by_label("Pre-SQL").fill("commit")
    press(editor, "Save")
    expect(editor.locator(".export-extras .field-problem")).to_contain_text("Leave out COMMIT")

    editor.get_by_label("Pre-SQL").fill("delete from sales")
    press(editor, "Trial on the real target")
    expect(page.get_by_role("dialog")).to_contain_text("they stay there")
    assert postgres_source.execute("select * from sales") == []
    confirm(page, "Trial on the real target")
    expect(editor.locator(".run-state")).to_contain_text("Succeeded")
    assert postgres_source.execute("select code, amount from sales") == [("甲", 9.5)]

    with page.expect_response(lambda reply: reply.request.method == "PATCH" and reply.ok):
        press(editor, "Save")
    config = job_named("daily")["nodes"][0]["config"]
    assert config["mapping"] == {"code": "code", "day": "day", "amount": "total"}
    assert (config["split_column"], config["concurrency"], config["mode"]) == (
        "code",
        3,
        "overwrite",
    )
