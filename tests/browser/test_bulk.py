"""Changing many jobs, and switching whole flows, in Operations."""

import pytest
from playwright.sync_api import expect

from jobs.models import Job
from tests.browser.develop import confirm, press
from tests.support.grants import done
from tests.workflows.support import Flow, put_online

pytestmark = pytest.mark.slow


def test_the_jobs_of_a_flow_are_renamed_scheduled_and_submitted(page, actor, api):
    flow = Flow(api)
    for name in ("orders", "sales"):
        flow.job(name)
    flow.job("empty", script=None)
    done(api.post("jobs/", {"name": "eu_sales"}))
    page.goto(f"/s/{actor.space.key}/bulk/?flow={flow.id}")
    bar, dialog = page.get_by_role("group", name="Selected jobs"), page.get_by_role("dialog")

    def change_all(label):
        page.get_by_label("Select all on this page").check()
        press(bar, label)
        expect(dialog).to_contain_text("This applies to 3 jobs.")

    change_all("Rename")
    dialog.get_by_label("Add in front").fill("eu_")
    expect(dialog.get_by_role("row", name="orders")).to_contain_text("eu_orders")
    expect(dialog.get_by_role("row").nth(1)).to_contain_text("Another job is named eu_sales.")
    confirm(page, "Rename")
    expect(dialog).to_contain_text("Changed: 2. Nothing to change: 0. Refused: 1.")
    confirm(page, "Close")
    orders = page.locator("#list").get_by_role("row", name="eu_orders")
    expect(orders).to_contain_text("No schedule")

    change_all("Schedule")
    confirm(page, "Save")
    expect(orders).to_contain_text("every day at 02:00")

    change_all("Tags")  # in a list that has been refreshed
    confirm(page, "Cancel")
    toast = page.locator(".toasts").bounding_box()
    assert toast is None or toast["y"] + toast["height"] < bar.bounding_box()["y"]

    change_all("Submit")
    confirm(page, "Submit")
    expect(dialog.get_by_role("row", name="eu_empty")).to_contain_text("not been configured")
    assert flow.blocks("revision") == {"eu_orders": 1, "sales": 1, "eu_empty": None}


def test_a_selection_can_take_in_the_other_pages(page, actor, api):
    first = Job.objects.get(pk=Flow(api).job("first"))
    shared = ("space", "owner", "run_as", "updated_by", "queue", "draft", "version")
    fields = {name: getattr(first, name) for name in shared}
    Job.objects.filter(pk=first.pk).update(tags=["daily", "us"])
    Job.objects.bulk_create(Job(name=f"copy {number}", **fields) for number in range(51))
    page.goto(f"/s/{actor.space.key}/bulk/?search=copy")
    bar = page.get_by_role("group", name="Selected jobs")

    page.get_by_label("Select all on this page").check()
    press(bar, "Select all 51")
    press(bar, "Tags")
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("combobox", name="Tags", exact=True).fill("eu")
    dialog.get_by_text("Add “eu”").click()
    expect(dialog.get_by_role("listbox")).to_be_hidden()
    confirm(page, "Save")

    expect(page.get_by_text("Done for 51 jobs.")).to_be_visible()
    assert [job.name for job in actor.space.jobs.exclude(tags=["eu"])] == ["first"]


def test_an_operator_freezes_a_flow_and_takes_it_offline(page_as, actor, api, member):
    flow = Flow(api)
    jobs = [flow.job("orders"), flow.job("sales")]
    done(flow.post("submit"))
    for job in jobs:
        put_online(api, job)
    page = page_as(member("operator"))
    page.goto(f"/s/{actor.space.key}/flows/")
    row = page.get_by_role("row", name="chain")

    press(row, "Freeze")
    expect(page.get_by_role("dialog")).to_contain_text("This applies to 2 jobs of chain.")
    confirm(page, "Freeze")
    expect(row).to_contain_text("Frozen 2")

    row.get_by_role("checkbox").check()
    bar = page.get_by_role("group", name="Selected flows")
    expect(bar.get_by_role("button", name="Go online")).to_be_disabled()
    press(bar, "Go offline")
    confirm(page, "Go offline")
    expect(row).to_contain_text("Offline 2")
