"""The tree of groups and jobs."""

import pytest
from playwright.sync_api import expect

from tests.browser.develop import CHAIN, card, choose, confirm, drawer, open_job, press, script_box
from tests.browser.support import pick

pytestmark = pytest.mark.slow


def item(page, name):
    return page.get_by_role("treeitem", name=name, exact=True)


def test_jobs_are_grouped_ordered_renamed_and_deleted(page, actor, api):
    for name in ["a", "b", "c"]:
        api.post("jobs/", {"name": name})
    page.goto(f"/s/{actor.space.key}/develop/")
    items, dialog = page.get_by_role("treeitem"), page.get_by_role("dialog")

    press(page, "New group")
    pick(dialog.get_by_role("combobox", name="Jobs to put in it"), "c")
    dialog.get_by_label("Name").fill("销售")
    confirm(page, "Create")
    expect(items).to_have_text(["销售", "c", "a", "b"])

    item(page, "b").drag_to(item(page, "c"), target_position={"x": 60, "y": 4})
    expect(items).to_have_text(["销售", "b", "c", "a"])
    item(page, "a").drag_to(item(page, "销售"))
    expect(item(page, "a")).to_have_attribute("aria-level", "2")
    item(page, "b").press("Alt+ArrowDown")
    expect(items).to_have_text(["销售", "c", "b", "a"])

    for key in ["ArrowLeft", "ArrowLeft"]:
        page.keyboard.press(key)
    expect(items).to_have_text(["销售"])
    page.get_by_label("Filter by name").fill("B")
    expect(items).to_have_text(["销售", "b"])
    item(page, "b").press("F2")
    dialog.get_by_label("Name").fill("bb")
    confirm(page, "Rename")
    item(page, "bb").click()
    expect(page.get_by_text("This job has no nodes yet")).to_be_visible()
    page.get_by_label("Filter by name").clear()

    choose(item(page, "bb"), "Delete")
    confirm(page, "Delete")
    expect(page.get_by_text("Choose a job on the left")).to_be_visible()
    choose(item(page, "销售"), "Delete")
    confirm(page, "Delete")
    expect(items).to_have_text(["c", "a"])
    tree = api.get("tree/").json()
    assert (tree["groups"], [job["name"] for job in tree["jobs"]]) == ([], ["c", "a"])


def test_switching_jobs_asks_about_unsaved_work_and_back_returns(
    page, actor, api, apply_yaml, job_named
):
    apply_yaml(CHAIN)
    other = api.post("jobs/", {"name": "other"}).json()
    open_job(page, actor, job_named("chain"))
    card(page, "apart").dblclick()
    script_box(page).fill("select 2")

    item(page, "other").click()
    confirm(page, "Cancel")
    expect(script_box(page)).to_have_text("select 2")
    item(page, "other").click()
    confirm(page, "Save")
    expect(page).to_have_url(f"/s/{actor.space.key}/develop/{other['id']}/")
    expect(drawer(page)).to_have_count(0)

    page.go_back()
    card(page, "apart").dblclick()
    expect(script_box(page)).to_have_text("select 2")
