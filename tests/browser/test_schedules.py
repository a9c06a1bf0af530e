"""Scheduling a job in Develop, and switching jobs in Operations."""

import re
from datetime import timedelta

import pytest
from django.db.models import F
from playwright.sync_api import expect

from scheduling.models import Schedule
from tests.browser.develop import CHAIN, card, confirm, drawer, held, open_job, press
from tests.support import wait_until

# Far enough ahead for no time to come while a test runs.
LATER = "{every: week, weekdays: [tue], at: ['03:00', '04:00'], valid_from: 2990-01-01}"
THREE_JOBS = f"""{CHAIN}    schedule: {LATER}
  - {{name: plain, schedule: {LATER}, nodes: [{{name: one, type: sql, script: select 1}}]}}
  - name: expired
    schedule: {{cron: "0 2 * * *", valid_until: 2020-01-01}}
    nodes: [{{name: one, type: sql, script: select 1}}]
"""


def switch(page, item):
    page.get_by_title("Job status").click()
    page.get_by_role("menuitem", name=item, exact=True).click()


@pytest.mark.slow
def test_a_job_goes_from_the_schedule_form_to_a_scheduled_run(
    page, actor, api, apply_yaml, job_named
):
    apply_yaml(CHAIN)
    job = job_named("chain")
    open_job(page, actor, job)
    status, dialog = page.get_by_title("Job status"), page.get_by_role("dialog")
    preview = page.get_by_role("region", name="What the schedule means")
    expect(status).to_have_text("Offline")

    press(page, "Submit")
    page.get_by_label("Go online after submitting").check()
    confirm(page, "Submit")
    expect(preview).to_contain_text("Runs every day at 02:00")
    expect(preview.get_by_role("listitem")).to_have_count(5)

    dialog.get_by_label("Hourly").check()
    dialog.get_by_label("Hours apart").fill("2")
    dialog.get_by_label("From", exact=True).select_option("08:00")
    dialog.get_by_label("Sun").uncheck()
    expect(preview).to_contain_text("every 2 hours from 08:00 to 22:00, every Monday to Saturday")

    dialog.get_by_role("radio", name="Cron").check()
    lines = dialog.get_by_label("Cron lines")
    expect(lines).to_have_value("0 8-23/2 * * MON,TUE,WED,THU,FRI,SAT")
    lines.fill("0 1 * * ?\n\n0 12 15W * ?")
    press(dialog, "Save")
    expect(dialog.get_by_role("alert")).to_contain_text("Line 3: Day field: W")

    dialog.get_by_label("Weekly").check()
    dialog.get_by_label("Mon", exact=True).uncheck()
    expect(dialog.get_by_role("group", name="On these days")).to_contain_text("at least one day")

    dialog.get_by_label("Monthly").check()
    dialog.get_by_role("checkbox", name="Last day").check()
    press(dialog, "Add a time")
    expect(preview).to_contain_text("on day 1 and the last day of every month at 02:00 and 03:00")

    dialog.get_by_label("Daily").check()
    dialog.get_by_role("button", name="Remove this time").first.click()
    dialog.get_by_label("Time of day").fill("01:30")
    dialog.get_by_label("Priority").select_option("Low")
    dialog.get_by_label("Timeout (minutes)").fill("45")
    dialog.get_by_label("Times missed").select_option("Run only the latest")
    confirm(page, "Save")
    expect(status).to_have_text("Online")
    expect(page.get_by_role("treeitem", name="chain")).to_have_attribute("title", "chain · Online")
    saved = job_named("chain")
    assert (saved["priority"], saved["timeout_minutes"], saved["revision"]) == ("low", 45, 1)
    schedule = Schedule.objects.filter(job=job["id"])
    assert schedule.get().spec == {
        "every": "day",
        "at": ["01:30"],
        "overlap": "wait",
        "catch_up": "latest",
    }

    schedule.update(due_at=F("due_at") - timedelta(days=1))
    wait_until(actor.space.runs.exists)
    page.goto(f"/s/{actor.space.key}/schedules/")
    row = page.get_by_role("row", name="chain")
    expect(row).to_contain_text(re.compile(r"Succeeded\s+\S+ 01:30:00"))
    row.get_by_role("link", name="All runs of this job").click()
    expect(page.locator("tr[data-run]")).to_contain_text(re.compile("Succeeded.*Scheduled", re.S))

    open_job(page, actor, job)
    switch(page, "Freeze")
    confirm(page, "Freeze")
    expect(status).to_have_text("Frozen")
    press(page, "Schedule")
    expect(dialog.get_by_label("Time of day")).to_have_value("01:30")
    dialog.get_by_label("No schedule").check()
    press(dialog, "Save")
    expect(dialog.get_by_role("alert")).to_contain_text("offline before removing its schedule")
    confirm(page, "Cancel")
    switch(page, "Go offline")
    confirm(page, "Go offline")
    expect(status).to_have_text("Offline")


@pytest.mark.slow
def test_an_operator_switches_several_jobs_and_is_told_which_were_refused(
    page_as, actor, member, api, apply_yaml, job_named, start_job
):
    apply_yaml(THREE_JOBS)
    for name in ["chain", "plain", "expired"]:
        api.post(f"jobs/{job_named(name)['id']}/submit/")
    page = page_as(member("operator"))
    page.goto(f"/s/{actor.space.key}/schedules/")
    bar, dialog = page.get_by_role("group", name="Selected jobs"), page.get_by_role("dialog")
    statuses = page.locator("tbody td:nth-child(3)")

    page.get_by_label("Select all on this page").check()
    expect(bar.get_by_role("button", name="Unfreeze")).to_be_disabled()
    press(bar, "Go online")
    press(dialog, "Go online")
    expect(dialog).to_contain_text(re.compile("1 job did not go online.*expired.*no time left"))
    confirm(page, "Close")
    expect(statuses).to_have_text(["Online", "Offline", "Online"])

    plain = page.get_by_role("row", name="plain")
    press(plain, "Freeze")
    confirm(page, "Freeze")
    press(plain, "Unfreeze")
    expect(plain).to_contain_text("Online")
    press(plain, "Schedule")
    expect(dialog.get_by_label("Tue")).to_be_checked()
    expect(dialog.get_by_label("First day")).to_have_value("2990-01-01")
    expect(dialog.get_by_label("Priority")).to_be_disabled()
    confirm(page, "Close")

    with held(actor, "stg.numbers"):
        run = start_job("chain")
        page.get_by_label("Select all on this page").check()
        press(bar, "Go offline")
        expect(dialog).to_contain_text("Take 2 jobs offline?")
        dialog.get_by_label("Also stop the 1 unfinished run").check()
        confirm(page, "Go offline")
        wait_until(lambda: api.get(f"runs/{run['id']}/").json()["state"] == "cancelled")
    expect(statuses).to_have_text(["Offline"] * 3)


def test_the_drawer_leaves_its_node_in_sight(page, actor, apply_yaml, job_named):
    apply_yaml(CHAIN)
    page.set_viewport_size({"width": 1280, "height": 720})
    open_job(page, actor, job_named("chain"))
    node = card(page, "second")
    before = node.bounding_box()

    node.dblclick()

    wait_until(
        lambda: node.bounding_box()["x"] + before["width"] < drawer(page).bounding_box()["x"]
    )
    assert node.bounding_box()["x"] > page.locator(".canvas").bounding_box()["x"]
    press(drawer(page), "Close")
    wait_until(lambda: round(node.bounding_box()["x"] - before["x"]) == 0)
