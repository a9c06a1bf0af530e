"""Conditions, the merge switch, and what a branch decided."""

import pytest
from playwright.sync_api import expect

from tests.browser.develop import (
    card,
    choose,
    confirm,
    drawer,
    open_job,
    press,
    run,
    run_state,
    wait_until_saved,
)

pytestmark = pytest.mark.slow

DOCUMENT = """
headrace: 1
jobs:
  - name: fork
    params: {rows: "10"}
    nodes:
      - {name: gate, type: branch}
      - {name: many, type: sql, after: [gate], script: select 1}
      - {name: few.v2, type: sql, after: [gate], script: select 2}
      - {name: join, type: sql, after: [many, few.v2], script: select 3}
"""


def test_conditions_follow_their_nodes_and_a_run_shows_the_paths_not_taken(
    page, actor, apply_yaml, job_named
):
    apply_yaml(DOCUMENT)
    open_job(page, actor, job_named("fork"))
    card(page, "gate").dblclick()
    expect(drawer(page).get_by_role("row", name="#{rows} The job 10")).to_be_visible()
    many, few = (drawer(page).get_by_label(f"Go on to “{name}” if") for name in ("many", "few.v2"))
    drawer(page).get_by_role("button", name="Insert a parameter").first.click()
    page.get_by_role("menuitem", name="rows").click()
    page.keyboard.type(" > 9")
    expect(many).to_have_value("#{rows} > 9")
    few.fill("#{rows} = 0")
    press(drawer(page), "Save")
    expect(few).to_have_attribute("aria-invalid", "true")
    expect(drawer(page).get_by_role("alert")).to_have_text("Write ==, not =.")
    few.fill("#{rows} == 0")
    press(drawer(page), "Save")
    expect(drawer(page).locator(".drawer-status")).to_have_text("Saved")
    press(drawer(page), "Close")

    press(page.locator(".job-toolbar"), "Properties")
    page.get_by_label("Where paths meet after a branch").select_option("all")
    confirm(page, "Save")
    choose(card(page, "few.v2"), "Rename")
    page.get_by_role("dialog").get_by_label("Name").fill("none")
    confirm(page, "Rename")
    choose(card(page, "none"), "Delete")
    confirm(page, "Delete")
    wait_until_saved(page)
    assert job_named("fork")["nodes"][0]["config"]["conditions"] == {"many": "#{rows} > 9"}
    press(page, "Undo")
    wait_until_saved(page)
    job = job_named("fork")
    assert job["merge"] == "all"
    assert job["nodes"][0]["config"]["conditions"] == {
        "many": "#{rows} > 9",
        "none": "#{rows} == 0",
    }

    run(page)
    expect(run_state(page)).to_have_text("Succeeded")
    expect(card(page, "many")).to_have_attribute("data-state", "succeeded")
    expect(card(page, "join")).to_contain_text("Branch skipped")
    expect(page.locator(".graph-edge-dead")).to_have_count(2)
    page.locator(".run-panel").get_by_role("link", name="Run ").click()
    expect(page.get_by_role("row", name="none")).to_contain_text(
        "A branch did not choose this path"
    )
    expect(page.locator(".graph-edge-dead")).to_have_count(2)
    expect(page.get_by_role("tab", name="Nodes")).to_contain_text("4/4")
    expect(page.locator(".run-problem")).to_be_empty()
