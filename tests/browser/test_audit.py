import pytest
from playwright.sync_api import expect

from tests.browser.support import pick
from tests.support.grants import done, give

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"


def test_an_administrator_finds_and_downloads_what_a_member_did(
    actor, api, api_as, member, page, page_as
):
    developer = member("developer")
    done(api_as(developer).post("jobs/", {"name": MARKUP}))
    give(api, developer, "job", MARKUP)
    done(api.patch(api.root, {"keep_runs_days": 30}))

    page.goto(f"/s/{actor.space.key}/settings/general/")
    page.get_by_role("link", name="Audit log").click()
    actions = page.locator(".audit-action")
    expect(actions).to_contain_text(["days to keep runs: 400 → 30", "Granted operate", MARKUP])

    pick(page.get_by_role("combobox", name="User"), developer.user.username)
    expect(actions).to_have_text([f"Created job {MARKUP}"])
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    _header, row = download.value.path().read_text("utf-8").splitlines()
    assert f"Created job {MARKUP}" in row

    chinese = page_as(actor, "zh-CN")
    chinese.goto(f"/s/{actor.space.key}/settings/audit/?category=data")
    expect(chinese.locator(".audit-action")).to_have_text(["下载了 audit-log.csv"])
