"""Field search, the statement builder and the cost estimate, over a SQL node's editor."""

import re

import pytest
from playwright.sync_api import expect

from headrace.warehouse.sql.checks import on_real_tables
from headrace.warehouse.sql.scripts import read_script
from tests.browser.develop import card, drawer, open_job, press, script_box
from tests.browser.support import pick
from tests.support import wait_until
from tests.support.grants import done

pytestmark = pytest.mark.slow

DOCUMENT = """
headrace: 1
tables:
  - name: stg.orders
    display_name: 订单
    columns:
      id: integer
      customer_id: {type: bigint, display_name: 客户编号}
      Placed At: {type: date, display_name: 下单日期}
      name: text
    primary_key: [id]
  - name: dim.customers
    display_name: 银行客户
    columns: {id: integer, name: text}
    primary_key: [id]
jobs:
  - name: daily
    params: {bizdate: "2026-03-01"}
    nodes: [{name: total, type: sql, script: select 1}]
"""
# Makes the builder's choices, and gives the statement for each of `cases`.
BUILD = """async (cases) => {
  const root = document.querySelector("script[src*='/js/']").src.replace(/\\/js\\/.*/, "/js/");
  const { Choices } = await import(`${root}studio/builder_state.js`);
  const { written } = await import(`${root}studio/statements.js`);
  const catalogue = await (await import(`${root}code/sql_catalogue.js`)).loadCatalogue();
  return Promise.all(cases.map(async ({ verb, tables, text }) => {
    const choices = new Choices();
    choices.setVerb(verb);
    for (const name of tables) {
      const table = catalogue.tables.find((one) => one.name === name);
      choices.add(table, await catalogue.columnsOf(table));
    }
    const [first] = choices.parts;
    for (const column of first.columns) choices.tick(first, column, true);
    const textOf = ({ name }) => (name === "shop_code" ? text : "k");
    for (const [column, value] of first.ticked) value.text = textOf(column);
    const part = choices.parts.at(-1);
    for (const column of part.columns) {
      for (const operator of verb === "insert" && part === first ? [] : ["=", "contains"]) {
        choices.conditions.push({ field: { part, column }, operator, text: textOf(column) });
      }
    }
    return written(choices, { bizdate: "" });
  }));
}"""


@pytest.fixture
def box(page, actor, apply_yaml, job_named):
    apply_yaml(DOCUMENT)
    open_job(page, actor, job_named("daily"))
    card(page, "total").dblclick()
    script_box(page).fill("")
    return script_box(page)


def tool(page, name):
    press(drawer(page), name)
    return page.get_by_role("dialog", name=name)


def expect_lines(box, text):
    expect(box.locator(".cm-line")).to_have_text(text.split("\n"))


def test_found_names_are_inserted_at_the_cursor(page, box):
    box.fill("select")
    dialog = tool(page, "Field search")
    for search, name in ("xdrq", "Placed At"), ("kehu", "customer_id"):
        dialog.get_by_role("searchbox").fill(search)
        expect(dialog.locator(".field-row")).to_have_text([re.compile(name)])
        dialog.get_by_role("searchbox").press("ArrowDown")
        page.keyboard.press("Space")
    press(dialog, "Insert")
    expect(box).to_be_focused()
    page.keyboard.insert_text(" from")

    dialog = tool(page, "Field search")
    dialog.get_by_role("radio", name="Tables").check()
    dialog.get_by_role("searchbox").fill("dingdan")
    dialog.get_by_role("searchbox").press("Enter")
    expect(box).to_have_text('select "Placed At", customer_id from stg.orders')
    page.keyboard.insert_text(" order by")

    dialog = tool(page, "Field search")
    dialog.get_by_role("radio", name="Tables").check()
    dialog.get_by_text("订单", exact=True).click()
    dialog.get_by_label("stg.orders.id").last.check()
    dialog.get_by_label("With the table's name").check()
    press(dialog, "Insert")
    expect(box).to_contain_text("from stg.orders order by stg.orders.id")


def test_a_join_is_built_and_turned_into_an_update(page, box):
    dialog = tool(page, "Statement builder")
    preview = dialog.get_by_role("textbox", name="Preview")
    expect(dialog.get_by_role("button", name="Insert", exact=True)).to_be_disabled()
    for search, name in ("dd", "stg.orders"), ("yinhang", "dim.customers"):
        dialog.get_by_role("combobox", name="Add a table").fill(search)
        expect(dialog.get_by_role("option").filter(visible=True)).to_have_count(1)
        dialog.get_by_role("option").filter(visible=True, has_text=name).click()
        dialog.get_by_role("region", name=name).get_by_role("checkbox", name="name").check()
    dialog.get_by_label("Kind of join").select_option("LEFT JOIN")
    press(dialog, "Add a condition")
    expect(dialog.locator(".builder-preview.is-stale")).to_contain_text("left join dim.customers")
    expect(dialog.get_by_role("button", name="Insert", exact=True)).to_be_disabled()
    expect(dialog.locator(".builder-cards .ts-dropdown:visible")).to_be_in_viewport(ratio=0.9)
    pick(dialog.get_by_role("combobox", name="Column", exact=True), "Placed At")
    dialog.get_by_label("Value", exact=True).fill("soon")
    expect(dialog.locator(".code-problem")).to_contain_text("invalid input syntax for type date")
    dialog.get_by_label("Value", exact=True).fill("#{bizdate}")
    expect_lines(
        preview,
        "select o.name, c.name as c_name\nfrom stg.orders o\n"
        "left join dim.customers c on c.id = o.customer_id\n"
        """where o."Placed At" = '#{bizdate}';""",
    )

    dialog.get_by_role("radio", name="UPDATE").check()
    dialog.get_by_role("checkbox", name="customer_id").check()
    expect(dialog).to_contain_text("Give a value for customer_id.")
    pick(dialog.get_by_role("combobox", name="Source of customer_id"), "NULL")
    press(dialog, "Insert")
    expect_lines(
        box,
        "update stg.orders o\nset customer_id = null, name = c.name\nfrom dim.customers c\n"
        """where c.id = o.customer_id\n  and o."Placed At" = '#{bizdate}';\n""",
    )


def test_built_statements_run_with_any_name_and_keep_typed_text_as_it_is(
    page, api, actor, warehouse_sql
):
    names = [word for (word,) in warehouse_sql("select word from pg_get_keywords()")]
    names += ["shop_code", 'A "b"', "中文", "1st"]
    columns = [{"name": name, "type": "text"} for name in names]
    for name in "stg.order", "ods.a_s":
        done(api.post("tables/", {"name": name, "columns": columns}))
    twin = [{"name": name, "type": "integer"} for name in ("id", "shop_id")]
    for name in "stg.sale", "ods.sold":
        done(api.post("tables/", {"name": name, "columns": twin}))
    page.goto(f"/s/{actor.space.key}/")
    [joined] = page.evaluate(BUILD, [{"verb": "delete", "tables": ["ods.sold", "stg.sale"]}])
    assert re.search(r"where \w+\.id = \w+\.id\b", joined)
    text = "'; \\ %_ #{x} #{bizdate} $$ --"
    steps = [
        ("insert", "stg.order"),
        ("insert", "ods.a_s stg.order"),
        ("update", "stg.order"),
        ("update", "ods.a_s stg.order"),
        ("select", "stg.order"),
        ("select", "stg.order ods.a_s"),
        ("delete", "ods.a_s stg.order"),
        ("delete", "stg.order"),
    ]
    cases = [{"verb": verb, "tables": tables.split(), "text": text} for verb, tables in steps]
    row = tuple(text.replace("#{bizdate}", "it's") if one == "shop_code" else "k" for one in names)
    for (verb, _), built in zip(steps, page.evaluate(BUILD, cases), strict=True):
        [statement] = read_script(built, {"bizdate": "it's"}, actor.space.key).statements
        final = on_real_tables(statement, actor.space).text
        assert warehouse_sql(final if verb == "select" else f"{final} returning 1") == [
            row if verb == "select" else (1,)
        ]


def test_an_estimate_is_kept_marked_when_stale_and_held_against_the_limit(page, box, actor, api):
    settings = page.context.new_page()
    settings.goto(f"/s/{actor.space.key}/settings/sql-rules/")
    settings.get_by_label("Cost limit").fill("5")
    settings.get_by_role("radiogroup", name="Cost above a limit").get_by_label("Warn").click()
    expect(settings.get_by_text("Saved.")).not_to_have_count(0)
    wait_until(lambda: api.get("sql-rules/").json()[-1]["level"] == "warn")
    settings.close()

    box.fill("select 1;\ndelete from stg.orders")
    expect(drawer(page).get_by_role("button", name="Line 2")).to_contain_text("the limit of 5.")
    dialog = tool(page, "Cost estimate")
    row = dialog.get_by_role("row").filter(has_text="delete from")
    expect(row).to_contain_text("Above this space's cost limit of 5.")
    expect(row).to_contain_text("No statistics yet")
    press(row, "2")
    expect(box).to_be_focused()
    page.keyboard.insert_text("-- ")

    dialog = tool(page, "Cost estimate")
    expect(dialog).to_contain_text("The script has changed since this estimate.")
    expect(row).to_be_visible()
    press(dialog, "Estimate again")
    expect(row).to_be_hidden()
    expect(dialog).not_to_contain_text("has changed")
