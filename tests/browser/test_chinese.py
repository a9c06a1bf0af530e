import pytest
from playwright.sync_api import expect

from tests.browser.develop import CHAIN, press

pytestmark = pytest.mark.slow


def test_pages_dialogs_and_an_earlier_log_follow_the_chosen_language(
    page, actor, apply_yaml, run_job
):
    apply_yaml(CHAIN)
    run = run_job("chain")["run"]
    page.goto(f"/s/{actor.space.key}/runs/{run['id']}/")
    page.get_by_role("tab", name="Log").click()
    expect(page.get_by_role("log")).to_contain_text("Line 1: INSERT took")

    press(page, "Language")
    press(page, "简体中文")

    expect(page.get_by_role("link", name="运维监控")).to_be_visible()
    page.get_by_role("tab", name="日志").click()
    expect(page.get_by_role("log")).to_contain_text("第 1 行：INSERT 耗时")
    press(page, "全部重跑")
    expect(page.get_by_role("dialog")).to_contain_text("使用当前的作业")
