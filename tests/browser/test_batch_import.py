import pytest
from playwright.sync_api import expect

from tests.browser.develop import (
    card,
    confirm,
    connect,
    drawer,
    drop_node,
    open_job,
    press,
    run,
    run_state,
    wait_until_saved,
)
from tests.browser.support import pick

pytestmark = pytest.mark.slow

SHOP = """
create table orders (id int primary key, day date);
insert into orders values (1, '2020-01-01'), (2, '2020-01-02'), (3, '2999-01-01');
create table customers (code text primary key, name text);
insert into customers values ('a', '甲');
create table items (sku text, title text);
insert into items values ('x', '茶 🍵');
create table orders_copy (id int primary key, day date);
""" + "".join(f"create table log_{number} ();" for number in range(28))
DOCUMENT = """
headrace: 1
sources: [{name: shop, url: "%s"}]
tables: [{name: ods.items, columns: {sku: text, label: text}}]
jobs:
  - name: daily
    params: {bizdate: "{yyyy-MM-dd}"}
    nodes: [{name: push, type: table_export, configured: false}]
"""


def top(page):
    return page.get_by_role("dialog").last


def row(page, table):
    return page.get_by_role("group", name=table, exact=True)


def add_tables_in_two_goes(page):
    press(top(page), "Add tables")
    for table in ("orders", "customers", "items"):
        top(page).get_by_role("checkbox", name=table, exact=True).check()
    confirm(page, "Add")

    press(top(page), "Add tables")
    expect(top(page).get_by_role("checkbox", name="orders", exact=True)).to_be_disabled()
    top(page).get_by_label("Find a table").fill("log_")
    press(top(page), "Tick all matches")
    press(top(page), "Add")
    expect(top(page).get_by_role("alert")).to_contain_text("at most 30 tables. Untick 1,")
    press(top(page), "Untick all")
    for table in ("log_0", "log_1"):
        top(page).get_by_role("checkbox", name=table, exact=True).check()
    confirm(page, "Add")

    for table in ("log_0", "log_1"):
        row(page, table).get_by_role("checkbox").check()
    press(top(page), "Remove selected")
    expect(top(page)).to_contain_text("3 of at most 30 tables")


def map_to_an_existing_target(page):
    pick(row(page, "items").get_by_role("combobox", name="Target"), "ods.items")
    press(row(page, "items"), "1 of 2 mapped")
    top(page).locator('[data-field="title"]').click()
    top(page).locator('[data-column="label"]').click()
    top(page).get_by_role("button", name="Apply").press("Escape")
    expect(top(page)).to_contain_text("Discard your changes?")
    confirm(page, "Cancel")
    confirm(page, "Apply")
    expect(row(page, "items")).to_contain_text("2 of 2 mapped")
    expect(top(page).get_by_role("radio", name="Upsert")).to_be_disabled()


def create_the_other_targets(page, api):
    press(top(page), "Create missing targets")
    top(page).get_by_label("Layer of all").select_option("ods")
    top(page).get_by_role("tab", name="orders").click()
    top(page).get_by_label("Table name").fill("items")
    top(page).get_by_role("tab", name="customers").click()
    press(top(page), "Create 2 tables")
    expect(top(page).get_by_role("tabpanel", name="orders")).to_contain_text("already a table")
    assert api.get("tables/").json()["count"] == 1
    top(page).get_by_label("Table name").fill("orders")
    confirm(page, "Create 2 tables")
    for table in ("orders", "customers"):
        expect(row(page, table)).to_contain_text("2 of 2 mapped")


def test_a_batch_becomes_ordinary_imports_whose_rows_are_then_exported(
    page, actor, api, apply_yaml, job_named, postgres_source, warehouse_sql
):
    postgres_source.execute(SHOP)
    apply_yaml(DOCUMENT % postgres_source.url_with_password)
    open_job(page, actor, job_named("daily"))
    drop_node(page, "Batch import", 350, 120)
    add_tables_in_two_goes(page)
    map_to_an_existing_target(page)
    press(top(page), "Save")
    expect(row(page, "orders")).to_contain_text("Choose a target, or create one.")
    create_the_other_targets(page, api)

    row(page, "orders").get_by_role("combobox", name="Target").focus()
    expect(row(page, "orders").get_by_role("option").filter(visible=True)).to_have_text(
        ["ods.orders"]
    )
    expect(row(page, "customers").get_by_label("Concurrency")).to_be_disabled()
    row(page, "orders").get_by_label("Concurrency").fill("2")
    row(page, "orders").get_by_label("Filter").fill("absent <= ")
    press(row(page, "orders"), "#{bizdate}")
    top(page).get_by_role("radio", name="Append").check()
    top(page).get_by_label("Bad-row limit").fill("7")
    top(page).get_by_label("Retries").select_option("2")
    press(top(page), "Save")
    expect(row(page, "orders").get_by_role("alert")).to_contain_text("absent")
    assert len(job_named("daily")["nodes"]) == 1
    row(page, "orders").get_by_label("Filter").fill("day <= '#{bizdate}'")
    confirm(page, "Save")

    cards = page.locator(".graph-card")
    expect(cards).to_have_count(4)
    press(page, "Undo")
    expect(cards).to_have_count(1)
    press(page, "Redo")
    expect(cards).to_have_count(4)
    wait_until_saved(page)
    imports = {node["name"]: node for node in job_named("daily")["nodes"][1:]}
    assert {
        (node["type"], node["retries"], node["config"]["mode"], node["config"]["max_bad_rows"])
        for node in imports.values()
    } == {("table_import", 2, "append", 7)}
    assert imports["orders"]["config"]["concurrency"] == 2

    connect(page, "orders", "push")
    card(page, "push").dblclick()
    pick(drawer(page).get_by_role("combobox", name="Source table"), "ods.orders")
    pick(drawer(page).get_by_role("combobox", name="Target", exact=True), "orders_copy")
    expect(drawer(page).locator(".mapping-line")).to_have_count(2)
    press(drawer(page), "Save")
    expect(drawer(page).locator(".drawer-status")).to_have_text("Saved")
    run(page)
    expect(run_state(page)).to_contain_text("Succeeded")
    assert warehouse_sql("select * from {ods}.items") == [("x", "茶 🍵")]
    assert warehouse_sql("select * from {ods}.customers") == [("a", "甲")]
    assert postgres_source.execute("select id from orders_copy order by id") == [(1,), (2,)]
