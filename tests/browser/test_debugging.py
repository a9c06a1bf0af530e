"""SQL rules in the settings and the editor, and debug runs on a flow's canvas."""

import pytest
from playwright.sync_api import expect

from tests.browser.develop import card, choose, confirm, drawer, held, open_job, press, script_box
from tests.workflows.debugged import TABLE, Debugged, rule

pytestmark = pytest.mark.slow

SCRIPTS = {
    "a": "delete from stg.numbers;\ninsert into stg.numbers values (42)",
    "b": "select * from stg.numbers",
}


@pytest.fixture
def flow(api, apply_yaml):
    apply_yaml(TABLE)
    return Debugged(api, SCRIPTS, "ab")


def test_a_rule_is_switched_on_and_marked_in_the_editor(page, actor, flow, job_named):
    page.goto(f"/s/{actor.space.key}/settings/sql-rules/")
    page.get_by_role("radiogroup", name="SELECT *").get_by_label("Warn").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    open_job(page, actor, job_named("b"))
    card(page, "b").dblclick()
    expect(drawer(page).locator(".cm-lintRange-warning")).to_have_text(SCRIPTS["b"])
    expect(drawer(page).get_by_role("button", name="Line 1")).to_contain_text("Name the columns")
    script_box(page).fill("select n from stg.numbers")
    expect(drawer(page).get_by_role("button", name="Line 1")).to_be_hidden()


def test_a_flow_is_debugged_past_a_block_then_one_job_alone_and_stopped(page, actor, api, flow):
    rule(api, "missing_where", "block")
    rule(api, "select_star", "warn")
    page.goto(f"/s/{actor.space.key}/develop/flows/{flow.id}/")
    toolbar, panel = page.locator(".job-toolbar"), page.get_by_role("region", name="Debug run")
    expect(toolbar.get_by_role("button", name="Stop")).to_be_disabled()
    press(toolbar, "Run")
    confirm(page, "Run")
    expect(card(page, "a")).to_contain_text("Blocked")
    expect(card(page, "b")).to_contain_text("Held")
    expect(panel).to_contain_text("Node a, line 1: Without WHERE")

    press(panel, "Run anyway")
    confirm(page, "Run anyway")
    expect(card(page, "b")).to_contain_text("Succeeded")
    expect(card(page, "b")).to_contain_text("1 warning")
    panel.get_by_role("option").first.click()
    expect(panel.get_by_role("log")).to_contain_text("despite the SQL rules")
    link = panel.get_by_role("link", name="View the full log")
    expect(link).to_have_attribute("href", f"/s/{actor.space.key}/runs/{flow.run('a')}/")
    choose(card(page, "b"), "View the result")
    expect(panel).to_contain_text("keeps only row counts")

    with held(actor, "stg.numbers"):
        choose(card(page, "b"), "Run this job")
        confirm(page, "Run")
        expect(card(page, "b")).to_contain_text("Running")
    expect(card(page, "b")).to_contain_text("Succeeded")
    choose(card(page, "b"), "View the result")
    expect(panel.locator(".data-grid")).to_contain_text("42")
    expect(panel).not_to_contain_text("keeps only row counts")

    choose(card(page, "b"), "Run up to this job")
    confirm(page, "Run")
    expect(card(page, "b")).to_contain_text("Held")
    page.reload()
    press(toolbar, "Stop")
    confirm(page, "Stop")
    expect(panel.get_by_role("option").filter(has_text="Cancelled")).to_have_count(2)
