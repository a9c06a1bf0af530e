"""A token, a paged import, a branch and scripts, joined and run on the canvas."""

import pytest
from playwright.sync_api import expect

from tests.browser.develop import (
    card,
    choose,
    confirm,
    connect,
    drawer,
    open_job,
    press,
    run,
    run_state,
    wait_until_saved,
)
from tests.support.apis import Answer
from tests.support.grants import done

pytestmark = pytest.mark.slow

TOKEN = "token-81d4e0"
DOCUMENT = """
headrace: 1
sources:
  - {name: login, url: "SERVER/login", method: POST}
  - name: orders
    url: SERVER/orders
    records: $.data[*]
    fields: {id: {path: $.id, type: bigint}}
    paging: {type: offset, total: $.total}
tables:
  - {name: stg.orders, columns: {id: bigint}}
jobs:
  - name: orders
    nodes:
      - name: login
        type: http
        source: login
        outputs: [{name: token, path: $.token, secret: true}]
      - name: pull
        type: api_import
        after: [login]
        source: orders
        target: stg.orders
        request: [{name: Authorization, param: token, place: header, prefix: "Bearer "}]
        outputs: [{name: total, path: $.total}]
      - {name: gate, type: branch}
      - {name: count, type: shell, after: [gate], script: "true"}
      - {name: warn, type: shell, after: [gate], script: exit 1}
      - name: report
        type: python
        after: [count]
        script: "import os; print('Twice:', os.environ['twice'])"
      - {name: far, type: shell, after: [count], host: etl, script: 'echo "Far: $twice"'}
      - name: half
        type: java
        after: [count]
        script: |
          public class Half {
              public static void main(String[] a) { System.out.println("Half: " + ${twice} / 2); }
          }
"""


def answer(request):
    if request.path == "/login":
        return {"token": TOKEN}
    if request.headers["Authorization"] != f"Bearer {TOKEN}":
        return Answer(status=401)
    start = int(request.query["offset"])
    return {"data": [{"id": n} for n in range(start, min(start + 100, 250))], "total": 250}


def configure(page, name):
    card(page, name).dblclick()
    return drawer(page)


def save_and_close(form):
    press(form, "Save")
    expect(form.locator(".drawer-status")).to_have_text("Saved")
    press(form, "Close")


def test_values_travel_from_an_api_through_a_branch_into_scripts(
    page, actor, api, sshd, serve_api, apply_yaml, job_named, warehouse_sql
):
    done(api.post("hosts/", {"name": "etl", **sshd.login}))
    apply_yaml(DOCUMENT.replace("SERVER", serve_api(answer).url))
    open_job(page, actor, job_named("orders"))
    connect(page, "pull", "gate")
    wait_until_saved(page)
    press(page, "Auto-layout")

    form = configure(page, "gate")
    form.get_by_role("button", name="Node context").click()
    context = form.get_by_role("region", name="Node context")
    expect(context.locator("tbody tr")).to_have_text(["#{total}pull"])
    context.get_by_label("Pass total downstream").check()
    form.get_by_label("Go on to “count” if").fill("#{total} > 99")
    form.get_by_label("Go on to “warn” if").fill("#{total} == 0")
    save_and_close(form)

    form = configure(page, "count")
    expect(form.get_by_role("button", name='"$total"')).to_be_visible()
    # The token was not passed on, so it adds nothing.
    form.get_by_role("textbox", name="Shell script").fill(
        'echo "twice=$((total * 2))${token:-}" >> "$HEADRACE_OUTPUT"'
    )
    press(form, "Add an output parameter")
    page.keyboard.type("twice")
    save_and_close(form)

    run(page)
    expect(run_state(page)).to_have_text("Succeeded")
    expect(card(page, "warn")).to_have_attribute("data-state", "branch_skipped")
    panel = page.locator(".run-panel")
    for printed in "Twice: 500", "Far: 500", "Half: 250":
        expect(panel).to_contain_text(printed)
    panel.get_by_role("tab", name="Nodes").click()
    expect(panel.locator(".run-params code")).to_contain_text(
        ["token = ", "total = 250", "twice = 500"]
    )
    assert TOKEN not in page.content()
    assert warehouse_sql("select count(distinct id), count(*) from {stg}.orders") == [(250, 250)]

    choose(card(page, "count"), "Trial")
    expect(page.get_by_role("dialog")).to_contain_text("This is a real run")
    confirm(page, "Run now")
    expect(drawer(page).get_by_role("row", name="twice 500")).to_be_visible()
    press(drawer(page), "Close")

    choose(card(page, "gate"), "Copy")
    expect(card(page, "gate_1")).to_be_visible()
    assert job_named("orders")["nodes"][-1]["passes"] == ["total"]
    press(page, "Undo")
    expect(card(page, "gate_1")).to_be_hidden()
    wait_until_saved(page)
    passes = [(node["name"], node["passes"]) for node in job_named("orders")["nodes"]]
    assert [one for one in passes if one[1]] == [("gate", ["total"])]
