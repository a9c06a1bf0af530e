import pytest
from playwright.sync_api import expect

from tests.browser.develop import card, confirm, drawer, drop_node, open_job, press, run, run_state

pytestmark = pytest.mark.slow

JOB = """
headrace: 1
jobs: [{name: daily, params: {region: east}, nodes: []}]
"""


def test_an_api_is_added_from_a_sample_and_imported_into_a_new_table(
    live, page, actor, apply_yaml, job_named, serve_api, warehouse_sql
):
    def answer(request):
        order = {"id": 1, "buyer": {"region": request.query.get("region", "any")}}
        return {"code": 0, "data": [order] if request.query["page"] == "1" else []}

    server = serve_api(answer)
    apply_yaml(JOB)
    open_job(page, actor, job_named("daily"))
    drop_node(page, "API import", 200, 150)
    card(page, "api_import").dblclick()
    editor, dialog = drawer(page), page.get_by_role("dialog")

    press(editor, "New API source")
    dialog.get_by_label("Name", exact=True).fill("orders")
    press(dialog, "Propose fields from a reply")
    expect(dialog.locator(".field-problem")).to_contain_text("begins with http://")
    dialog.get_by_label("URL", exact=True).fill(server.url)
    dialog.get_by_label("Paging", exact=True).select_option("page")
    press(dialog, "Propose fields from a reply")
    expect(dialog.get_by_label("Path in a record").last).to_have_value("$.buyer.region")
    press(dialog, "Test connection")
    verdict = dialog.locator(".notice", has_text="Connected to")
    expect(verdict).to_be_visible()
    box, footer = verdict.bounding_box(), dialog.locator(".dialog-footer").bounding_box()
    assert box["y"] + box["height"] <= footer["y"]
    confirm(page, "Save")

    press(editor, "Create target like source")
    confirm(page, "Create")
    expect(editor.locator(".mapping-line")).to_have_count(2)
    press(editor, "Add a request parameter")
    editor.get_by_label("Name in the request").fill("region")
    press(editor, "Pick a response field")
    page.get_by_role("menuitem", name="region").click()
    press(editor, "Save")
    expect(editor.locator(".drawer-status")).to_have_text("Saved")
    run(page)
    expect(run_state(page)).to_contain_text("Succeeded")
    assert warehouse_sql("select * from {stg}.orders") == [(1, "east")]
    expect(page.locator(".run-panel")).to_contain_text("region = east")

    page.goto(actor.space.sources.get().get_absolute_url())
    press(page, "Preview rows")
    expect(page.locator(".data-grid")).to_contain_text("any")
