"""The tables, files and sources that published jobs need."""

import random
from io import BytesIO
from uuid import UUID

import pytest

from headrace.files import services as files
from headrace.files import storage
from headrace.files.specs import FileSpec
from jobs.graphs import Graph, Node
from jobs.models import Queue
from tests.publishing.support import LATER, actions, sql
from tests.support import wait_until
from tests.support.grants import done
from tests.support.sshd import unreachable_login
from tests.workflows.support import refusal
from workflows.publishing.plans import node_keys

pytestmark = pytest.mark.slow

COUNT = "insert into dws.totals (n) select count(*) from stg.orders"


def test_tables_are_made_and_added_to_but_lose_nothing(dev, prod, warehouse_sql):
    orders = {"zone": "text", "id": "integer", "day": "date", "note": "text"}
    totals = {"total_of_all": "integer", "n": "bigint"}
    dev.apply(
        tables=[
            {"name": "stg.orders", "columns": orders, "partition_by": "day", "keep_days": 1},
            {"name": "dws.totals", "columns": totals, "indexes": [["n"]]},
            {"name": "stg.unused", "columns": totals},
        ],
        jobs=[sql("count", script=COUNT)],
    )
    dev.do("submit", "count")
    own = {"id": "bigint", "day": "date", "old": "text"}
    prod.apply(tables=[{"name": "stg.orders", "columns": own}])
    table = f"{prod.space.key}_stg.orders"
    warehouse_sql(f"insert into {table} values (1, '2001-01-01', 'kept')")
    package = dev.pack("count")
    warnings = " ".join(prod.preview(package).json()["warnings"])
    for words in "stays bigint", "lacks: old", "another order", "keeps its partitioning":
        assert words in warnings

    release = prod.publish(package)
    assert actions(release) == {
        "count": "created",
        "dws.totals": "created",
        "stg.orders": "updated",
    }
    tables = prod.entries("tables")
    assert tables["stg.orders"] == {"name": "stg.orders", "columns": orders | own}
    assert tables["dws.totals"] == dev.entries("tables")["dws.totals"]
    assert list(tables["dws.totals"]["columns"]) == list(totals)
    done(prod.rolling_back(release))
    assert prod.entries("tables") == tables
    assert warehouse_sql(f"select id, old, zone from {table}") == [(1, "kept", None)]


def test_a_refusal_leaves_both_databases_as_they_were(dev, prod, postgres_source, warehouse_sql):
    postgres_source.execute("create table orders (id integer)")
    source = f'{{name: shop, url: "{postgres_source.url_with_password}"}}'
    dev.apply(f"""
        sources: [{source}]
        tables: [{{name: stg.orders, columns: {{id: integer}}}}]
        jobs:
          - name: load
            nodes:
              - {{name: n, type: table_import, source: shop, table: orders, target: stg.orders}}
    """)
    dev.do("submit", "load")
    prod.apply(f"sources: [{source}]")
    before, package = prod.export(), dev.pack("load")
    postgres_source.execute("drop table orders")
    told = refusal(prod.publishing(package))
    assert "Job load" in told
    assert "orders" in told
    assert prod.export() == before
    assert not prod.space.packages.exists()
    assert warehouse_sql("select to_regclass(%s)", [f"{prod.space.key}_stg.orders"]) == [(None,)]


def test_an_online_file_sync_is_republished_onto_the_targets_own_source(dev, prod, ftp_server):
    document = f"""
        sources: [{{name: trial, url: "{ftp_server.url}"}}]
        folders: [inbox/daily]
        jobs:
          - name: fetch
            schedule: {LATER}
            nodes: [{{name: n, type: file_sync, source: trial, path: PATH, folder: inbox/daily}}]
    """
    dev.apply(document.replace("PATH", "/old"))
    dev.do("submit", "fetch")
    prod.apply(sources=[{"name": "real", "url": ftp_server.url}])
    package = dev.pack("fetch")
    [problem] = prod.publishing(package).json()["problems"]
    assert problem["place"] == "mapping.source.trial"
    typo = {"source": {"trial": "real", "tiral": "real"}}
    assert "does not use tiral" in refusal(prod.publishing(package, mapping=typo))
    prod.publish(package, mapping={"source": {"trial": "real"}}, online=True)
    due = prod.job("fetch").schedule.due_at

    dev.apply(document.replace("PATH", "/new"))
    dev.do("submit", "fetch")
    package = dev.pack("fetch")
    [target] = dev.api.get(f"packages/{package}/targets/").json()
    assert target["choices"][0]["suggested"] == "real"
    prod.publish(package)
    job = prod.job("fetch")
    config = job.revisions.first().graph.nodes[0].config
    assert (config["source"], config["path"]) == ("real", "/new")
    assert (job.status, job.schedule.due_at) == ("online", due)
    assert "inbox/daily" in prod.entries("folders")


def test_hosts_and_queues_are_mapped(dev, prod):
    queue = Queue.objects.create(name=f"q_{dev.space.key}").name
    done(dev.api.post("hosts/", {"name": "trial", **unreachable_login()}))
    done(prod.api.post("hosts/", {"name": "real", **unreachable_login()}))
    node = {"name": "n", "type": "shell", "script": "date", "host": "trial"}
    dev.apply(jobs=[{"name": "remote", "nodes": [node]}])
    dev.do("submit", "remote")
    prod.publish(
        dev.pack("remote"), mapping={"host": {"trial": "real"}, "queue": {"default": queue}}
    )
    entry = prod.entries()["remote"]
    assert (entry["queue"], entry["nodes"][0]["host"]) == (queue, "real")


def test_a_resource_file_travels_as_it_was_packed_and_is_rolled_back(dev, prod):
    def content(side):
        return b"".join(storage.read(files.find_file(side.actor, "tool.bin")))

    old, new = (random.Random(seed).randbytes(storage.MEGABYTE + 5) for seed in (1, 2))
    node = {"name": "n", "type": "shell", "script": "date", "resource": "tool.bin"}
    for side, data, name in (dev, new, "tool"), (prod, old, "other"):
        files.create_file(side.actor, FileSpec(name="tool.bin"), BytesIO(data))
        side.apply(jobs=[{"name": name, "nodes": [node]}])
    dev.do("submit", "tool")
    package = dev.pack("tool")
    files.replace_content(dev.actor, files.find_file(dev.actor, "tool.bin"), BytesIO(b"later"))
    assert "new content: other" in prod.preview(package).json()["warnings"][0]
    assert content(prod) == old
    release = prod.publish(package)
    assert content(prod) == new
    done(prod.rolling_back(release))
    assert content(prod) == old


def test_over_any_edits_keys_stay_distinct_and_a_node_keeps_its_own():
    chance = random.Random(8)
    keys = [str(UUID(int=number)) for number in range(5)]

    def graph():
        size = chance.randint(1, 4)
        pairs = zip(chance.sample(keys, size), chance.sample("abcde", size), strict=True)
        return Graph(tuple(Node(key, name, "sql") for key, name in pairs))

    for _ in range(200):
        target, known = graph(), {}
        for _ in range(5):
            source = graph()
            given = node_keys(source, target, known)
            assert len(set(given.values())) == len(source.nodes)
            assert all(given[key] == known[key] for key in known.keys() & given.keys())
            target = Graph(tuple(Node(given[one.key], one.name, "sql") for one in source.nodes))
            known = given


def test_an_incremental_load_carries_on_through_a_release_and_its_rollback(
    dev, prod, postgres_source, warehouse_sql, live
):
    def package(name, **columns):
        node = {"name": name, "type": "table_import", "source": "shop", "table": "orders"}
        node |= {"target": "stg.orders", "mode": "append", "watermark": "id"}
        config = {key: node[key] for key in node.keys() - {"name", "type"}}
        dev.apply(tables=[{"name": "stg.orders", "columns": columns}])
        if job := dev.space.jobs.first():
            [key] = job.graph.by_key
            renamed = {"key": key, "name": name, "type": "table_import", "config": config}
            dev.change("load", nodes=[renamed])
        else:
            dev.apply(jobs=[{"name": "load", "nodes": [node]}])
        dev.do("submit", "load")
        return dev.pack("load")

    def load(number):
        postgres_source.execute(f"insert into orders values ({number}, 'n')")
        run = done(prod.api.post(f"jobs/{prod.job('load').pk}/runs/", {})).json()["id"]
        wait_until(lambda: prod.space.runs.get(pk=run).state in ("succeeded", "failed"))
        return warehouse_sql(f"select * from {prod.space.key}_stg.orders order by id")

    postgres_source.execute("create table orders (id integer primary key, note text)")
    for side in dev, prod:
        side.apply(sources=[{"name": "shop", "url": postgres_source.url_with_password}])
    prod.publish(package("pull", id="integer"))
    assert load(1) == [(1,)]
    release = prod.publish(package("renamed", id="integer", note="text"))
    assert load(2) == [(1, None), (2, "n")]
    done(prod.rolling_back(release))
    assert [row[0] for row in load(3)] == [1, 2, 3]
