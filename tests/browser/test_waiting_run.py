"""The page of a run that waits for other jobs."""

import pytest
from playwright.sync_api import expect

from tests.browser.develop import run_state
from tests.scheduling.chain import Chain

pytestmark = pytest.mark.slow
DAILY = "0 1 * * *"


def test_it_leads_to_the_root_blocker_and_can_go_without_it(page, actor, bench):
    chain = Chain(bench)
    orders = chain.job("orders", DAILY)
    report = chain.job("report", DAILY, chain.job("sales", DAILY, orders))
    chain.plan("01 01:00")
    chain.work(failing=["orders 01 01:00"])

    page.goto(f"/s/{actor.space.key}/runs/{chain.run(report, '01 01:00').pk}/")
    expect(page.get_by_role("region", name="Waiting for")).to_contain_text("run of sales")
    root = page.get_by_role("region", name="Held up at the root by")
    expect(root).to_contain_text("The run of orders for 2090-03-01 01:00 did not succeed.")
    root.get_by_role("link").click()
    expect(run_state(page)).to_have_text("Failed")

    page.go_back()
    page.get_by_role("button", name="Run without waiting").click()
    page.get_by_role("dialog").get_by_role("button", name="Run without waiting").click()
    expect(run_state(page)).to_have_text("Running")
    expect(root).to_be_hidden()
