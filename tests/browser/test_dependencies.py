"""The dependency dialog of a job and of a flow, and its framed view."""

import pytest
from playwright.sync_api import expect

from tests.browser.develop import card, choose, confirm, open_job, press
from tests.support.grants import done
from tests.workflows.support import Flow, put_online

pytestmark = pytest.mark.slow

NODES = [{"name": "one", "type": "sql", "config": {"script": "select 1"}}]


@pytest.fixture
def trade(api):
    """A submitted flow in which `clean` follows `fetch`, and `stock` stands apart."""
    flow = Flow(api, "trade")
    fetch, clean, _ = (flow.job(name) for name in ("fetch", "clean", "stock"))
    done(flow.post("edges", upstream=fetch, job=clean))
    done(flow.post("submit"))
    put_online(api, fetch)
    return flow


def offered(dialog, label):
    dialog.get_by_role("combobox", name=label, exact=True).focus()
    return dialog.locator(".ts-dropdown:visible").get_by_role("option")


def pick(dialog, label, name):
    offered(dialog, label).filter(has_text=name).click()
    dialog.get_by_role("heading").click()


def lies_within(inner, outer):
    a, b = inner.bounding_box(), outer.bounding_box()
    return all(
        b[start] <= a[start] and a[start] + a[size] <= b[start] + b[size]
        for start, size in (("x", "width"), ("y", "height"))
    )


def test_a_job_depends_on_a_job_in_a_flow_and_then_on_the_whole_flow(page, actor, api, trade):
    report = done(api.post("jobs/", {"name": "report", "nodes": NODES})).json()
    put_online(api, report["id"])
    open_job(page, actor, report)
    press(page, "Dependencies")
    dialog = page.get_by_role("dialog", name="Dependencies of report")
    adding = page.get_by_role("dialog", name="Add a dependency")
    frame = dialog.locator(".graph-frame")

    press(dialog, "Add a dependency")
    pick(adding, "Flow", "trade")
    pick(adding, "Jobs", "fetch")
    adding.get_by_label("Period rule").select_option("Previous period")
    expect(adding.get_by_role("region")).to_contain_text("2090-03-01 02:00")
    confirm(page, "Add")
    row = dialog.get_by_role("row", name="fetch")
    expect(row.get_by_role("cell")).to_have_text(
        ["fetch", "trade", "Job in a flow", "Previous period", ""]
    )
    expect(dialog.locator(".graph-card")).to_have_count(2)
    assert lies_within(card(dialog, "fetch"), frame)
    assert not lies_within(card(dialog, "report"), frame)
    label, upstream = dialog.locator(".x6-edge text").bounding_box(), frame.bounding_box()
    assert upstream["x"] + upstream["width"] < label["x"]
    assert label["x"] + label["width"] < card(dialog, "report").bounding_box()["x"]

    press(dialog, "Add a dependency")
    pick(adding, "Flow", "trade")
    expect(adding).to_contain_text("Required, because")
    press(adding, "Add")
    expect(adding.get_by_role("alert")).to_be_visible()
    confirm(page, "Cancel")
    press(row, "Remove")
    confirm(page, "Remove")
    expect(frame).to_have_count(0)

    press(dialog, "Add a dependency")
    pick(adding, "Flow", "trade")
    confirm(page, "Add")
    expect(dialog.get_by_role("row", name="trade")).to_contain_text("Whole flow")
    expect(dialog.locator(".graph-card")).to_have_count(4)
    assert all(lies_within(card(dialog, name), frame) for name in ("fetch", "clean", "stock"))
    press(dialog, "Add a dependency")
    expect(adding).to_be_visible()
    expect(offered(adding, "Flow")).to_have_count(0)
    held = []
    page.route(
        lambda url: "/dependencies/graph/" in url or url.endswith("/dependencies/"),
        lambda route: held.append(route) if len(held) < 2 else route.continue_(),
    )
    with page.expect_request("**/dependencies/graph/*"):
        confirm(page, "Cancel")

    own = dialog.get_by_label("own previous run")
    with page.expect_request("**/dependencies/"):
        own.check()
    [link] = dialog.get_by_role("link", name="trade").element_handles()
    held[0].continue_()
    link.wait_for_element_state("hidden")  # the list was drawn anew, from before the click
    assert own.is_checked()
    held[1].continue_()
    expect(own).to_be_enabled()
    expect(own).to_be_checked()
    confirm(page, "Close")
    expect(page.locator(".job-revision")).to_have_text("Changed since revision 1")
    listed = api.get("dependencies/", {"job": report["id"]}).json()["dependencies"]
    assert sorted(one["type"] for one in listed) == ["flow", "self"]


def test_a_flow_shows_its_cycle_and_a_canvas_edge_is_read_only(page, actor, api, trade):
    finance = Flow(api, "finance")
    finance.job("ledger")
    done(api.post("dependencies/", {"flow": finance.id, "upstream_flow": trade.id}))
    done(finance.post("submit"))
    audit = done(api.post("jobs/", {"name": "audit"})).json()["id"]
    done(api.post("dependencies/", {"job": audit, "upstream_flow": finance.id}))
    page.goto(f"/s/{actor.space.key}/develop/flows/{trade.id}/")
    dialog = page.get_by_role("dialog").first

    choose(card(page, "clean"), "Dependencies")
    row = dialog.get_by_role("row", name="fetch")
    expect(row).to_contain_text("Drawn on the flow's canvas")
    expect(row.get_by_role("button", name="Remove")).to_have_count(0)
    expect(card(dialog, "audit")).to_have_count(0)
    dialog.get_by_label("Levels shown").select_option("All levels")
    expect(card(dialog, "audit")).to_have_count(1)
    confirm(page, "Close")

    press(page, "Dependencies")
    expect(dialog.locator(".graph-frame")).to_have_count(2)
    press(dialog, "Add a dependency")
    pick(page.get_by_role("dialog", name="Add a dependency"), "Flow", "finance")
    confirm(page, "Add")
    expect(dialog.get_by_role("alert")).to_contain_text("ledger")
