"""The file import: which files a run loads, how, and what it remembers of them."""

import gzip
import io
import json
from concurrent.futures import ThreadPoolExecutor

import openpyxl
import pytest
from django.db import connections

from headrace.files.folders import contents, tree
from headrace.spaces.models import Role
from headrace.warehouse.owner import as_owner
from jobs.engine import execution
from nodes.file_import import loading, matching
from tests.support import grants, wait_until
from tests.support.folders import put_file
from tests.support.grants import done
from tests.support.imports import Imports
from tests.tabular.support import parquet

slow = pytest.mark.slow
PLAIN = {"columns": {"id": "integer", "note": "text"}}
KEYED = PLAIN | {"primary_key": ["id"]}
NEW = {"files": "new", "mode": "append"}


class FileImports(Imports):
    """Jobs that load the folder `inbox` into stg.orders."""

    def document(self, name="orders", *, table=PLAIN, params=None, **config):
        node = {"name": "load", "type": "file_import", "folder": "inbox", "pattern": "*.csv"}
        job = {"name": name, "queue": self.bench.queue.name, "params": params or {}}
        return {
            "headrace": 1,
            "folders": ["inbox"],
            "tables": [{"name": "stg.orders", **table}],
            "jobs": [job | {"nodes": [node | {"target": "stg.orders"} | config]}],
        }

    def define(self, name="orders", **settings):
        self._apply_yaml(json.dumps(self.document(name, **settings)))

    def put(self, name, content, clash="overwrite"):
        return put_file(self.actor, f"inbox/{name}", content, clash)

    def ledger(self, step=""):
        return f"jobs/{self.job('orders')['id']}/loaded-files/{step}"

    def noted(self):
        results = done(self.api.get(self.ledger("?node=load"))).json()["results"]
        return {entry["path"]: entry["rows"] for entry in results}


@pytest.fixture
def files(actor, bench, apply_yaml, job_named, warehouse_sql):
    made = FileImports(bench, apply_yaml, job_named, warehouse_sql)
    made.actor = actor
    return made


def csv(*rows):
    return "id,note\n" + "".join(f"{row}\n" for row in rows)


def workbook(*rows):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(saved)
    return saved.getvalue()


def test_files_saved_in_different_ways_overwrite_the_table_together(files):
    columns = {"order_id": "integer", "day": "date", "_file": "text"}
    files.define(table={"columns": columns}, pattern="**/*.{csv,xlsx,jsonl}")
    files.put("a.csv", "Order ID,Day\n1,2026-03-01\n")
    files.put("b.CSV", "\ufeffOrders\r\n\r\nDAY;order id\r\n2026/3/2;2\r\n\r\n")
    files.put("三月/c.xlsx", workbook(["order_id", "day"], [3.0, "2026年3月3日"]))
    files.put("d.jsonl", '{"order_id": 4, "day": "2026-03-04"}\n')
    files.put("~$c.xlsx", "a lock")

    assert [files.written(), files.written()] == [4, 4]
    assert files.loaded("order_id, day::text, _file") == [
        (1, "2026-03-01", "a.csv"),
        (2, "2026-03-02", "b.CSV"),
        (3, "2026-03-03", "三月/c.xlsx"),
        (4, "2026-03-04", "d.jsonl"),
    ]


def test_each_new_file_is_loaded_once_and_a_bad_one_holds_back_the_whole_run(files, actor):
    files.define(**NEW)
    assert files.written() == 0
    first = files.put("a.csv", csv("1,a"))
    assert [files.written(), files.written()] == [1, 0]

    contents.rename_file(actor, first, "renamed.csv")
    files.put("b.csv", csv("2,b"))
    files.put("c.csv", csv("3,c", "four,d"))
    assert "c.csv, line 3" in files.run()["error"]
    assert (files.loaded("id"), files.noted()) == ([(1,)], {"inbox/a.csv": 1})

    files.define(**NEW, max_bad_rows=1)
    node = files.run()
    assert (node["read"], node["rows"], node["rejected"]) == (3, 2, 1)
    assert files.written() == 0
    assert files.loaded("id") == [(1,), (2,), (3,)]


def test_no_file_and_an_empty_file_leave_the_table_but_a_header_empties_it(files, actor):
    files.define()
    only = files.put("a.csv", csv("1,a"))
    files.written()
    contents.delete_files(actor, [only.pk])
    assert "No file in inbox matches *.csv" in files.run()["error"]
    files.put("a.csv", "")
    assert "are empty" in files.run()["error"]
    files.define(missing_ok=True)
    assert (files.written(), files.loaded()) == (0, [(1, "a")])

    files.put("a.csv", csv())
    assert (files.written(), files.loaded()) == (0, [])


def test_in_an_upsert_the_later_copy_wins_but_a_key_comes_once_in_a_file(files):
    files.define(table=KEYED, mode="upsert", files="new")
    for version in range(11):
        files.put("A.csv", csv(f"1,v{version}", f"{version + 2},x"), "keep")

    [output] = files.run(kind="trial")["outputs"]
    assert ["1", "v10"] in output["grid"]["rows"]
    assert (files.loaded(), files.noted()) == ([], {})
    assert files.written() == 22
    assert files.loaded()[0] == (1, "v10")
    files.put("B.csv", csv("1,a", "1,b"))
    assert "B.csv, line 3: Duplicate key" in files.run()["error"]


@slow
def test_the_same_bytes_again_add_nothing_and_other_bytes_follow_on_change(files):
    files.define(**NEW)
    files.put("A.csv", csv("1,a"))
    files.written()
    files.put("A.csv", csv("1,a"))
    files.put("A.csv", csv("1,a"), "keep")
    assert files.written() == 0
    assert files.noted() == {"inbox/A.csv": 1, "inbox/A(1).csv": None}

    files.put("A.csv", csv("2,b"))
    files.define(**NEW, on_change="fail")
    assert "overwritten after they were loaded: A.csv" in files.run()["error"]
    files.define(**NEW, on_change="skip")
    assert files.written() == 0
    files.define(**NEW)
    assert "later versions of files that are loaded too: A.csv" in files.run()["log"]
    files.put("A.csv", csv("1,a"))
    assert files.written() == 1
    assert files.loaded("id") == [(1,), (1,), (2,)]


@slow
def test_a_parameter_names_the_file_and_its_partition_and_a_missed_copy_is_told(files):
    table = {"columns": {"id": "integer", "day": "date"}, "partition_by": "day"}
    for day in ("20260301", "20260302"):
        files.put(f"o_{day}.csv", "id\n1\n")
        files.put(f"o_{day}.csv", "id\n2\n", "keep")
        files.define(table=table, params={"d": day}, pattern="o_#{d}.csv", partition="#{d}")
        assert f"are not loaded: o_{day}(1).csv" in files.run()["log"]
    assert files.loaded("day::text, id") == [("2026-03-01", 1), ("2026-03-02", 1)]


@slow
def test_a_file_that_does_not_fit_gets_the_cause_and_the_setting(files):
    files.define()
    files.put("a.csv", "编号,备注\n1,甲\n".encode("gbk"))
    assert "encoding" in files.run()["error"]
    files.define(encoding="gbk")
    assert "Its fields are: 编号, 备注. Check the mapping" in files.run()["error"]
    files.define(encoding="gbk", mapping={"id": "序号"})
    assert "These fields are missing: 序号" in files.run()["error"]
    files.define(encoding="gbk", mapping={"id": "编号", "note": "备注"})
    assert (files.written(), files.loaded()) == (1, [(1, "甲")])


@slow
def test_a_field_that_the_first_rows_lack_is_not_lost_in_any_format(files):
    files.define(pattern="*")
    files.put("a", "id\n1\n")
    late = '{"id": 2}\n' * 30_000 + '{"id": 3, "Note": "lost"}'
    for content in (csv("2,lost"), parquet(id=[2], note=["lost"]), late):
        files.put("b", content)
        assert "b: It has fields for the columns note" in files.run()["error"]


@slow
def test_every_format_loads_from_a_bucket(bucket, files):
    files.define(**NEW, pattern="*", sheet="sheet")
    files.put("a.csv.gz", gzip.compress(csv("1,a").encode()))
    files.put("b.xlsx", workbook(["id", "note"], [2, "b"]))
    files.put("c.jsonl", '{"note": "c", "id": 3}')
    files.put("d.parquet", parquet(other=[0.5], note=["d"], ID=[4]))

    assert [files.written(), files.written()] == [4, 0]
    assert files.loaded() == list(enumerate("abcd", 1))


@slow
@pytest.mark.parametrize("first", ["new", "all", "marked", "large"])
def test_files_that_are_deleted_and_fetched_again_are_not_loaded_twice(
    files, actor, monkeypatch, first
):
    def fetch():
        return [files.put(name, csv(f"1,{name}")).pk for name in ("A.csv", "A(1).csv")]

    files.define(mode="append", files="new" if first == "new" else "all")
    stored = fetch()
    if first == "large":
        monkeypatch.setattr(matching, "_QUICK_BYTES", 0)
    if first == "marked":
        done(files.api.post(files.ledger("mark/"), {"node": "load"}))
    else:
        files.written()
    files.define(**NEW)
    if first == "large":
        files.written()

    contents.delete_files(actor, stored)
    stored = fetch()
    assert files.written() == 0

    done(files.api.post(files.ledger("forget/"), {"node": "load", "files": stored[:1]}))
    assert files.written() == 1


@slow
def test_a_file_that_is_empty_for_a_while_is_loaded_once(files):
    files.define(**NEW, on_change="skip")
    for content in ("", csv("1,a")):
        files.put("a.csv", content)
        files.written()
    files.define(**NEW)
    for content in ("", csv("1,a")):
        files.put("a.csv", content)
        files.written()
    assert files.loaded() == [(1, "a")]


def test_settings_that_cannot_work_are_refused_on_save(files):
    for place, config in [
        ("mode", {"files": "new"}),
        ("mode", {"mode": "upsert"}),
        ("pattern", {"pattern": "../*.csv"}),
        ("pattern", {"pattern": "#{nothing}.csv"}),
        ("folder", {"folder": "outbox"}),
        ("mapping.gone", {"mapping": {"gone": "id"}}),
        ("encoding", {"encoding": "morse"}),
    ]:
        reply = files.api.post("apply/", {"document": json.dumps(files.document(**config))})
        assert reply.json()["problems"][0]["place"].endswith(place), reply.json()


@slow
def test_files_replaced_or_deleted_during_a_run_load_as_they_were(files, actor, monkeypatch):
    files.define(**NEW)
    files.put("a.csv", csv("1,old"))
    second = files.put("b.csv", csv("2,deleted"))
    run = loading.FileLoad.run

    def disturbed(load):
        files.put("a.csv", csv("3,new"))
        contents.delete_files(actor, [second.pk])
        return run(load)

    with monkeypatch.context() as patch:
        patch.setattr(loading.FileLoad, "run", disturbed)
        assert files.written() == 2
    assert files.written() == 1
    assert files.loaded("note") == [("deleted",), ("new",), ("old",)]


@slow
def test_a_run_looks_for_new_files_only_once_it_is_the_tables_one_writer(files, actor):
    files.define(**NEW)
    attempt = files.claim()

    def execute():
        execution.execute(attempt)
        connections.close_all()

    with ThreadPoolExecutor(2) as pool, as_owner() as writer:
        writer.execute("select headrace.lock_name(%s, 'orders')", [f"{actor.space.key}_stg"])
        pool.submit(execute)
        waiting = "select from pg_locks where pg_backend_pid() = any (pg_blocking_pids(pid))"
        wait_until(lambda: writer.execute(waiting).rowcount)
        files.put("a.csv", csv("1,a"))
    assert files.watch(attempt)["rows"] == 1


def test_loaded_files_are_forgotten_marked_and_follow_their_table_and_job(files, actor):
    files.define(mode="append")
    first = files.put("a.csv", csv("1,a"))
    files.written()
    files.define(**NEW)
    assert files.written() == 0
    files.put("b.csv", csv("2,b"))
    assert files.api.post(files.ledger("mark/"), {"node": "load"}).json() == {"files": 1}
    done(files.api.post(files.ledger("forget/"), {"node": "load", "files": [first.pk]}))
    absurd = files.api.post(files.ledger("forget/"), {"node": "load", "files": [2**70]})
    assert absurd.status_code == 400
    files.written()
    assert files.loaded("id") == [(1,), (1,)]
    assert files.noted() == {"inbox/a.csv": 1, "inbox/b.csv": None}

    files.define("copy", **NEW)
    assert "Another node has loaded these files" in files.run("copy")["error"]

    def tables_noted():
        with as_owner() as connection:
            query = "select distinct table_name from headrace.loaded_file where schema_name = %s"
            return connection.execute(query, [f"{actor.space.key}_stg"]).fetchall()

    table = actor.space.tables.get()
    change = {"name": "stg.sales", "version": table.version, "force": True}
    done(files.api.patch(f"tables/{table.pk}/", change))
    assert tables_noted() == [("sales",)]
    done(files.api.delete(f"jobs/{files.job('orders')['id']}/"))
    assert tables_noted() == []


@slow
def test_a_table_that_is_made_again_gets_every_file_again(files, actor):
    files.define(**NEW)
    files.put("a.csv", csv("1,a"))
    files.written()
    done(files.api.delete(f"tables/{actor.space.tables.get().pk}/?force=true"))
    files.define(**NEW)
    assert files.written() == 1


def test_the_editor_is_told_of_matches_rows_and_fields(files):
    files.define(**NEW)
    files.put("a_1.csv", csv("1,a"))
    files.written()
    file = files.put("orders_20260301.csv", "ID;Unit Price\n007;1.50\n")

    def get(route, **query):
        return done(files.api.get(f"file-import/{route}/", query)).json()

    job = {"job": files.job("orders")["id"], "node": "load", "target": "stg.orders"}
    found = get("files", folder="inbox", pattern="*.csv", **job)
    assert (found["count"], found["pending"]) == (2, 1)
    assert [one["state"] for one in found["files"]] == ["new", "loaded"]
    found = get("files", folder="inbox", pattern="a_#{d}.csv", params='{"d": "2"}')
    assert (found["count"], found["examples"], found["files"][0]["path"]) == (0, True, "a_1.csv")

    preview = get("preview", file=file.pk)
    assert (preview["rows"], preview["separator"]) == ([["007", "1.50"]], ";")
    assert len(get("preview", file=file.pk, header_row=0)["rows"]) == 2
    titled = files.put("t.txt", "Orders\nid,note\n1,a\n2,b\n")
    assert "Line 2 is taken as the header" in get("preview", file=titled.pk)["notes"][0]
    pairing = get("pairing", file=file.pk, **job)
    assert [field["name"] for field in pairing["fields"]] == ["id", "Unit Price", "_file"]
    assert pairing["by_name"] == {"id": "id"}
    proposal = get("like", file=file.pk)
    assert proposal["name"] == "stg.orders"
    columns = [(column["name"], column["type"]) for column in proposal["columns"]]
    assert columns == [("id", "text"), ("unit_price", "numeric")]


def test_a_closed_folder_shows_no_file_and_a_used_one_is_guarded(files, actor, member, api_as):
    files.define(**NEW)
    file = files.put("a.csv", csv("1,a"))
    files.written()
    assert [link.name for link in tree.users_of(file.folder)] == ["orders"]
    grants.switch(files.api)
    colleague = member(Role.DEVELOPER)
    api = api_as(colleague)

    def statuses():
        paths = ["files/?folder=inbox&pattern=*", f"preview/?file={file.pk}"]
        return [api.get(f"file-import/{path}").status_code for path in paths]

    grants.give(files.api, colleague, "table", "stg.orders", right="write")
    assert statuses() == [403, 404]
    assert api.get(files.ledger("?node=load")).json()["results"] == []
    assert api.post(files.ledger("forget/"), {"node": "load", "files": None}).status_code == 403
    grants.give(files.api, colleague, "folder", "inbox", right="read")
    assert statuses() == [200, 200]
