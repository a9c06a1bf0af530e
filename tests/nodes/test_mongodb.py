"""Import and export nodes against a real MongoDB."""

from datetime import UTC, datetime

import pytest
from bson import Decimal128, Int64, ObjectId

from tests.transfer.export_contract import EXTREMES, ExportContract, Store

pytestmark = pytest.mark.slow

OID = ObjectId("65f000000000000000000001")


class Collections(Store):
    # An interval becomes a string, which an import does not take for one.
    extremes = {kind: values for kind, values in EXTREMES.items() if kind != "interval"} | {
        "timestamp(6)": ["1000-01-01 00:00:00", "9999-12-31 23:59:59.999"],
        "timestamptz(6)": [one.replace(".999999", ".999") for one in EXTREMES["timestamptz(6)"]],
    }
    misfit = ("numeric", "numeric", "0." + "3" * 35)

    def __init__(self, source):
        self.url = source.url_with_password

    def create(self, name, columns):
        self.config = {"mapping": {"_id": "id"} | {column: column for column in columns}}


class TestExports(ExportContract):
    @pytest.fixture
    def store(self, mongo_source):
        return Collections(mongo_source)


def test_an_export_keeps_the_collections_types_and_an_overwrite_its_other_fields(
    exports, mongo_source, mongo
):
    mongo.sales.insert_one({"_id": OID, "n": Int64(1), "pay": {"by": "卡", "sum": 0}, "kept": True})
    columns = {"id": "text", "n": "integer", "sum": "numeric", "tags": "text[]", "j": "jsonb"}
    document = '{"at": {"$date": "2026-03-01T08:00"}, "fine": 0.12345678901234567890 }'
    rows = f"""values ('{OID}', 2, 2.50, array['$x'], '{document}'),
        ('short', 3, 0, null, null), (null, 4, 0, null, null), ('{OID}', 5, 0, null, null)"""
    exports.prepare(mongo_source.url_with_password, columns, rows)
    mapping = {"_id": "id", "n": "n", "pay.sum": "sum", "tags": "tags", "j": "j"}

    done = exports.run(mode="overwrite", mapping=mapping, max_bad_rows=3)

    assert done.counts == (1, 3)
    assert [(column, reason) for _, column, reason in done.rejections] == [
        ("_id", "MongoDB cannot store this value as objectId."),
        ("_id", "This column does not allow NULL."),
        ("_id", "Duplicate key: another row has the same value."),
    ]
    [stored] = mongo.sales.find()
    assert stored == {
        "_id": OID,
        "n": 2,
        "pay": {"by": "卡", "sum": Decimal128("2.50")},
        "kept": True,
        "tags": ["$x"],
        "j": {
            "at": datetime.fromisoformat("2026-03-01"),
            "fine": Decimal128("0.12345678901234567890"),
        },
    }
    assert type(stored["n"]) is Int64


def test_each_document_that_cannot_be_stored_is_a_rejected_row(exports, mongo_source, mongo):
    schema = {"properties": {"n": {"maximum": 100}}}
    mongo.create_collection("sales", validator={"$jsonSchema": schema}).create_index(
        "n", unique=True
    )
    columns = {"id": "integer", "n": "integer", "at": "timestamptz", "note": "text"}
    rows = """values (1, 1, null, ''), (2, 1, null, ''), (3, 101, null, ''),
        (4, 4, '2026-03-01 00:00:00.123456Z', ''), (5, 5, 'infinity', ''),
        (6, 6, null, repeat('x', 17000000))"""
    exports.prepare(mongo_source.url_with_password, columns, rows)

    done = exports.run(max_bad_rows=5, mode="overwrite")
    cut = exports.run(filter="id = 4", options={"cut_to_milliseconds": True})

    assert (done.counts, cut.counts) == ((1, 5), (1, 0))
    assert "No primary key of the target is mapped" in done.log
    found = {row["id"]: (column, reason) for row, column, reason in done.rejections}
    causes = {
        "2": ("n", "Duplicate key"),
        "3": ("n", "maximum"),
        "4": ("at", "cut_to_milliseconds"),
        "5": ("at", "as date"),
        "6": (None, "16 MB"),
    }
    for key, (column, words) in causes.items():
        assert (found[key][0] or None) == column
        assert words in found[key][1]
    assert mongo.sales.find_one({"id": 4})["at"].microsecond == 123000


def test_a_failed_export_says_what_is_known_of_its_rows(exports, mongo_server, mongo_source, mongo):
    exports.prepare(mongo_source.url_with_password, {"id": "integer"}, "values (1), (2)")
    unconfirmed = {"code": 64, "errmsg": "waiting for replication timed out"}

    with mongo_server.failing("insert", closeConnection=True):
        cut = exports.run()
    with mongo_server.failing("insert", writeConcernError=unconfirmed):
        doubted = exports.run()
    mongo.command("updateUser", mongo_source.user, roles=["read"])
    refused = exports.run()

    assert "was lost" in cut.error
    assert "could not confirm" in doubted.error
    assert all("0, and perhaps 2 more" in one.error for one in (cut, doubted))
    assert "not authorized" in refused.error
    assert "reached the target: 0." in refused.error


def test_statements_run_around_the_rows_but_not_if_those_cannot_be_read(
    exports, mongo_source, mongo
):
    day = datetime.fromisoformat("2026-03-01T00:00Z")
    mongo.sales.insert_many([{"id": 8, "day": day}, {"id": 9}])
    exports.prepare(mongo_source.url_with_password, {"id": "integer"}, "values (1), (2)")
    statements = {
        "pre_sql": "db.sales.deleteMany({day: ISODate('#{day}T00:00Z')});",
        "post_sql": """db.sales.updateMany({id: {$lt: 3}}, {$set: {seen: '#{day}'}})
            db.getCollection('a-log').insertOne({_id: 1})""",
    }

    unread = exports.run(filter="1 / (id - 1) = 1", **statements)
    assert ("division by zero" in unread.error, mongo.sales.count_documents({})) == (True, 2)

    assert exports.run(**statements).counts == (2, 0)
    seen = {one["id"]: one.get("seen") for one in mongo.sales.find()}
    assert seen == {9: None, 1: "2026-03-01", 2: "2026-03-01"}

    again = exports.run(**statements)
    assert "Post-SQL, statement 2, failed." in again.error
    assert "target: 2. The SQL statements that were run are not undone." in again.error


def test_an_export_that_cannot_work_is_refused_before_any_row(exports, mongo_source, mongo):
    mongo.create_collection("recent", viewOn="sales", pipeline=[])
    exports.prepare(mongo_source.url_with_password, {"id": "integer"}, "values (1)")
    problems = {
        "is a view": {"target": "recent"},
        "does not allow a collection": {"target": "system.js"},
        "begin with $": {"mapping": {"a.$inc": "id"}},
        "a.b lies inside a": {"mapping": {"a": "id", "a.b": "id"}},
        "This value cannot be read": {"post_sql": "db.sales.deleteMany({a: ObjectId('1')})"},
    }

    for words, config in problems.items():
        reply = exports.save(**config)
        said = reply.content.decode() if reply.status_code != 200 else exports.run(**config).error
        assert words in said
    assert mongo.sales.count_documents({}) == 0


def test_an_import_takes_custom_fields_and_a_filter(imports, mongo_source, mongo, api):
    mongo.orders.insert_many(
        [
            {"_id": 1, "orderNo": "007", "pay": {"sum": 2.5}, "tags": ["x", "y"]},
            {"_id": 2, "orderNo": "8", "pay": {}},
            {"_id": 3, "orderNo": "9", "void": True},
        ]
    )
    custom = {"pay.sum": "decimal", "orderNo": "long"}
    like = {"like": {"source": "shop", "table": "orders", "custom_fields": custom}}

    imports.define(mongo_source, target=like, custom_fields=custom, filter="{void: {$ne: true}}")
    node = imports.run()

    assert (node["read"], node["rows"]) == (2, 2)
    assert "new fields" not in node["log"]
    assert imports.loaded("_id, orderno, pay_sum, tags") == [
        (1, 7, 2.5, ["x", "y"]),
        (2, 8, None, None),
    ]
    ends = {"source": "shop", "table": "orders", "target": "stg.orders"}
    plain = api.get("table-import/pairing/", ends).json()
    assert "pay.sum" not in plain["compatible"]
    for wrong, words in {
        '{"a": "text"}': "Choose one",
        '{"a..b": "int"}': "one dot",
        "[": "Keys",
    }.items():
        refusal = api.get("table-import/pairing/", ends | {"custom_fields": wrong})
        assert (refusal.status_code, words in refusal.content.decode()) == (400, True)


def test_a_field_outlives_the_sample_and_a_new_one_is_reported(imports, mongo_source, mongo):
    mongo.orders.insert_many([{"_id": n} for n in range(500)] + [{"_id": 500, "Rare": b"x"}])
    imports.define(mongo_source)
    mongo.orders.insert_many({"_id": n, "added": 1} for n in range(501, 1001))

    node = imports.run()

    assert "new fields that are not imported: added" in node["log"]
    assert imports.loaded("count(*), count(rare)") == [(1001, 1)]
    mongo.orders.delete_many({})
    assert (imports.written(), imports.loaded()) == (0, [])


@pytest.mark.parametrize(
    "value",
    [Int64, lambda n: Decimal128(f"{n}.50"), lambda n: datetime(2020, 3, n, tzinfo=UTC)],
    ids=["long", "decimal", "date"],
)
def test_a_watermark_loses_and_doubles_no_document(imports, mongo_source, mongo, value):
    mongo.orders.insert_many([{"n": 1, "at": value(1)}, {"n": 2, "at": value(5)}, {"n": 3}])
    target = {"columns": {"n": "integer"}}
    imports.define(mongo_source, target=target, mode="append", watermark="at")
    assert imports.written() == 3

    late = {4: value(5), 5: value(6), 6: None, 7: "never", 8: value(2)}
    mongo.orders.insert_many({"n": n, "at": at} for n, at in late.items())

    assert (imports.written(), imports.written()) == (4, 0)
    assert imports.loaded() == [(n,) for n in range(1, 8)]


def test_the_time_in_an_object_id_is_a_watermark(imports, mongo_source, mongo):
    def insert(seconds):
        mongo.orders.insert_many(
            {"_id": ObjectId(f"{second:08x}{n:016x}"), "n": n} for n, second in seconds.items()
        )

    insert({2: 1000, 3: 5000, 4: 2**32 - 1})
    settings = {"custom_fields": {"_id.$time": "date"}, "watermark": "_id.$time"}
    imports.define(mongo_source, target={"columns": {"n": "integer"}}, mode="append", **settings)
    assert imports.written() == 3

    insert({1: 5000, 5: 5001, 9: 4999})
    mongo.orders.insert_one({"_id": "named", "n": 6})

    assert (imports.written(), imports.written()) == (3, 0)
    assert imports.loaded() == [(n,) for n in range(1, 7)]
