import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from headrace.sources.models import Source
from headrace.spaces.models import Role
from jobs.lineage import Asset
from jobs.node_types import NodeType, node_type_named
from lineage import analysing, atlas, backlog
from lineage.facts import asset_of, id_of
from lineage.models import Analysis
from nodes.models import KnownTarget
from tests.lineage.studio import Studio
from tests.publishing.support import Side, production
from tests.support.folders import put_file
from tests.support.grants import done, give, share, switch

TABLES = {name: {"a": "integer", "b": "integer"} for name in ("stg.x", "dwd.y", "dws.z")}
COPY = "insert into dwd.y select * from stg.x"
AMOUNT = {
    "shop/orders.amount > stg.orders.amount",
    "stg.orders.amount > dwd.paid.net",
    "dwd.paid.net > ads.report.gross",
    "ads.report.gross > shop/report.gross",
}


def test_a_column_is_followed_from_its_source_to_an_export_without_asking_either(shop, monkeypatch):
    monkeypatch.setattr(Source, "connector", lambda *_: pytest.fail("A source was asked"))

    assert shop.edges(card="source:shop/orders", column="amount") == AMOUNT
    assert shop.edges(card="source:shop/report", column="gross") == AMOUNT
    assert shop.edges(table="dwd.paid", column="net") == AMOUNT
    assert len(shop.edges(table="dwd.paid", column="net", direction="up")) == 2
    assert shop.edges(table="stg.orders", column="note") == set()
    assert shop.edges("steers", table="dwd.paid", column="net") == set()
    assert shop.edges("steers", table="dwd.paid", column="net", steering=True) == {
        "stg.orders.state > dwd.paid"
    }
    whole = shop.get()
    assert (len(whole["cards"]), len(whole["edges"]), whole["unknown"]) == (5, 4, [])

    near = shop.get("trace", table="stg.orders", limit=3)
    assert {card["name"] for card in near["cards"]} == {"stg.orders", "orders", "dwd.paid"}
    assert (near["focus"], near["more"]) == (["table:stg.orders"], 2)
    assert [one["name"] for one in near["cards"][0]["columns"]] == ["id", "amount", "state", "note"]
    assert shop.edges(job=shop.id("clean")) >= AMOUNT
    [source] = {card["source"] for card in whole["cards"]} - {None}
    assert shop.edges(source=source) >= AMOUNT

    found = [(one["card"]["id"], one["column"]) for one in shop.get("search", q="GROSS")]
    assert found == [("source:shop/report", "gross"), ("table:ads.report", "gross")]
    assert [one["column"] for one in shop.get("search", q="stg.orders.am")] == ["amount"]
    assert shop.get("search", q="paid")[0]["column"] is None
    shop.apply(tables={"mdm.paid_plans": {"a": "integer"}})
    assert [one["model_version"] for one in shop.get("search", q="paid")] == ["", "1"]


def test_a_mapping_by_name_follows_the_table_and_is_unknown_until_resolved(shop, actor):
    shop.get()
    shop.apply(tables={"stg.orders": {"unused": "text"}, "ads.report": {"spare": "text"}})
    assert shop.edges(table="stg.orders", column="unused") == {
        "shop/orders.unused > stg.orders.unused"
    }
    assert shop.edges(table="ads.report", column="spare") == set()  # its field may not take it
    assert len(shop.get()["unknown"]) == 1
    shop.submit("push")
    assert shop.edges(table="ads.report", column="spare") == {
        "ads.report.spare > shop/report.spare"
    }

    KnownTarget.objects.filter(table__space=actor.space).delete()  # as in an older release
    traced = shop.get("trace", table="ads.report", column="gross", direction="down")
    assert traced["column_edges"] == []
    assert [(one["to"], one["unknown"]) for one in traced["edges"]] == [
        ("source:shop/report", True)
    ]
    assert "Submit or run the job" in traced["unknown"][0]["reason"]
    shop.submit("push")
    assert shop.get()["unknown"] == []


def test_an_export_is_steered_by_its_filter(shop):
    push = {"type": "table_export", "table": "ads.report", "source": "shop", "target": "report"}
    push |= {"mapping": {"gross": "id"}, "filter": "id in (select id from dwd.paid)"}
    shop.apply(jobs={"push": push})

    query = {"card": "source:shop/report", "drafts": True}
    assert {one for one in shop.edges(**query) if "shop/report" in one} == {
        "ads.report.id > shop/report.gross"
    }
    assert shop.edges("steers", **query) >= {
        "ads.report.id > shop/report",
        "dwd.paid.id > shop/report",
    }


def test_api_and_mapped_file_imports_have_columns_before_they_run(studio, serve_api):
    server = serve_api(lambda request: [])
    fields = {"a": {"path": "$.a", "type": "integer"}, "other": {"path": "$.o", "type": "text"}}
    studio.apply(
        sources=[
            {
                "name": "web",
                "url": server.url,
                "fields": fields,
            }
        ],
        folders=[{"name": "in/day"}],
        resource_files=[{"name": "plan.jmx", "text": "<jmeterTestPlan/>"}],
        tables=TABLES,
        jobs={
            "api": {"type": "api_import", "source": "web", "target": "stg.x"},
            "file": {"type": "file_import", "folder": "in/day", "target": "stg.x"}
            | {"mapping": {"b": "数量"}},
            "plan": {"type": "jmeter_import", "plan": "plan.jmx", "target": "stg.x"},
        },
    )

    assert studio.edges(table="stg.x", drafts=True) == {
        "web.a > stg.x.a",
        "in%2Fday/*.数量 > stg.x.b",
    }
    assert [one["cards"] for one in studio.get(drafts=True)["unknown"]] == [
        ["resource_file:plan.jmx", "table:stg.x"]
    ]
    cards = studio.get(drafts=True)["cards"]
    assert all(card["url"] and not card["missing"] for card in cards)
    assert server.requests == []


def test_files_mapped_by_name_feed_only_the_columns_that_a_run_found(studio, actor, run_job):
    def edges():
        return studio.edges(table="stg.x", drafts=True)

    put_file(actor, "in/one.csv", "a,other\n1,2\n")
    node = {"type": "file_import", "folder": "in", "target": "stg.x"}
    studio.apply(tables=TABLES, jobs={"load": node})
    assert edges() == set()
    assert "when it next reads rows" in studio.get(drafts=True)["unknown"][0]["reason"]

    run_job("load")
    assert edges() == {"in/*.a > stg.x.a"}
    assert studio.hits(table="stg.x", column="b") == []
    put_file(actor, "in/one.csv", "b,other\n1,2\n")
    run_job("load")
    studio.apply(jobs={"load": node | {"mode": "append"}})
    assert edges() == {"in/*.b > stg.x.b"}

    studio.apply(jobs={"load": node | {"header_row": 2}})
    assert edges() == set()


def test_it_follows_drafts_revisions_restoring_and_deleting(studio, api):
    first, second = ("table:stg.x", "table:dwd.y"), ("table:stg.x", "table:dws.z")
    studio.apply(tables=TABLES, jobs={"copy": COPY})
    assert (studio.links(), studio.links(drafts=True)) == (set(), {first})
    assert studio.get()["unsubmitted"] == 1

    studio.submit("copy")
    [job] = studio.get(drafts=True)["jobs"].values()
    assert (studio.links(), job["draft"]) == ({first}, False)

    studio.apply(jobs={"copy": "insert into dws.z select * from stg.x"})
    assert (studio.links(), studio.links(drafts=True)) == ({first}, {second})
    assert [one["draft"] for one in studio.get(drafts=True)["jobs"].values()] == [True]

    job = studio.job("copy")
    done(api.post(f"jobs/{job['id']}/revisions/1/restore/", {"version": job["version"]}))
    assert studio.links(drafts=True) == {first}

    done(api.delete(f"jobs/{job['id']}/"))
    assert studio.links() == studio.links(drafts=True) == set()
    assert not Analysis.objects.filter(job=job["id"]).exists()


def test_stars_and_positions_follow_a_change_of_columns(studio, api):
    studio.apply(tables=TABLES, jobs={"copy": COPY})
    studio.submit("copy")
    assert studio.edges(table="stg.x") == {"stg.x.a > dwd.y.a", "stg.x.b > dwd.y.b"}

    done(api.patch(f"tables/{studio.table('stg.x')['id']}/", {"drop_columns": ["a"]}))
    assert studio.edges(table="stg.x") == {"stg.x.b > dwd.y.a"}

    done(api.delete(f"tables/{studio.table('dwd.y')['id']}/?force=true"))
    traced = studio.get("trace", table="stg.x")
    assert [card["missing"] for card in traced["cards"]] == [False, True]
    assert (traced["column_edges"], len(traced["unknown"])) == ([], 1)


def test_it_follows_the_renaming_of_a_node_a_column_and_a_table(studio, api):
    studio.apply(tables=TABLES, jobs={"copy": COPY})
    assert studio.get(drafts=True)["edges"][0]["node"] == "step"
    studio.apply(jobs={"copy": {"name": "fill", "type": "sql", "script": COPY}})
    assert studio.get(drafts=True)["edges"][0]["node"] == "fill"

    path = f"tables/{studio.table('stg.x')['id']}/"
    columns = [{"name": name, "was": was, "type": "integer"} for name, was in ("ca", "bb")]
    done(api.patch(path, {"columns": columns}))
    assert studio.edges(table="dwd.y", drafts=True) == {"stg.x.c > dwd.y.a", "stg.x.b > dwd.y.b"}
    done(api.patch(path, {"name": "stg.w", "force": True}))
    assert studio.edges(table="dwd.y", drafts=True) == set()


@pytest.mark.slow
def test_it_follows_a_release_and_its_rollback(studio, actor, outsider):
    def release(script):
        studio.apply(tables=TABLES, jobs={"copy": script})
        studio.submit("copy")
        return prod.publish(Side(actor).pack("copy"))

    def targets():
        return [[link[1] for link in there.links(drafts=drafts)] for drafts in (False, True)]

    prod = production(actor, outsider)
    there = Studio(prod.api, None)
    there.apply(tables=TABLES)
    release(COPY)
    assert targets() == [["table:dwd.y"]] * 2
    second = release("insert into dws.z table stg.x")
    assert targets() == [["table:dws.z"]] * 2
    done(prod.rolling_back(second))
    assert targets() == [["table:dwd.y"]] * 2


def test_statements_of_one_script_stay_apart_and_skipped_nodes_do_not_count(studio):
    nodes = [
        {"name": "two", "type": "sql", "script": f"{COPY};\ninsert into dws.z values (1, 2)"},
        {"name": "off", "type": "sql", "script": "insert into dws.z table stg.x", "skip": True},
    ]
    studio.apply(tables=TABLES, jobs={"job": {"nodes": nodes}})

    assert studio.links(drafts=True) == {("table:stg.x", "table:dwd.y")}


def test_a_script_with_a_login_and_a_type_without_the_hook_are_unknown(studio, monkeypatch):
    script = {"type": "python", "script": "pass"}
    studio.apply(
        tables=TABLES, jobs={"copy": COPY, "login": script | {"warehouse": True}, "plain": script}
    )
    monkeypatch.setattr(type(node_type_named("sql")), "lineage", NodeType.lineage)

    whole = studio.get(drafts=True)

    assert [one["cards"] for one in whole["unknown"]] == [["table:stg.x", "table:dwd.y"], []]
    assert [one["unknown"] for one in whole["edges"]] == [True]


def test_the_tables_of_a_function_are_linked_as_unknown_and_follow_its_body(studio):
    def function(table):
        return [{"name": "most", "returns": "integer", "body": f"select max(a) from {table}"}]

    jobs = {"call": "insert into dws.z values (fn.most())"}
    studio.apply(tables=TABLES, functions=function("stg.x"), jobs=jobs)
    assert studio.links(drafts=True) == {("table:stg.x", "table:dws.z")}
    assert studio.hits(table="stg.x", column="a") == [("call", 1, "unknown")]

    studio.apply(functions=function("dwd.y"))

    assert studio.links(drafts=True) == {("table:dwd.y", "table:dws.z")}


def test_a_broken_hook_fails_neither_saving_nor_reading(studio, monkeypatch):
    monkeypatch.setattr(type(node_type_named("sql")), "lineage", lambda *_: 1 / 0)
    studio.apply(tables=TABLES, jobs={"copy": COPY})
    studio.submit("copy")

    whole = studio.get()

    assert (len(whole["cards"]), whole["edges"]) == (2, [])
    assert "analysis failed" in whole["unknown"][0]["reason"]


def test_a_restricted_member_is_told_no_closed_name(shop, api, api_as, member, job_named):
    viewer = member(Role.VIEWER)
    switch(api)
    give(api, viewer, "table", "dwd.paid")
    theirs = Studio(api_as(viewer), job_named)

    replies = [
        theirs.get(),
        theirs.get("trace", table="dwd.paid"),
        theirs.get("trace", table="dwd.paid", column="net", steering=True),
        theirs.get("trace", job=shop.id("pull")),
        theirs.get("impact", table="dwd.paid", column="net"),
        theirs.get("search", q="o"),
    ]

    for closed in ("stg.orders", "ads.report", "shop", "amount", "gross", "state"):
        assert closed not in str(replies)
    assert sorted(card["kind"] for card in replies[0]["cards"]) == ["hidden", "hidden", "table"]
    assert [hit["job_name"] for hit in replies[4]["downstream"]] == ["push"]
    for route in ("trace", "impact"):
        assert theirs.api.get(f"lineage/{route}/", {"table": "stg.orders"}).status_code == 403


def test_a_shared_table_is_followed_by_its_reader_and_only_counted_by_its_owner(
    studio, api, actor, outsider, api_as
):
    studio.apply(tables=TABLES)
    share(api, actor, outsider, "stg.x")
    theirs, shared = Studio(api_as(outsider), None), f"{actor.space.key}_stg.x"
    theirs.apply(tables=TABLES, jobs={"secret plan": f"insert into dwd.y select * from {shared}"})

    assert theirs.edges(table=shared, column="a", drafts=True) == {f"{shared}.a > dwd.y.a"}
    impact = studio.get("impact", table="stg.x", column="a")
    assert (impact["elsewhere"], impact["direct"]) == ({"spaces": 1, "jobs": 1}, [])

    done(api.delete(f"shares/{api.get('shares/').json()['results'][0]['id']}/"))
    traced = theirs.get("trace", table=shared, drafts=True)
    assert (traced["cards"][0]["columns"], traced["column_edges"]) == ([], [])


def test_a_backlog_is_worked_off_and_then_read_in_as_many_queries_as_one_job(
    studio, actor, monkeypatch
):
    def queries():
        with CaptureQueriesContext(connection) as made:
            studio.get(drafts=True)
            studio.get("trace", table="stg.x", column="a", drafts=True)
        return sum("lineage" in one["sql"] or "jobs_" in one["sql"] for one in made)

    studio.apply(tables=TABLES, jobs={"copy": COPY})
    queries()
    of_one = queries()
    studio.apply(jobs={f"copy {number}": COPY for number in range(5)})
    for module in (atlas, backlog):
        monkeypatch.setattr(module, "AT_ONCE", 2)
    monkeypatch.setattr(atlas, "PAGE_SECONDS", -1)

    assert studio.get(drafts=True)["pending"] == 4
    assert actor.space in backlog.spaces_behind()
    while backlog.catch_up(actor.space):
        pass
    assert actor.space not in backlog.spaces_behind()
    assert queries() == of_one

    monkeypatch.setattr(analysing, "RELEASE", "next")
    assert studio.get(drafts=True)["pending"] == 5


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ({}, 400),
        ({"table": "stg.x", "job": 1}, 400),
        ({"job": 1, "column": "a"}, 400),
        ({"table": "stg.x", "limit": 0}, 400),
        ({"table": "stg.x\0"}, 400),
        ({"table": "stg.nothing"}, 404),
        ({"table": "stg.x", "column": "nothing"}, 404),
        ({"card": "nonsense"}, 404),
        ({"job": 2**40}, 404),
        ({"source": 2**40}, 404),
    ],
)
def test_a_wrong_subject_is_refused(api, query, status):
    done(api.post("tables/", {"name": "stg.x", "columns": [{"name": "a", "type": "text"}]}))

    assert api.get("lineage/trace/", query).status_code == status


@pytest.mark.parametrize("name", ["a/b", "a%2Fb", "甲:乙", "100%"])
def test_an_id_gives_back_its_asset(name):
    assert asset_of(id_of(Asset("source", name, name))) == ("source", name, name)
