"""The Develop screen and the run page, worked by mouse and keyboard."""

from contextlib import contextmanager

from django.db import connections, transaction
from playwright.sync_api import expect

# "first" and "second" run in turn, and "apart" is connected to neither.
CHAIN = """
headrace: 1
tables:
  - {name: stg.numbers, columns: {n: integer}}
  - {name: dws.numbers, columns: {n: integer}}
jobs:
  - name: chain
    nodes:
      - {name: first, type: sql, script: "insert into stg.numbers values (1), (2)"}
      - name: second
        type: sql
        after: [first]
        script: insert into dws.numbers select n from stg.numbers
      - {name: apart, type: sql, script: select 'apart' as word}
"""
# "second" divides by zero.
BROKEN_CHAIN = CHAIN.replace("select n from", "select n / (n - 1) from")


def open_job(page, actor, job):
    page.goto(f"/s/{actor.space.key}/develop/{job['id']}/")
    expect(page.get_by_role("heading", name=job["name"], exact=True)).to_be_visible()


def card(page, name):
    return page.locator(f".graph-card[data-name='{name}']")


def edges(page):
    return page.locator(".graph .x6-edge")


def drawer(page):
    return page.get_by_role("complementary", name="Node settings")


def script_box(page):
    return drawer(page).get_by_role("textbox", name="SQL script")


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def confirm(page, name):
    """Presses a button of the uppermost dialog, and waits for that to close."""
    dialog = page.get_by_role("dialog").last.element_handle()
    press(page.get_by_role("dialog").last, name)
    dialog.wait_for_element_state("hidden")


def choose(target, item):
    target.click(button="right")
    target.page.get_by_role("menuitem", name=item, exact=True).click()


def middle(target):
    target.wait_for()
    box = target.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=5)
    page.mouse.up()


def connect(page, upstream, downstream):
    port = page.locator(".x6-node", has=card(page, upstream)).locator(".graph-port").last
    drag(page, middle(port), middle(card(page, downstream)))


def drop_node(page, label, x, y):
    item = page.get_by_role("group", name="Node types").get_by_role("button", name=label)
    item.drag_to(page.locator(".graph"), target_position={"x": x, "y": y})


def wait_until_saved(page):
    expect(page.locator(".job-status")).to_have_text("Saved")


def run(page):
    press(page.locator(".job-toolbar"), "Run")
    confirm(page, "Run")


def run_state(page):
    return page.locator(".run-state")


@contextmanager
def held(actor, table):
    """Nodes that use the table keep running for as long as the block lasts."""
    with transaction.atomic(using="warehouse"), connections["warehouse"].cursor() as cursor:
        cursor.execute(f"lock table {actor.space.key}_{table}")
        yield
