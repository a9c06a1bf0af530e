"""Runs and trials, started and watched on the canvas."""

import pytest
from playwright.sync_api import expect

from tests.browser.develop import (
    BROKEN_CHAIN,
    CHAIN,
    card,
    choose,
    confirm,
    drawer,
    held,
    open_job,
    press,
    run,
    run_state,
    script_box,
)

pytestmark = pytest.mark.slow


def test_an_operator_runs_a_job_finds_it_again_and_stops_it(
    page_as, member, apply_yaml, job_named, warehouse_sql
):
    apply_yaml(CHAIN)
    operator = member("operator")
    page = page_as(operator)
    open_job(page, operator, job_named("chain"))
    with held(operator, "dws.numbers"):
        run(page)
        expect(card(page, "second")).to_contain_text("Running")
        page.reload()
        expect(card(page, "first")).to_contain_text("Succeeded2 rows")
        expect(card(page, "second")).to_contain_text("Running")
        press(page, "Stop")
        expect(run_state(page)).to_have_text("Cancelled")
    expect(card(page, "second")).to_contain_text("Cancelled")
    assert warehouse_sql("select * from {dws}.numbers") == []

    press(page, "Close the run")
    expect(card(page, "second")).not_to_contain_text("Cancelled")
    press(page, "Runs")
    confirm(page, "Show here")
    expect(card(page, "second")).to_contain_text("Cancelled")


def test_a_failed_run_is_mended_and_resumed_without_repeating_what_succeeded(
    page, actor, apply_yaml, job_named, warehouse_sql
):
    apply_yaml(BROKEN_CHAIN)
    open_job(page, actor, job_named("chain"))
    run(page)
    expect(run_state(page)).to_have_text("Failed")
    expect(page.get_by_role("alert")).to_contain_text("division by zero")
    choose(card(page, "second"), "Show its log")
    expect(page.get_by_role("log")).to_contain_text("division by zero")
    expect(page.get_by_role("log")).not_to_contain_text("first")

    card(page, "second").dblclick()
    script_box(page).fill("insert into dws.numbers select n * 10 from stg.numbers")
    press(drawer(page), "Close")
    confirm(page, "Save")
    press(page, "Resume")
    confirm(page, "Resume")
    expect(run_state(page)).to_have_text("Succeeded")
    assert warehouse_sql("select n from {dws}.numbers order by n") == [(10,), (20,)]


def test_a_trial_tries_the_unsaved_text_and_can_be_cancelled(
    page, actor, api, apply_yaml, job_named, warehouse_sql
):
    apply_yaml(CHAIN)
    open_job(page, actor, job_named("chain"))
    choose(card(page, "apart"), "Trial")
    expect(drawer(page).get_by_role("cell")).to_have_text(["apart"])

    script_box(page).fill("insert into stg.numbers values (7);\nselect n * 6 from stg.numbers")
    script_box(page).press("Control+Enter")
    expect(drawer(page).get_by_role("cell")).to_have_text(["42"])

    script_box(page).fill("select count(*) from (select generate_series(1, 1e12)) endless")
    press(drawer(page), "Trial")
    expect(run_state(page)).to_have_text("Running")
    press(drawer(page), "Cancel the trial")
    expect(run_state(page)).to_have_text("Cancelled")
    assert warehouse_sql("select * from {stg}.numbers") == []
    assert api.get("runs/").json()["count"] == 0
