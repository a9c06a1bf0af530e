from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.support import pick

pytestmark = pytest.mark.slow

TABLES = """
headrace: 1
tables:
  - name: dws.sales
    display_name: <b>销售</b>
    comment: By day and shop
    columns:
      day: date
      total: numeric(18,4)
      note: {type: varchar(20), comment: "Two\\nlines"}
      seen: timestamptz(3)[]
      spare: text
    primary_key: [day]
    indexes: [[note, total]]
  - {name: mdm.customer, model_version: "2.1", columns: {id: bigint}}
"""
JOB = """
headrace: 1
jobs:
  - name: tidy
    nodes: [{name: clear, type: sql, script: delete from dws.sales}]
"""


@pytest.fixture
def sales(apply_yaml, warehouse_sql, api):
    apply_yaml(TABLES)
    warehouse_sql("insert into {dws}.sales values ('2026-03-01', 12.5, '<i>x</i>')")
    return api.get("tables/?name=dws.sales").json()["results"][0]


def column(page, position):
    return page.get_by_role("group", name="Column", exact=True).nth(position)


def test_a_new_user_designs_a_table(page, actor, api):
    page.goto(f"/s/{actor.space.key}/tables/")
    page.get_by_role("button", name="Create the first table").click()
    page.get_by_label("Layer").select_option("mdm")
    page.get_by_label("Table name").fill("客户")
    page.get_by_label("Model version").fill("3")
    column(page, 0).get_by_label("Column name").fill("id")
    column(page, 0).get_by_label("Type").select_option("bigint")
    column(page, 0).get_by_label("Key").check()
    column(page, 0).get_by_label("Column name").press("Enter")
    page.keyboard.type("id")
    column(page, 1).get_by_label("Type").select_option("numeric")
    column(page, 1).get_by_label("Size").fill("18，4")
    page.get_by_role("button", name="Add an index").click()
    page.get_by_role("option", name="id").last.click()
    page.get_by_label("Table name").click()
    page.get_by_role("button", name="Create", exact=True).click()
    expect(column(page, 1).get_by_role("alert")).to_have_text("Another column is named id.")

    page.keyboard.press("Escape")
    page.get_by_role("dialog", name="Discard").get_by_role("button", name="Cancel").click()
    column(page, 1).get_by_label("Column name").fill("余额")
    column(page, 1).get_by_role("button", name="Move or remove").click()
    page.get_by_role("menuitem", name="Move up").click()
    page.get_by_role("button", name="Create", exact=True).click()

    expect(page.get_by_role("heading", level=1)).to_have_text("mdm.客户 Model version 3")
    [table] = api.get("tables/").json()["results"]
    assert [(one["name"], one["type"]) for one in table["columns"]] == [
        ("余额", "numeric(18,4)"),
        ("id", "bigint"),
    ]
    assert table["primary_key"] == ["id"]
    assert table["indexes"] == [{"columns": ["余额"], "unique": False}]


def test_a_table_is_made_like_one_of_a_source(page, actor, api, postgres_source):
    postgres_source.execute("""
        create table "Orders" ("OrderId" int primary key, paid timestamp(3), note varchar(40));
        comment on column "Orders".note is 'From the buyer';
    """)
    api.post("sources/", {"name": "shop", "url": postgres_source.url_with_password})
    page.goto(f"/s/{actor.space.key}/tables/?new=1")
    page.get_by_role("button", name="Fill in from a source table").click()
    pick(page.get_by_role("combobox", name="Table"), "Orders")
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_label("Table name")).to_have_value("orders")
    page.get_by_role("button", name="Create", exact=True).click()
    expect(page.get_by_role("tabpanel").get_by_role("row")).to_contain_text(
        ["Name", "orderid", "timestamp(3) without time zone", "From the buyer"]
    )


def test_editing_refuses_a_lossy_type_and_keeps_the_rest(page, actor, api, sales):
    page.goto(f"/s/{actor.space.key}/tables/{sales['id']}/")
    expect(page.locator("#row-count")).to_have_text("1")
    page.get_by_role("button", name="Edit").click()
    column(page, 1).get_by_label("Column name").fill("amount")
    column(page, 1).get_by_label("Type").select_option("bigint")
    column(page, 4).get_by_role("button", name="Drop the column").click()
    page.get_by_role("button", name="Save").click()
    page.get_by_role("dialog", name="Drop these").get_by_role("button", name="Drop").click()
    expect(column(page, 1).get_by_role("alert")).to_contain_text("12.5000 would turn into 13")
    expect(page.locator(".index-row .item")).to_contain_text(["note", "amount"])

    column(page, 1).get_by_label("Type").select_option("numeric")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("dialog", name="Drop these").get_by_role("button", name="Drop").click()
    expect(page.get_by_text("The table is saved.")).to_be_visible()
    saved = api.get(f"tables/{sales['id']}/").json()
    day, total, note, seen, _ = sales["columns"]
    assert saved["columns"] == [day, total | {"name": "amount", "type": "numeric"}, note, seen]
    assert saved["indexes"] == [{"columns": ["note", "amount"], "unique": False}]


def test_a_viewer_finds_reads_and_downloads_a_table(page_as, member, actor, sales):
    page = page_as(member("viewer"))
    page.goto(f"/s/{actor.space.key}/tables/")
    names = page.locator("#list tbody td:first-child")
    page.get_by_role("radio", name="mdm").check()
    expect(names).to_have_text(["mdm.customer Model version 2.1"])
    page.get_by_role("radio", name="All").check()
    page.get_by_label("Search tables").fill("销售")
    expect(names).to_have_text(["dws.sales"])
    page.get_by_role("link", name="dws.sales").click()

    expect(page.get_by_role("heading", level=1)).to_have_text("dws.sales <b>销售</b>")
    expect(page.get_by_role("tabpanel").get_by_role("cell")).to_have_text(
        ["2026-03-01", "12.5000", "<i>x</i>", "NULL", "NULL"]
    )
    expect(page.get_by_role("button", name="Edit")).to_have_count(0)
    with page.expect_download() as started:
        page.get_by_role("link", name="Download CSV").click()
    assert started.value.suggested_filename == "dws.sales.csv"
    assert "2026-03-01,12.5000" in Path(started.value.path()).read_text()


def test_dropping_a_table_warns_of_the_jobs_that_use_it(page, actor, sales, apply_yaml):
    apply_yaml(JOB)
    page.goto(f"/s/{actor.space.key}/tables/{sales['id']}/#columns")
    expect(page.get_by_role("region", name="Used by")).to_contain_text("tidy")
    page.get_by_role("button", name="Drop").click()
    expect(page.get_by_role("dialog")).to_contain_text("would fail without it: tidy.")
    page.get_by_role("dialog").get_by_role("button", name="Drop").click()
    expect(page.locator("#list tbody td:first-child")).to_contain_text(["mdm.customer"])
    expect(page.get_by_role("link", name="dws.sales")).to_have_count(0)
