"""Two flows from an empty canvas to production, all in the browser."""

import pytest
from playwright.sync_api import expect

from tests.browser.develop import card, confirm, connect, drop_node, edges, press, run, script_box
from tests.browser.support import pick
from tests.publishing.support import production

pytestmark = pytest.mark.slow

TABLES = """
headrace: 1
tables:
  - {name: stg.orders, columns: {n: integer}}
  - {name: dws.totals, columns: {n: integer}}
"""
PATIENCE = 60_000


def toolbar(page):
    return page.locator(".job-toolbar")


def new_flow(page, name):
    press(page, "New")
    page.get_by_role("menuitem", name="New flow").click()
    page.get_by_role("dialog").get_by_label("Name").fill(name)
    confirm(page, "Create")
    expect(toolbar(page).get_by_role("heading")).to_have_text(name)


def new_job(page, name, script, y=200):
    drop_node(page, "SQL", 600, y)
    page.get_by_role("dialog").get_by_label("Name").fill(name)
    confirm(page, "Create")
    card(page, name).dblclick()
    script_box(page).fill(script)
    page.get_by_title("Back to the flow").click()
    confirm(page, "Save")
    expect(card(page, name)).to_contain_text("SQL · Not submitted")


def submit(page):
    press(toolbar(page), "Submit")
    confirm(page, "Submit")
    expect(page.locator(".job-revision")).to_have_text("Submitted")


def preview_publishing(page, flow):
    page.goto(flow)
    press(toolbar(page), "Publish")
    press(page.get_by_role("dialog"), "Pack and continue")
    press(page, "Preview changes")


def test_two_flows_are_built_linked_debugged_submitted_backfilled_and_published(
    page, actor, outsider, apply_yaml, warehouse_sql
):
    apply_yaml(TABLES)
    target = production(actor, outsider)
    page.goto(f"/s/{actor.space.key}/develop/")
    dialog = page.get_by_role("dialog").last

    new_flow(page, "trade")
    trade = page.url
    new_job(page, "fetch", "insert into stg.orders values (1)")
    new_job(page, "double", "update stg.orders set n = 2 * n", y=400)
    connect(page, "fetch", "double")
    expect(edges(page)).to_have_count(1)
    run(page)
    expect(card(page, "double")).to_contain_text("Succeeded")
    assert warehouse_sql("select n from {stg}.orders") == [(2,)]
    submit(page)

    new_flow(page, "finance")
    finance = page.url
    new_job(page, "total", "insert into dws.totals select sum(n) from stg.orders")
    press(toolbar(page), "Dependencies")
    press(dialog, "Add a dependency")
    pick(dialog.get_by_role("combobox", name="Flow", exact=True), "trade")
    confirm(page, "Add")
    expect(dialog.get_by_role("row", name="trade")).to_contain_text("Whole flow")
    confirm(page, "Close")
    submit(page)

    page.goto(trade)
    press(toolbar(page), "Backfill")
    dialog.get_by_label("First planned date").fill("2024-03-01")
    dialog.get_by_label("Last planned date").fill("2024-03-01")
    dialog.get_by_label("With everything downstream").check()
    expect(dialog).to_contain_text("Jobs: 3. Runs: 3.")
    press(dialog, "Start the backfill")
    expect(page.locator(".backfill-summary")).to_contain_text("3 / 3", timeout=PATIENCE)
    # No other order of the three jobs gives (2 + 1) * 2.
    assert warehouse_sql("select n from {dws}.totals") == [(6,)]

    preview_publishing(page, finance)
    expect(page.get_by_role("alert")).to_contain_text("Missing upstream dependency: trade")
    for flow in trade, finance:
        preview_publishing(page, flow)
        press(page, "Publish")
        expect(page.get_by_role("heading", name="What the release changed")).to_be_visible()
    assert target.statuses() == dict.fromkeys(["fetch", "double", "total"], "offline")
