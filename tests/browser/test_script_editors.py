"""The editors of the script nodes, in the canvas's drawer."""

import io

import pytest
from playwright.sync_api import expect

from headrace.files.services import create_file
from headrace.files.specs import FileSpec
from tests.browser.develop import card, drawer, open_job, press, run_state
from tests.support import wait_until
from tests.support.scripts import job_of

pytestmark = pytest.mark.slow


def test_a_script_is_written_run_and_saved(page, actor, apply_yaml, job_named):
    create_file(actor, FileSpec(name="tool.jar"), io.BytesIO(b"jar"))
    python = {"type": "python", "script": "pass"}
    java = {"type": "java", "jar": "tool.jar", "arguments": ["two\r\nlines"]}
    apply_yaml(
        job_of(
            python, java, {"type": "java", "configured": False}, params={"bizdate": "2026-03-01"}
        )
    )
    open_job(page, actor, job_named("scripts"))
    panel = drawer(page)

    card(page, "n0").dblclick()
    panel.get_by_role("textbox", name="Python script").fill('print("${title}".upper())')
    expect(panel).to_contain_text(f"Name tables like {actor.space.key}_stg.orders.")
    press(panel, "Add a start parameter")
    page.keyboard.type("title")
    value = panel.get_by_role("textbox", name="Value", exact=True)
    value.fill("day #{nope}")
    press(panel, "Run now")
    expect(panel.locator(".script-row .field-problem")).to_contain_text("no parameter nope")
    value.fill("day #{bizdate}")
    press(panel, "Run now")
    expect(run_state(page)).to_contain_text("Succeeded")
    expect(page.get_by_text("DAY 2026-03-01")).to_be_visible()
    press(panel, "Add a start parameter")
    page.keyboard.type("title")
    expect(panel.get_by_text("A name is used twice")).to_be_visible()
    page.keyboard.type("_2")
    expect(panel.get_by_text("A name is used twice")).to_be_hidden()
    press(panel, "Save")
    wait_until(lambda: job_named("scripts")["nodes"][0]["config"]["params"])

    card(page, "n1").dblclick()
    expect(panel.get_by_label("What to run")).to_have_value("jar")
    expect(panel.get_by_role("textbox", name="Java source")).to_be_hidden()
    panel.get_by_label("Memory limit (MB)").fill("512")
    press(panel, "Save")
    wait_until(lambda: job_named("scripts")["nodes"][1]["config"]["memory_mb"] == 512)
    assert java["arguments"] == job_named("scripts")["nodes"][1]["config"]["arguments"]

    card(page, "n2").dblclick()
    expect(panel.get_by_label("Node name")).to_have_value("n2")
    press(panel, "Save")
    assert "class Main" in wait_until(lambda: job_named("scripts")["nodes"][2]["config"])["script"]
