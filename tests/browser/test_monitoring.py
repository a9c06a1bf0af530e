"""An operator's morning: from the overview to the runs behind it, and on to mending them."""

import re
from datetime import timedelta

import pytest
from django.db.models import F
from playwright.sync_api import expect

from jobs.models import Attempt, Run, State
from tests.browser.develop import BROKEN_CHAIN, CHAIN, confirm, held, press, run_state
from tests.support import wait_until
from tests.support.runs import JOB, ended_ago, recorded_run

pytestmark = pytest.mark.slow


def test_from_the_overview_to_actions_on_several_runs(page, actor, api, apply_yaml):
    apply_yaml(JOB.replace("daily_sales", '"<b>sales"'))
    job = actor.space.jobs.get()
    states = [State.SUCCEEDED, State.FAILED, State.TIMED_OUT, State.FROZEN]
    _, failed, *_ = [recorded_run(job, state=state) for state in states]
    recorded_run(job, state=State.FAILED, **ended_ago(days=3))
    page.goto(f"/s/{actor.space.key}/")
    page.get_by_role("link", name="Operations").click()

    expect(page.get_by_role("link", name="Success rate 33.3%")).to_be_visible()
    expect(page.get_by_text("Scheduler ticked at")).to_be_visible()
    expect(page.get_by_role("region", name="Workers")).to_contain_text("Taking work")
    page.get_by_label("Period").select_option("Last 7 days")
    failing = page.get_by_role("region", name="Failing jobs")
    expect(failing.get_by_role("row", name="<b>sales 3")).to_be_visible()
    page.locator("#trend-chart path[fill='#862e9c']:not([d*='l0 0']):not([transform])").click()
    badges, dialog = page.locator("tbody .state"), page.get_by_role("dialog")
    expect(badges).to_have_text(["Timed out"])
    page.get_by_role("link", name="Remove").click()
    expect(page).to_have_url(re.compile(r"\?state=timed_out$"))
    page.get_by_label("State").select_option("All states")
    expect(badges).to_have_count(5)

    bar = page.get_by_role("group", name="Selected runs")
    page.get_by_label("Select all on this page").check()
    page.locator("[data-select]").first.uncheck()
    expect(bar.get_by_role("button", name="Stop")).to_be_disabled()
    press(bar, "Resume")
    expect(dialog).to_contain_text("3 of the 4 selected runs")
    api.post(f"runs/{failed.pk}/mark-succeeded/")  # a colleague is quicker
    confirm(page, "Resume")
    expect(dialog).to_contain_text(f"Done: 2. Refused: 1.#{failed.pk}Only a run that ended")
    confirm(page, "Close")
    expect(badges).to_have_text(["Failed", *["Succeeded"] * 4])

    page.locator("[data-select]").first.check()
    press(bar, "Mark as succeeded")
    confirm(page, "Mark as succeeded")
    expect(badges).to_have_text(["Succeeded"] * 5)
    expect(bar).to_be_hidden()


def test_a_runs_page_explains_waits_and_draws_its_timeline(page, actor, apply_yaml, start_job):
    apply_yaml(BROKEN_CHAIN)
    with held(actor, "stg.numbers"):
        run = start_job("chain")["id"]
        page.goto(f"/s/{actor.space.key}/runs/{run}/")
        expect(page.get_by_role("row", name="second")).to_contain_text("It waits for first.")
    expect(run_state(page)).to_have_text("Failed")
    night = timedelta(hours=8)
    times = ["due_at", "started_at", "finished_at"]
    Attempt.objects.filter(node__run=run).update(**{name: F(name) - night for name in times})
    Run.objects.filter(pk=run).update(
        created_at=F("created_at") - night, started_at=F("started_at") - night
    )
    apply_yaml(CHAIN)
    press(page, "Resume")
    confirm(page, "Resume")
    expect(run_state(page)).to_have_text("Succeeded")

    page.get_by_role("tab", name="Timeline").click()
    lane = page.get_by_role("tabpanel").get_by_role("group", name="second")
    first, gap, second = (
        lane.get_by_role("img", name=name).bounding_box()
        for name in ["Attempt 1 · Failed", "Nothing ran", "Attempt 2 · Succeeded"]
    )
    assert first["x"] < gap["x"] < second["x"]
    assert gap["width"] < lane.bounding_box()["width"] / 2

    frozen = recorded_run(actor.space.jobs.get(), state=State.FROZEN, started_at=None)
    page.goto(f"/s/{actor.space.key}/runs/{frozen.pk}/")
    expect(page.get_by_role("heading", name="No node was run")).to_be_visible()
    press(page, "Mark as succeeded")
    confirm(page, "Mark as succeeded")
    expect(page.get_by_text("This run was marked as succeeded.")).to_be_visible()


def test_a_limit_saved_in_the_settings_has_the_tick_delete_an_old_log(page, actor, apply_yaml):
    apply_yaml(JOB)
    run = recorded_run(actor.space.jobs.get(), **ended_ago(days=3))
    page.goto(f"/s/{actor.space.key}/")
    page.get_by_role("link", name="Settings").click()
    page.get_by_label("Days to keep runs").clear()
    page.get_by_label("Days to keep logs").fill("2")
    with page.expect_navigation():
        press(page, "Save")
    expect(page.get_by_label("Days to keep runs")).to_be_empty()

    wait_until(Run.objects.filter(pk=run.pk, log_dropped=True).exists)
    page.goto(f"/s/{actor.space.key}/runs/{run.pk}/")
    page.get_by_role("tab", name="Log").click()
    expect(page.get_by_role("tabpanel")).to_contain_text("has been deleted")
