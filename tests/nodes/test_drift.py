"""Source tables that change under an import."""

import pytest

ENDS = {"source": "shop", "table": "orders", "target": "stg.orders"}


@pytest.fixture
def shop(postgres_source):
    postgres_source.execute("""
        create table orders (id integer, note text, size integer, spare text);
        insert into orders values (1, 'a', 5, '')
    """)
    return postgres_source


def changes(api):
    found = api.get("table-import/pairing/", ENDS).json()["changes"]
    return {change["name"]: (change["was"], change["now"]) for change in found}


def test_a_dropped_or_retyped_field_fails_the_run_until_it_is_accepted(shop, imports, api):
    target = {"columns": {"id": "integer", "note": "text", "size": "integer"}}
    imports.define(shop, target=target)
    shop.execute("alter table orders drop note, drop spare, alter size type numeric")

    error = imports.run()["error"]

    assert "dropped the field note. Also dropped or changed: size." in error
    assert imports.loaded() == []
    assert changes(api) == {
        "note": ("text", None),
        "spare": ("text", None),
        "size": ("integer", "numeric"),
    }
    assert api.post("table-import/accept/", ENDS | {"fields": ["note"]}).status_code == 204
    assert "changed the field size from integer to numeric" in imports.run()["error"]

    # Giving the column the new type is consent too.
    imports.define(shop, target={"columns": target["columns"] | {"size": "numeric"}})
    assert imports.written() == 1
    assert changes(api) == {}


def test_a_node_that_leaves_a_dropped_field_out_does_not_accept_that_for_others(shop, imports):
    target = {"columns": {"id": "integer", "note": "text"}}
    imports.define(shop, target=target, mapping={"id": "id"})
    shop.execute("alter table orders drop note")
    assert imports.written() == 1

    imports.define(shop, target=target)
    assert "dropped the field note" in imports.run()["error"]


def test_a_new_field_is_reported_until_it_is_added_or_left_out(shop, imports, api):
    imports.define(shop)
    shop.execute("""alter table orders add "Price" numeric(8,2) default 1.5, add secret text""")
    assert "new fields that are not imported: Price, secret." in imports.run()["log"]

    added = api.post("table-import/add-columns/", ENDS | {"fields": ["Price"]})
    assert added.json() == {"mapping": {"price": "Price"}}
    assert changes(api) == {"secret": (None, "text")}
    api.post("table-import/accept/", ENDS)

    assert "new fields" not in imports.run()["log"]
    assert imports.loaded("price::text") == [("1.50",)]
    gone = api.post("table-import/add-columns/", ENDS | {"fields": ["gone"]})
    assert "no field gone" in gone.json()["detail"]
