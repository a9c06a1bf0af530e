"""The page of one run."""

import csv

import pytest
from playwright.sync_api import expect

from jobs.models import LogLine
from tests.browser.develop import BROKEN_CHAIN, CHAIN, card, confirm, held, press, run_state
from tests.browser.support import open_tab

pytestmark = pytest.mark.slow


def open_run(page, actor, run):
    page.goto(f"/s/{actor.space.key}/runs/{run['id']}/")


def test_it_follows_a_run_to_its_end(page, actor, apply_yaml, start_job):
    apply_yaml(CHAIN + "    params: {day: '{yyyyMMdd}'}")
    with held(actor, "dws.numbers"):
        open_run(page, actor, start_job("chain", business_date="2024-02-29"))
        expect(card(page, "second")).to_contain_text("Running")
        expect(page.get_by_role("button", name="Stop")).to_be_visible()
    expect(run_state(page)).to_have_text("Succeeded")
    expect(page.get_by_role("button", name="Stop")).to_be_hidden()
    for fact in ["2024-02-29", "day = 20240229", actor.user.username]:
        expect(page.locator(".run-page-facts")).to_contain_text(fact)

    card(page, "apart").click()
    expect(page.get_by_role("rowheader")).to_have_text(["apart"])
    expect(open_tab(page, "Log")).to_contain_text("select 'apart'")
    expect(page.get_by_role("log")).not_to_contain_text("insert")


def test_it_shows_attempts_and_reruns_the_job_as_it_was_or_as_it_is(
    page, actor, apply_yaml, run_job
):
    apply_yaml(BROKEN_CHAIN)
    failed = run_job("chain")["run"]
    apply_yaml(CHAIN)
    open_run(page, actor, failed)
    press(page, "Resume")
    expect(page.get_by_role("dialog")).to_contain_text("only what has been submitted counts")
    page.get_by_label("The job as it was").check()
    confirm(page, "Resume")
    press(page.get_by_role("row", name="second"), "2")
    expect(page.get_by_role("row", name="Attempt 2")).to_contain_text("division by zero")

    press(page, "Rerun all")
    press(page.get_by_role("dialog"), "Rerun all")
    expect(run_state(page)).to_have_text("Succeeded")
    assert not page.url.endswith(f"/runs/{failed['id']}/")


def test_a_long_log_shows_its_tail(page, actor, apply_yaml, run_job):
    apply_yaml(CHAIN)
    run = run_job("chain")["run"]
    last = LogLine.objects.filter(run=run["id"]).values("run_id", "at", "level", "message").last()
    LogLine.objects.bulk_create(LogLine(**last, node=f"n{number}") for number in range(2500))
    open_run(page, actor, run)
    log = open_tab(page, "Log")
    expect(log.get_by_text("n2499")).to_be_in_viewport()
    expect(log.locator(".run-log-line")).to_have_count(2000)
    expect(log).to_contain_text("Only the last 2,000 lines are shown.")


def test_rejected_rows_are_paged_and_downloaded(page, actor, apply_yaml, run_job, postgres_source):
    postgres_source.execute(
        "create table codes as select n as id, 'too long ' || n as code"
        " from generate_series(1, 60) n"
    )
    apply_yaml(f"""
        headrace: 1
        sources: [{{name: shop, url: "{postgres_source.url_with_password}"}}]
        tables: [{{name: stg.codes, columns: {{id: integer, code: varchar(3)}}}}]
        jobs:
          - name: load
            nodes:
              - name: pull
                type: table_import
                source: shop
                table: codes
                target: stg.codes
                max_bad_rows: 100
    """)
    open_run(page, actor, run_job("load")["run"])
    rejected = open_tab(page, "Rejected rows 60")
    expect(rejected.locator("tbody tr")).to_have_count(50)
    press(rejected, "Next")
    expect(rejected).to_contain_text("51–60 of 60")
    with page.expect_download() as download:
        rejected.get_by_role("link", name="Download CSV").click()
    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert {row["code"] for row in rows} == {f"too long {n}" for n in range(1, 61)}
