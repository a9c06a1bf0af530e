"""Backfilling from the dialog, and rerunning with everything downstream."""

import pytest
from playwright.sync_api import expect

from tests.browser.develop import confirm, press
from tests.support.grants import done

pytestmark = pytest.mark.slow

TWO_JOBS = """
    headrace: 1
    jobs:
      - name: orders
        schedule: {cron: "30 1 * * *"}
        nodes: [{name: one, type: sql, script: select 1}]
      - name: report
        depends_on: [{job: orders}]
        nodes: [{name: one, type: sql, script: select 1}]
"""
PATIENCE = 60_000


def test_a_job_is_backfilled_and_rerun_with_its_downstream(page, actor, api, apply_yaml, job_named):
    apply_yaml(TWO_JOBS)
    for name in "orders", "report":
        done(api.post(f"jobs/{job_named(name)['id']}/submit/"))
    page.goto(f"/s/{actor.space.key}/schedules/")
    page.get_by_role("row", name="orders").get_by_role("button", name="Backfill").click()
    dialog, summary = page.get_by_role("dialog"), page.locator(".backfill-summary")
    dialog.get_by_label("Last planned date").fill("2024-03-02")
    expect(dialog).to_contain_text("is before the first")
    dialog.get_by_label("First planned date").fill("2024-03-01")
    dialog.get_by_label("With everything downstream").check()
    expect(dialog).to_contain_text("Jobs: 2. Runs: 4.")
    dialog.get_by_label("report").uncheck()
    expect(dialog).to_contain_text("Jobs: 1. Runs: 2.")
    dialog.get_by_label("report").check()
    expect(dialog).to_contain_text("Jobs: 2. Runs: 4.")
    dialog.get_by_role("button", name="Start the backfill").click()
    expect(summary).to_contain_text("4 / 4", timeout=PATIENCE)

    page.get_by_role("link", name="#").first.click()
    page.get_by_role("button", name="Rerun with downstream").click()
    expect(dialog).to_contain_text("Jobs: 2. Runs: 2.")
    dialog.get_by_role("button", name="Rerun with downstream").click()
    expect(summary).to_contain_text("2 / 2", timeout=PATIENCE)
    page.get_by_role("link", name="Backfills").click()
    expect(page.get_by_role("row", name="orders")).to_have_count(2)
    actor.space.backfills.filter(rerun_of=None).update(state="failed")
    page.reload()
    press(page, "Cancel the backfill")
    expect(dialog.get_by_role("button")).to_have_text(["Keep the backfill", "Cancel the backfill"])
    confirm(page, "Keep the backfill")
    page.get_by_role("button", name="New backfill").click()
    dialog.get_by_role("combobox").click()
    dialog.get_by_role("option", name="report").click()
    expect(dialog).to_contain_text("Jobs: 1. Runs: 7.")
