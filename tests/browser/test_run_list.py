import re

import pytest
from playwright.sync_api import expect

from jobs.models import State
from tests.browser.support import pick
from tests.support.runs import JOB, recorded_run

pytestmark = pytest.mark.slow

ENDLESS = JOB.replace("select 1", '"select count(*) from (select generate_series(1, 1e12)) s"')


def test_paging_sorting_and_filtering_are_kept_in_the_address(page, actor, apply_yaml):
    apply_yaml(JOB)
    apply_yaml(JOB.replace("daily_sales", "stock"))
    sales, stock = actor.space.jobs.order_by("name")
    recorded_run(stock, state=State.FAILED)
    for _ in range(51):
        recorded_run(sales)
    page.goto(f"/s/{actor.space.key}/runs/")
    rows, pages = page.locator("tbody tr"), page.get_by_role("navigation", name="Pages")

    pages.get_by_role("link", name="2").click()
    expect(pages).to_contain_text("51–52 of 52")
    page.get_by_role("link", name="Run", exact=True).click()
    expect(pages).to_contain_text("1–50 of 52")
    expect(rows.first).to_contain_text("stock")
    pick(page.get_by_role("combobox", name="Job"), "stock")
    expect(rows).to_have_count(1)
    page.get_by_label("State").select_option("Succeeded")
    expect(page.get_by_role("heading", name="Nothing matches.")).to_be_visible()
    expect(page).to_have_url(re.compile(rf"\?sort=run&job={stock.pk}&state=succeeded$"))
    page.get_by_role("link", name="Clear the filters").click()
    expect(rows).to_have_count(50)


def test_a_run_is_stopped_resumed_and_rerun_while_the_list_follows(page, actor, api, apply_yaml):
    apply_yaml(ENDLESS)
    api.post(f"jobs/{actor.space.jobs.get().pk}/runs/", {})
    actor.space.jobs.update(name="daily_sales" * 8)
    page.goto(f"/s/{actor.space.key}/runs/")
    states, dialog = page.locator("tbody .state"), page.get_by_role("dialog")

    page.get_by_role("button", name="Stop").click()
    question = dialog.get_by_text("daily_sales" * 8)
    assert question.evaluate("(text) => text.scrollWidth <= text.clientWidth")
    actor.space.jobs.update(name="daily_sales")
    dialog.get_by_role("button", name="Stop").click()
    expect(states).to_have_text(["Cancelled"])
    apply_yaml(JOB)
    page.get_by_role("button", name="Resume").click()
    dialog.get_by_role("button", name="Resume").click()
    expect(states).to_have_text(["Succeeded"])
    page.get_by_role("button", name="Rerun").click()
    dialog.get_by_role("button", name="Rerun").click()
    expect(states).to_have_text(["Succeeded", "Succeeded"])
