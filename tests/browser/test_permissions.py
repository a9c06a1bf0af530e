"""Granting, switching on, working as a confined member, and sharing."""

import pytest
from playwright.sync_api import expect

from headrace.spaces import members
from headrace.spaces.models import Role
from tests.browser.develop import card, confirm, drawer, open_job, press, script_box
from tests.browser.support import pick
from tests.permissions.support import apply, sql_job
from tests.support.grants import done, give, held, switch

pytestmark = pytest.mark.slow

TABLES = [
    {"name": name, "columns": {"id": "integer", "amount": "numeric"}}
    for name in ("stg.open", "stg.secret", "dws.result")
]
REGIONS = {"name": "mdm.regions", "model_version": "2.1", "columns": {"name": "text"}}
COPY = "insert into dws.result select * from stg.open"


def grant(page, member, *names):
    dialog = page.get_by_role("dialog").last
    for label, choices in {"Members": [member.user.username], "Objects": names}.items():
        for choice in choices:
            pick(dialog.get_by_role("combobox", name=label), choice)
        dialog.get_by_role("heading").click()
    confirm(page, "Grant")


def test_an_administrator_switches_on_grants_changes_and_revokes(
    page, actor, api, member, job_named
):
    developer = member("developer")
    user = developer.user.username
    source = {"name": "shop", "url": "postgresql://reader@127.0.0.1:1/shop"}
    tables = [*TABLES, REGIONS]
    done(apply(api, tables=tables, sources=[source], jobs=[sql_job("copy", COPY, run_as=user)]))
    rows = page.locator("#list tbody tr")

    page.goto(f"/s/{actor.space.key}/settings/permissions/")
    business = page.get_by_role("switch", name="Business permissions")
    business.click()
    expect(page.get_by_role("dialog")).to_contain_text("Jobs need 2 permissions")
    confirm(page, "Cancel")
    expect(business).not_to_be_checked()
    business.click()
    press(page.get_by_role("dialog"), "Switch on")
    expect(business).to_be_checked()
    assert held(api, developer) == {("stg.open", "read"), ("dws.result", "write")}

    press(page, "Grant permissions")
    press(page.get_by_role("dialog"), "Grant")
    expect(page.get_by_role("dialog")).to_contain_text("Choose at least one member.")
    page.get_by_role("combobox", name="Objects").focus()
    expect(page.get_by_role("option", name="mdm.regions · model 2.1")).to_be_visible()
    grant(page, developer, "ads.*", "stg.secret")
    expect(rows).to_have_count(4)
    rows.filter(has_text="ads.*").get_by_role("combobox").select_option("write")
    expect(page.locator("#list [data-name='ads.*'] option[selected]")).to_have_text(
        "Read and write"
    )

    page.get_by_role("searchbox", name="Search permissions").fill("stg.")
    expect(rows).to_have_count(2)
    page.get_by_label("Select all on this page").check()
    press(page.locator(".selection-bar"), "Revoke")
    confirm(page, "Revoke")
    expect(page.locator("[data-missing]").first).to_contain_text("Jobs need 1 permission")
    assert held(api, developer) == {("ads.*", "write"), ("dws.result", "write")}
    press(page, "Review")
    confirm(page, "Grant all")
    expect(rows).to_have_count(1)

    [shop] = api.get("sources/").json()["results"]
    page.goto(f"/s/{actor.space.key}/sources/{shop['id']}/")
    access = page.get_by_role("region", name="Access")
    expect(access).to_contain_text("switched off")
    press(access, "Grant")
    grant(page, developer)
    expect(access.get_by_role("listitem")).to_contain_text(user)
    access.get_by_role("button", name="Revoke").click()
    confirm(page, "Revoke")
    expect(access.get_by_role("listitem")).to_have_count(0)

    open_job(page, actor, job_named("copy"))
    press(page, "Properties")
    press(access, "Grant")
    grant(page, developer)
    expect(access.get_by_role("listitem")).to_contain_text("Operate")
    assert ("copy", "operate") in held(api, developer)


def test_a_confined_member_is_offered_only_what_they_may_use(
    page_as, actor, api, member, job_named
):
    developer = member("developer")
    own = sql_job("own", COPY, owner=developer.user.username, run_as=developer.user.username)
    own["nodes"].append({"name": "pull", "type": "table_import", "configured": False})
    done(apply(api, tables=TABLES, jobs=[sql_job("other", COPY), own]))
    give(api, developer, "table", "stg.open")
    give(api, developer, "table", "dws.*", right="write")
    switch(api)
    page = page_as(developer)

    page.goto(f"/s/{actor.space.key}/tables/")
    expect(page.locator("#list tbody a")).to_have_text(["dws.result", "stg.open"])
    page.get_by_role("link", name="stg.open").click()
    expect(page.get_by_role("button", name="Edit")).to_be_disabled()
    expect(page.get_by_role("region", name="Access").get_by_role("listitem")).to_have_count(1)
    expect(page.get_by_role("button", name="Grant")).to_have_count(0)

    open_job(page, developer, job_named("other"))
    expect(page.locator(".job-status")).to_have_text("Read-only")
    expect(page.get_by_text("You have no permission to operate this job")).to_be_visible()
    expect(page.get_by_role("button", name="Run", exact=True)).to_have_count(0)

    page.get_by_role("treeitem", name="own").click()
    expect(page.locator(".job-status")).to_have_text("Saved")
    card(page, "pull").dblclick()
    target = drawer(page).get_by_role("combobox", name="Target")
    target.focus()
    offered = page.locator(f"#{target.get_attribute('aria-controls')} [role=option]")
    expect(offered).to_have_text(["dws.result"])
    press(drawer(page), "Close")

    card(page, "a").dblclick()
    expect(drawer(page).locator(".sql-table .mono")).to_have_text(["dws.result", "stg.open"])
    script_box(page).fill("select 1;\ndelete from stg.open")
    press(drawer(page), "Save")
    expect(drawer(page).locator(".sql-node")).to_contain_text(
        "no permission to write table stg.open"
    )
    press(drawer(page), "Close")
    confirm(page, "Discard")

    press(page, "Properties")
    pick(page.get_by_role("dialog").get_by_role("combobox", name="Owner"), actor.user.username)
    confirm(page, "Save")
    expect(page.locator(".job-status")).to_have_text("Read-only")


def test_a_shared_table_is_listed_and_completed_in_the_other_space_until_withdrawn(
    page, page_as, actor, api, api_as, outsider
):
    theirs = api_as(outsider)
    done(apply(api, tables=[*TABLES, REGIONS]))
    done(apply(theirs, jobs=[sql_job("report", "select 1")]))
    members.grant(outsider.space, actor.user, Role.VIEWER)
    name = f"{actor.space.key}_dws.result"

    page.goto(f"/s/{actor.space.key}/tables/")
    page.get_by_role("link", name="dws.result").click()
    shares = page.get_by_role("region", name="Shared with")
    press(shares, "Share")
    confirm(page, "Share")
    expect(shares).to_contain_text(name)

    there = page_as(outsider)
    there.goto(f"/s/{outsider.space.key}/shared-tables/")
    there.get_by_text("2 columns").click()
    expect(there.get_by_role("row", name=name).get_by_text("amount")).to_be_visible()
    open_job(there, outsider, theirs.get("jobs/").json()["results"][0])
    card(there, "a").dblclick()
    script_box(there).fill("")
    script_box(there).press_sequentially(f"select * from {actor.space.key[:4]}")
    there.get_by_role("option", name=name).click()
    script_box(there).press_sequentially(" r where r.am")
    there.get_by_role("option", name="amount").click()
    expect(script_box(there)).to_have_text(f"select * from {name} r where r.amount")

    page.goto(f"/s/{actor.space.key}/shared-tables/ours/")
    press(page, "Share tables")
    pick(page.get_by_role("dialog").get_by_role("combobox", name="Tables"), "mdm.regions")
    page.get_by_role("dialog").get_by_role("heading").click()
    confirm(page, "Share")
    expect(page.locator("#list tbody tr")).to_have_count(2)
    press(page.get_by_role("row", name="dws.result"), "Withdraw")
    confirm(page, "Withdraw")
    assert [one["name"] for one in theirs.get("sql/tables/").json()] == [
        f"{actor.space.key}_mdm.regions"
    ]
    there.goto(f"/s/{outsider.space.key}/shared-tables/")
    expect(there.get_by_role("row", name="mdm.regions")).to_contain_text("Model version 2.1")
