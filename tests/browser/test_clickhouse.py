import pytest
from playwright.sync_api import expect

from tests.browser.develop import run, run_state
from tests.browser.import_editor import Editor

pytestmark = pytest.mark.slow

DOCUMENT = """
headrace: 1
sources: [{name: events, url: "%s"}]
jobs:
  - name: daily
    params: {wanted: 北京}
    nodes: [{name: pull, type: table_import, configured: false}]
"""


def test_a_table_is_imported_into_a_target_made_like_it(
    page, actor, apply_yaml, job_named, warehouse_sql, new_clickhouse
):
    new_clickhouse.execute(
        "create table visits (id UInt64, city LowCardinality(String), at DateTime64(3), "
        "tags Array(String), extra Map(String, Int8), ip IPv4, big UInt256) "
        "engine ReplacingMergeTree order by id",
        "insert into visits (id, city, tags) values (1, '北京', ['a']), (2, '上海', [])",
    )
    apply_yaml(DOCUMENT % new_clickhouse.url_with_password)
    editor = Editor(page, job_named).open(actor.space)
    editor.pick("Source table", "visits")

    editor.press("Create target like source")
    editor.dialog.get_by_role("button", name="Create", exact=True).click()
    expect(editor.lines).to_have_count(7)
    editor.root.get_by_label("Filter").fill("city = #{wanted} and has(tags, 'a')")
    editor.save()

    run(page)
    expect(run_state(page)).to_contain_text("Succeeded", timeout=60_000)
    expect(page.get_by_role("log")).to_contain_text("ClickHouse needs only one stream")
    assert warehouse_sql("select id, city, tags from {stg}.visits") == [(1, "北京", ["a"])]
