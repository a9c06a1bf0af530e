"""A flow's canvas: its jobs, edges, layout and toolbar."""

import pytest
from playwright.sync_api import expect

from tests.browser.develop import (
    card,
    choose,
    confirm,
    connect,
    drag,
    drop_node,
    edges,
    middle,
    press,
    script_box,
    wait_until_saved,
)
from tests.browser.support import pick

pytestmark = pytest.mark.slow


@pytest.fixture
def flow(api):
    """The jobs a, b and c in a row, and no edges."""
    made = api.post("flows/", {"name": "sales"}).json()
    for index, name in enumerate("abc"):
        job = {"name": name, "type": "sql", "config": {"script": "select 1"}}
        reply = api.post(f"flows/{made['id']}/jobs/", job | {"x": 280 * index, "y": 0})
        assert reply.status_code == 201, reply.json()
    return made


@pytest.fixture
def stored(api, flow):
    def read():
        canvas = api.get(f"flows/{flow['id']}/canvas/").json()
        names = {job["id"]: job["name"] for job in canvas["jobs"]}
        return canvas | {
            "jobs": {job["name"]: job for job in canvas["jobs"]},
            "edges": {names[e["upstream"]] + names[e["job"]]: e["rule"] for e in canvas["edges"]},
        }

    return read


def open_flow(page, actor, flow):
    page.goto(f"/s/{actor.space.key}/develop/flows/{flow['id']}/")
    expect(card(page, "a")).to_be_visible()


def pull_down(page, name):
    x, y = middle(card(page, name))
    drag(page, (x, y), (x, y + 120))


def edge_menu(page, item):
    """Of the edge from a down to b. Having no width, it is not visible to Playwright."""
    (x, top), (_, bottom) = middle(card(page, "a")), middle(card(page, "b"))
    page.mouse.click(x, (top + bottom) / 2, button="right")
    page.get_by_role("menuitem", name=item).click()


def test_a_dropped_type_becomes_a_job_that_is_edited_submitted_and_deleted(
    page, actor, api, flow, stored
):
    api.post("jobs/", {"name": "older"})
    open_flow(page, actor, flow)
    dialog, toolbar = page.get_by_role("dialog"), page.locator(".job-toolbar")
    drop_node(page, "SQL", 600, 600)
    dialog.get_by_label("Name").fill("a")
    press(dialog, "Create")
    expect(dialog.get_by_role("alert")).to_be_visible()
    dialog.get_by_label("Name").fill("日报")
    confirm(page, "Create")
    expect(card(page, "日报")).to_contain_text("Not configured")

    press(toolbar, "Parameters")
    press(dialog, "Add a parameter")
    dialog.get_by_label("Name", exact=True).fill("region")
    dialog.get_by_label("Value or time expression").fill("7")
    confirm(page, "Save")
    card(page, "日报").dblclick()
    script_box(page).fill("select #{region}")
    for width in 1024, 1220, 1440:
        page.set_viewport_size({"width": width, "height": 900})
        first, last = (
            toolbar.get_by_role("button", name=name, exact=True).bounding_box()
            for name in ("Parameters", "Run")
        )
        assert abs(first["y"] - last["y"]) < 5
        assert last["x"] + last["width"] < width
    page.get_by_title("Back to the flow").click()
    confirm(page, "Save")
    expect(card(page, "日报")).to_contain_text("SQL · Not submitted")

    choose(card(page, "a"), "Submit")
    confirm(page, "Submit")
    expect(card(page, "a")).not_to_contain_text("Not submitted")
    expect(toolbar).to_contain_text("Never submitted")
    press(toolbar, "Submit")
    confirm(page, "Submit")
    expect(toolbar.locator(".job-revision")).to_have_text("Submitted")
    assert {job["revision"] for job in stored()["jobs"].values()} == {1}

    page.get_by_role("treeitem", name="older").drag_to(
        page.locator(".graph"), target_position={"x": 600, "y": 200}
    )
    expect(toolbar).to_contain_text("1 job to submit")
    choose(card(page, "older"), "Move out of the flow")
    confirm(page, "Move out")
    expect(page.get_by_role("tree", name="Jobs")).to_contain_text("older")
    press(page, "Existing job")
    pick(dialog.get_by_role("combobox", name="Jobs"), "older")
    page.keyboard.press("Tab")
    confirm(page, "Move")
    choose(card(page, "older"), "Properties")
    dialog.get_by_label("Name").fill("newer")
    confirm(page, "Save")
    choose(card(page, "newer"), "Alerts")
    expect(dialog.get_by_role("heading", name="Alerts of newer")).to_be_visible()
    confirm(page, "Close")
    choose(card(page, "newer"), "Delete")
    confirm(page, "Delete")
    expect(page.locator(".graph-card")).to_have_count(4)
    assert set(stored()["jobs"]) == {"a", "b", "c", "日报"}


def test_edges_are_drawn_ruled_and_deleted_but_never_close_a_cycle(page, actor, flow, stored):
    open_flow(page, actor, flow)
    connect(page, "a", "b")
    expect(edges(page)).to_have_count(1)
    wait_until_saved(page)
    connect(page, "b", "a")
    expect(page.get_by_text("for ever: b → a → b")).to_be_visible()

    press(page, "Auto-layout")
    wait_until_saved(page)
    a, b, c = (stored()["jobs"][name] for name in "abc")
    assert a["x"] == b["x"] < c["x"]
    assert a["y"] == c["y"] < b["y"]

    edge_menu(page, "Period rule…")
    page.get_by_role("dialog").get_by_role("combobox").select_option(label="Previous period")
    confirm(page, "Save")
    expect(edges(page)).to_have_text("Previous period")
    ruled = stored()["edges"]
    edge_menu(page, "Delete")
    expect(edges(page)).to_have_count(0)
    assert stored()["edges"] == {}
    press(page, "Undo")
    expect(edges(page)).to_have_text("Previous period")
    assert stored()["edges"] == ruled

    choose(card(page, "c"), "Run after…")
    pick(page.get_by_role("combobox", name="Jobs that must succeed first"), "b")
    page.keyboard.press("Tab")
    confirm(page, "Save")
    assert set(stored()["edges"]) == {"ab", "bc"}

    page.get_by_label("Find a job").fill("B")
    expect(page.locator(".graph-card-dimmed")).to_have_count(2)
    page.keyboard.press("Escape")
    page.keyboard.press("Delete")
    confirm(page, "Delete")
    expect(edges(page)).to_have_count(0)
    assert set(stored()["jobs"]) == {"a", "c"}


def test_a_move_outlasts_an_outage_and_gives_way_to_another_editor(page, actor, api, flow, stored):
    open_flow(page, actor, flow)
    page.route("**/layout/", lambda route: route.abort())
    pull_down(page, "a")
    expect(page.locator(".job-status")).to_have_text("Not saved yet; trying again")
    page.unroute("**/layout/")
    pull_down(page, "b")
    wait_until_saved(page)
    assert [job["y"] > 0 for job in stored()["jobs"].values()] == [True, True, False]

    theirs = {"job": stored()["jobs"]["c"]["id"], "x": 560, "y": -100}
    api.post(f"flows/{flow['id']}/layout/", {"positions": [theirs]})
    top = middle(card(page, "c"))[1]
    pull_down(page, "c")
    expect(page.get_by_text("Someone has moved c")).to_be_visible()
    wait_until_saved(page)
    assert stored()["jobs"]["c"]["y"] == -100
    assert middle(card(page, "c"))[1] < top


def test_a_viewer_can_open_a_flows_jobs_but_change_nothing(page_as, member, flow):
    viewer = member("viewer")
    page = page_as(viewer)
    open_flow(page, viewer, flow)
    expect(page.locator(".job-status")).to_have_text("Read-only")
    for name in ["Submit", "New flow", "Auto-layout", "Existing job"]:
        expect(page.get_by_role("button", name=name, exact=True)).to_have_count(0)
    card(page, "a").click(button="right")
    expect(page.get_by_role("menuitem", name="Delete")).to_have_count(0)
    page.get_by_role("menuitem", name="Open").click()
    expect(script_box(page)).to_have_text("select 1")
    page.go_back()
    expect(card(page, "c")).to_be_visible()
