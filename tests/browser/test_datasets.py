"""A dataset's form and page, and the editors of the nodes that write one."""

from datetime import date, timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from tests.browser.develop import confirm, press
from tests.browser.import_editor import Editor
from tests.browser.support import open_tab, pick

pytestmark = pytest.mark.slow

DOCUMENT = """
headrace: 1
sources:
  - {name: olap, url: "clickhouse://me@127.0.0.1:%(port)s/db"}
  - {name: lake, url: "hive://me@127.0.0.1:%(port)s/db"}
tables:
  - name: dws.visits
    columns: {user_id: bigint, city: text, page: text, amount: numeric, day: date}
datasets: [%(datasets)s]
jobs:
  - name: daily
    params: {bizdate: "{yyyy-MM-dd}"}
    nodes: [{name: pull, %(node)s}]
  - {name: other, nodes: [{name: copy, %(other)s}]}
"""
UNSET = "type: dataset_output, configured: false"
ROWS = "select user_id, city, amount from dws.visits union all select 1, '北京', 2.5"


@pytest.fixture
def given(apply_yaml, closed_port):
    """Neither source answers."""

    def apply(node=UNSET, datasets="", other=UNSET):
        parts = {"port": closed_port, "node": node, "datasets": datasets, "other": other}
        apply_yaml(DOCUMENT % parts)

    return apply


@pytest.fixture
def editor(page, job_named):
    return Editor(page, job_named)


def box(scope, name):
    return scope.get_by_role("combobox", name=name, exact=True)


def choose(scope, name, *labels):
    for label in labels:
        pick(box(scope, name), label)
    box(scope, name).blur()


def test_the_form_follows_the_store_and_the_scenario(page, actor, given):
    given()
    page.goto(f"/s/{actor.space.key}/datasets/")
    page.get_by_role("link", name="New dataset").click()
    page.get_by_label("Name", exact=True).fill("users")
    box(page, "Store").select_option("olap")
    expect(page.get_by_role("region", name="ClickHouse").get_by_role("alert")).to_be_visible()
    expect(box(page, "Lifecycle").locator("option")).to_have_text(
        ["1 day", "7 days", "30 days", "365 days"]
    )
    choose(page, "Columns like those of", "dws.visits")
    expect(page.locator(".dataset-column")).to_have_count(5)
    box(page, "Scenario").select_option(label="User attributes")
    expect(box(page, "Lifecycle")).to_have_value("7")
    choose(page, "Sort keys", "city", "page", "day")
    expect(page.get_by_text("More than three sort keys")).to_be_visible()
    box(page, "Partition by").select_option(label="A date column")
    choose(page, "Date column", "day")
    choose(page, "Sample field", "city")
    page.get_by_label("Keep each month's last day").check()
    press(page, "Create")
    keys = page.locator(".field", has=box(page, "Sort keys"))
    expect(keys.get_by_role("alert")).to_contain_text("day is a partition field")
    keys.locator(".item[data-value=day] .remove").click()
    box(page, "Sort keys").blur()
    press(page, "Create")
    expect(page.get_by_role("heading", name="users")).to_be_visible()
    made = actor.space.datasets.get()
    assert (made.sort_keys, made.shard_by, made.sample_by, made.partition_by) == (
        ["user_id", "city", "page"],
        "user_id",
        "city",
        ["day"],
    )
    assert (made.lifecycle_days, made.keep_month_ends) == (7, True)

    page.get_by_role("link", name="Edit").click()
    box(page, "Store").select_option("lake")
    page.get_by_label("Queue").fill("night")
    box(page, "Priority").select_option(label="High")
    press(page, "Add a parameter")
    page.get_by_label("Parameter name").fill("hive.exec.parallel")
    page.get_by_label("Value").fill("true")
    press(page, "Save")
    expect(page.get_by_text("hive.exec.parallel=true")).to_be_visible()
    made.refresh_from_db()
    assert (made.kind, made.queue, made.priority, made.sort_keys) == ("hive", "night", "HIGH", [])


def test_a_store_that_is_down_spoils_only_its_own_tabs(page, actor, given):
    given(datasets="{name: far, store: olap, columns: {id: bigint}}")
    actor.space.datasets.update(used_at=timezone.now())
    page.goto(actor.space.datasets.get().get_absolute_url())
    expect(open_tab(page, "Partitions").get_by_role("button", name="Try again")).to_be_visible()
    expect(open_tab(page, "Columns")).to_contain_text("bigint")
    expect(open_tab(page, "Lifecycle log")).to_contain_text("Nothing has been dropped")

    press(page, "Delete")
    press(page.get_by_role("dialog"), "Delete")
    page.get_by_label("leave its table on that server").check()
    press(page.get_by_role("dialog"), "Delete")
    expect(page.get_by_text("No datasets yet")).to_be_visible()


def test_a_node_makes_its_dataset_whose_page_shows_what_runs_wrote(
    page, actor, given, editor, run_job
):
    given()
    root = editor.open(actor.space).root
    root.get_by_role("radio", name="A query").check()
    root.get_by_role("textbox", name="Query").fill(ROWS)
    editor.press("New dataset")
    expect(editor.dialog.locator(".dataset-column")).to_have_count(3)
    editor.dialog.get_by_label("Name", exact=True).fill("sales")
    confirm(page, "Create")
    expect(root).to_contain_text("A run planned for now would write")
    assert editor.save() == {"table": "", "query": ROWS, "partition": "", "dataset": "sales"}

    later = date(2026, 3, 2)
    for day in later - timedelta(1), later:
        assert run_job("daily", business_date=str(day))["run"]["state"] == "succeeded"
    page.goto(actor.space.datasets.get().get_absolute_url())
    expect(page.get_by_role("tabpanel")).to_contain_text("北京")
    expect(page.get_by_role("region", name="Used by").get_by_role("link")).to_have_text(["daily"])
    days = open_tab(page, "Partitions").locator("tbody td:first-child")
    expect(days).to_have_text(["2026-03-02", "2026-03-01"])
    press(page, "Preview partition 2026-03-01")
    expect(page.get_by_role("tabpanel")).to_contain_text("Partition 2026-03-01")
    open_tab(page, "Partitions")
    press(page, "Drop partition 2026-03-01")
    confirm(page, "Drop")
    expect(days).to_have_text(["2026-03-02"])
    expect(open_tab(page, "Lifecycle log").get_by_role("row").last).to_contain_text("2026-03-01")
    expect(open_tab(page, "Lineage").locator(".lineage-card.is-focus")).to_contain_text("sales")

    page.get_by_role("link", name="Edit").click()
    box(page, "Partition by").select_option(label="Not partitioned")
    press(page, "Save")
    confirm(page, "Cancel")
    assert actor.space.datasets.get().partition_by == ["p_date"]
    press(page, "Save")
    press(page.get_by_role("dialog"), "Delete the rows and save")
    expect(page.get_by_text("No rows yet")).to_be_visible()
    expect(page.get_by_text("Run a job whose output node")).to_be_visible()


def test_a_difference_in_structure_is_shown_and_updated(page, actor, given, editor):
    given(
        node="type: dataset_output, table: dws.visits, dataset: visits",
        other="type: dataset_output, table: dws.visits, dataset: twin",
        datasets="{name: visits, columns: {user_id: integer, city: date, gone: text}},"
        "{name: twin, columns: {user_id: bigint, city: text, page: text, amount: numeric}}",
    )
    actor.space.datasets.update(used_at=timezone.now())
    root = editor.open(actor.space).root
    expect(root.get_by_role("status").filter(has_text="same extraction")).to_contain_text("twin")
    expect(root.locator(".dataset-changes tbody td:first-child")).to_have_text(
        ["Added"] * 3 + ["Retyped"] * 2 + ["Removed"]
    )
    editor.press("Update the structure")
    editor.dialog.get_by_label("Delete the stored values of city").check()
    confirm(page, "Update")
    expect(root.locator(".dataset-changes")).to_have_count(0)
    columns = {one.name: one for one in actor.space.datasets.get(name="visits").columns}
    assert (columns["city"].type, columns["gone"].retired) == ("text", True)

    page.goto(actor.space.datasets.get(name="twin").get_absolute_url())
    press(page, "Update the structure")
    press(page.get_by_role("dialog"), "Update")
    expect(page.get_by_role("tab", name="Columns")).to_have_text("Columns 6")


def test_a_label_s_dataset_has_the_two_chosen_columns(actor, given, editor):
    given(node="type: label_output, configured: false")
    root = editor.open(actor.space).root
    editor.pick("Table", "dws.visits")
    expect(root.locator(".dataset-column")).to_have_count(5)
    editor.pick("Id column", "user_id")
    editor.pick("Value column", "city")
    editor.press("New dataset")
    confirm(editor.page, "Create")
    saved = editor.save()
    assert (saved["id_column"], saved["value_column"]) == ("user_id", "city")
    made = actor.space.datasets.get(name=saved["dataset"])
    assert [one.name for one in made.columns] == ["user_id", "city"]


def test_a_split_s_routes_are_ordered_and_a_mistake_is_shown_at_its_route(actor, given, editor):
    given("type: split_output, configured: false", "{name: big}, {name: north}, {name: rest}")
    root = editor.open(actor.space).root
    editor.pick("Table", "dws.visits")
    routes = [root.get_by_role("group", name=f"Route {number}") for number in (1, 2)]
    for route, name, condition in zip(routes, ("big", "north"), ("amount > 9", ""), strict=True):
        route.get_by_label("Rows where").fill(condition)
        choose(route, "Go to dataset", name)
    press(routes[1], "Move up")
    box(root, "A row that meets none").select_option(label="Goes to another dataset")
    editor.pick("Dataset for the other rows", "rest")
    editor.press("Save")
    expect(routes[0].get_by_role("alert")).to_be_visible()
    routes[0].get_by_label("Rows where").fill("city = '北京'")
    saved = editor.save()
    assert saved["routes"] == [
        {"dataset": "north", "condition": "city = '北京'"},
        {"dataset": "big", "condition": "amount > 9"},
    ]
    assert (saved["match"], saved["otherwise"]) == ("first", "rest")
