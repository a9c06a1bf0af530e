import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

DOCUMENT = """
headrace: 1
sources: [{name: shop, url: "%s"}]
tables: [{name: stg.orders, like: {source: shop, table: orders}}]
jobs:
  - name: daily
    nodes:
      - {name: pull, type: table_import, source: shop, table: orders, target: stg.orders,
         mapping: {id: id, size: size}}
"""


def test_an_import_gets_a_watermark_and_follows_its_source(
    page, actor, postgres_source, apply_yaml, job_named, run_job, warehouse_sql
):
    postgres_source.execute("""
        create table orders (id integer primary key, size integer);
        insert into orders values (1, 5), (2, 6)
    """)
    apply_yaml(DOCUMENT % postgres_source.url_with_password)
    postgres_source.execute("alter table orders alter size type bigint, add 备注 text default '新'")
    page.goto(f"/s/{actor.space.key}/develop/{job_named('daily')['id']}/")
    page.locator(".x6-node", has_text="pull").dblclick()
    editor = page.get_by_role("complementary", name="Node settings")

    expect(editor.get_by_text("changed the field size from integer to bigint")).to_be_visible()
    editor.get_by_role("button", name="Accept the changes").click()
    expect(editor.get_by_role("button", name="Accept the changes")).to_be_hidden()
    editor.get_by_role("button", name="Add to the target and map").click()
    expect(editor.locator(".mapping-line")).to_have_count(3)
    editor.get_by_label("Watermark", exact=True).select_option("id")
    expect(editor.get_by_role("radio", name="Upsert")).to_be_checked()
    editor.get_by_label("Look-back").fill("5m")
    editor.get_by_role("button", name="Save", exact=True).click()
    expect(editor.get_by_text("give the look-back without a unit")).to_be_visible()
    editor.get_by_label("Look-back").fill("5")
    editor.get_by_role("button", name="Save", exact=True).click()
    expect(editor.get_by_role("button", name="Reset…")).to_be_visible()

    watched = run_job("daily")
    assert warehouse_sql("select * from {stg}.orders order by 1") == [(1, 5, "新"), (2, 6, "新")]
    page.reload()
    page.locator(".x6-node", has_text="pull").dblclick()
    expect(editor.get_by_text("Loaded up to id = 2")).to_be_visible()
    editor.get_by_role("button", name="Reset…").click()
    page.get_by_role("dialog").get_by_role("button", name="Reset", exact=True).click()
    expect(editor.get_by_text("The next run loads all rows")).to_be_visible()

    page.goto(f"/s/{actor.space.key}/runs/{watched['run']['id']}/")
    page.get_by_role("tab", name="Nodes").click()
    expect(page.get_by_text("2 read = 2 written + 0 rejected")).to_be_visible()
