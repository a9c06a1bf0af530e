"""The MongoDB connector against a real server: what every connector promises, and its own."""

import json
import socket
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from decimal import Decimal
from uuid import UUID

import bson
import pytest
from bson import Binary, DBRef, Decimal128, Int64, ObjectId, Timestamp
from bson.datetime_ms import DatetimeMS
from bson.raw_bson import RawBSONDocument

from headrace.core.cancellation import Cancellation, Cancelled
from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.core.network import Denied, DenyList, NetworkRule, read_network
from headrace.transfer.connectors import Selection
from headrace.transfer.connectors.mongodb.fields import field_of
from headrace.transfer.connectors.mongodb.filters import bind_query
from tests.support import wait_until
from tests.support.mongod import mongod
from tests.support.mongodb import CERTIFIED_NAME, connect
from tests.support.sources import SourceDatabase
from tests.transfer.support import connector_of, read, reading, values_of

pytestmark = pytest.mark.slow

OID = ObjectId("65f000000000000000000001")


def numbered(values):
    return [{"_id": number, "v": value} for number, value in enumerate(values)]


def denying(port):
    return DenyList([NetworkRule(Message("Closed"), [read_network("127.0.0.1")], port)])


def test_collections_are_listed_sampled_from_both_ends_and_previewed(mongo_source, mongo):
    first = {"_id": 0, "n": 1, "price": 1, "total": Int64(1), "any": 1, "never": None, "j": {}}
    last = {"_id": 5000, "price": 1.5, "total": 0.5, "any": "x", "j": [], "new": True}
    mongo.orders.insert_many([first, *({"_id": n} for n in range(1, 1200)), last])
    mongo.create_collection("empty")
    mongo.create_collection("recent", viewOn="orders", pipeline=[{"$match": {"new": True}}])
    connector = connector_of(mongo_source)

    assert connector.test().startswith("MongoDB 8.0")
    assert [table.name for table in connector.tables()] == ["empty", "orders", "recent"]
    shapes = orders, _, _ = [*map(connector.describe, ["orders", "empty", "recent"])]
    assert [(field.name, field.type, field.warehouse_type) for field in orders.fields] == [
        ("_id", "int", "bigint"),
        ("n", "int", "bigint"),
        ("price", "double", "double precision"),
        ("total", "decimal", "numeric"),
        ("any", "mixed", "text"),
        ("never", "mixed", "text"),
        ("j", "object", "jsonb"),
        ("new", "bool", "boolean"),
    ]
    keys = [(shape.primary_key, shape.split_key) for shape in shapes]
    assert keys == [(("_id",), "_id"), (("_id",), None), ((), None)]
    preview = connector.preview("orders", 1)
    assert preview["rows"] == [["0", "1", "1", "1", "1", None, "{}", None]]
    assert preview["truncated"]
    assert connector.preview("empty", 1)["rows"] == []
    assert read(mongo_source, "recent") == [("5000", "1.5", "0.5", "x", "[]", "true")]


def test_each_failure_to_connect_or_find_names_its_cause(mongo_source, mongo):
    mongo.orders.insert_one({})
    connector = connector_of(mongo_source)

    with pytest.raises(Refused, match=r"or its password.*authSource") as refusal:
        connector_of(mongo_source, password="错误 guess").test()
    assert "guess" not in str(refusal.value)
    with pytest.raises(Refused, match="asks for a user name"):
        connector_of(mongo_source, user="", password="").test()
    elsewhere = {"options": {"authSource": mongo_source.database}}
    with pytest.raises(Refused, match="not authorized on other"):
        connector_of(mongo_source, database="other", **elsewhere).test()
    with pytest.raises(Refused, match="database names cannot"):
        connector_of(mongo_source, database="a b", **elsewhere).test()
    with socket.create_server((mongo_source.host, 0)) as listener:
        threading.Thread(target=lambda: listener.accept()[0].close(), daemon=True).start()
        with pytest.raises(Refused, match="Cannot connect"):
            connector_of(mongo_source, port=listener.getsockname()[1]).test()
    with socket.socket() as unlistening:
        unlistening.bind((mongo_source.host, 0))
        port = unlistening.getsockname()[1]
        with pytest.raises(Refused, match=f"127.0.0.1, port {port}: Connection refused$"):
            connector_of(mongo_source, port=port).test()
    with pytest.raises(Refused, match=r"table: .*no table order .*Did you mean orders\?"):
        connector.describe("order")
    for name in ["$cmd", "a\0b", "."]:
        with pytest.raises(Refused, match="no table"):
            connector.describe(name)
    with pytest.raises(Refused, match=r"filter: The source refused the filter: .*\$exist"):
        connector.check_filter(connector.describe("orders"), '{"a": {"$exist": true}}')


def test_the_deny_list_holds_and_a_certificate_is_checked_against_the_name(
    mongo_server, mongo_source, host_names
):
    host_names[CERTIFIED_NAME] = host_names["other.test"] = [mongo_source.host]
    trusted = {"sslrootcert": str(mongo_server.certificate)}

    def tried(host, mode, **options):
        return connector_of(mongo_source, host=host, options={"sslmode": mode} | options).test()

    assert tried(CERTIFIED_NAME, "verify-full", **trusted)
    assert tried("other.test", "verify-ca", **trusted)
    assert tried("other.test", "require")
    with pytest.raises(Refused, match="mismatch"):
        tried("other.test", "verify-full", **trusted)
    with pytest.raises(Refused, match="certificate verify failed"):
        tried(CERTIFIED_NAME, "verify-full")
    with pytest.raises(Denied):
        connector_of(mongo_source, deny_list=denying(mongo_source.port)).test()


def test_a_secondary_is_read_itself_and_leads_a_writer_to_an_allowed_primary(stores):
    options = ["--replSet=shop", "--wiredTigerCacheSizeGB=0.25"]
    with (
        mongod(stores.home, *options) as first,
        mongod(stores.home, *options) as second,
        connect(first) as primary,
        connect(second) as secondary,
    ):
        members = [
            {"_id": 0, "host": f"127.0.0.1:{first}"},
            {"_id": 1, "host": f"127.0.0.1:{second}", "priority": 0, "votes": 0},
        ]
        quick = {"heartbeatIntervalMillis": 200}
        primary.admin.command(
            "replSetInitiate", {"_id": "shop", "members": members, "settings": quick}
        )
        wait_until(
            lambda: (
                {"primary": f"127.0.0.1:{first}", "secondary": True}.items()
                <= secondary.admin.command("hello").items()
            )
        )
        wait_until(lambda: primary.admin.command("hello")["isWritablePrimary"])
        source = SourceDatabase("mongodb", second, user="", password="")

        with connector_of(source).linked(writing=True) as link:
            link.database.orders.insert_one({"_id": 1})
        wait_until(lambda: secondary[source.database].orders.find_one())

        guarded = connector_of(source, deny_list=denying(first))
        assert guarded.preview("orders", 1)["rows"] == [["1"]]
        with pytest.raises(Denied, match=str(first)), guarded.linked(writing=True):
            pass


def test_every_type_arrives_exact_at_its_extremes(mongo_source, mongo, target):
    texts = ["张三😀𠮷", "", "\\N", "\\.", "\\?", "a\tb\nc\r\\d\b\f\v\u2028", " both "]
    digits = "9" * 34
    cases = {
        '文 "%s': {text: text for text in texts}.items(),
        "long": [(Int64(-(2**63)), str(-(2**63))), (2**63 - 1, str(2**63 - 1)), (0, "0")],
        "double": [(5e-324, "5e-324"), (0.1, "0.1"), (-0.0, "-0"), (float("-inf"), "-Infinity")],
        "decimal": [
            (Decimal128(f"-0.{digits}"), f"-0.{digits}"),
            (Decimal128("1E+40"), "1" + "0" * 40),
            (Decimal128("2.50"), "2.50"),
            (Decimal128("NaN"), "NaN"),
        ],
        "bool": [(True, "t"), (False, "f")],
        "date": [
            (datetime(2026, 3, 1, 0, 0, 0, 999000, UTC), "2026-03-01 08:00:00.999+08"),
            (DatetimeMS(253402300800000), "10000-01-01 08:00:00+08"),
            (DatetimeMS(-62135596800001 - 86_400_000), "0001-12-31 08:05:42.999+08:05:43 BC"),
        ],
        "oid": [(OID, str(OID))],
        "uuid": [(UUID(int=1), str(UUID(int=1)))],
        "bytes": [(b"", "\\x"), (Binary(bytes(range(256)), 128), f"\\x{bytes(range(256)).hex()}")],
        "json": [
            ({"名": ["😀\t\\", 2**63 - 1, None]}, f'{{"名": ["😀\\t\\\\", {2**63 - 1}, null]}}'),
            ([OID, float("nan")], f'[{{"$oid": "{OID}"}}, {{"$numberDouble": "NaN"}}]'),
            (DBRef("users", 1), '{"$id": 1, "$ref": "users"}'),
        ],
        "stamp": [(Timestamp(1, 2), '{"$timestamp": {"t": 1, "i": 2}}')],
    }
    documents = [{"_id": number} for number in range(len(texts) + 1)]
    expected = [dict.fromkeys(cases) for _ in documents]
    for name, pairs in cases.items():
        for document, row, (value, text) in zip(documents, expected, pairs, strict=False):
            document[name], row[name] = value, text
    mongo["订单.x"].insert_many(documents)

    target.create_like(connector_of(mongo_source).describe("订单.x"))
    target.load_from(mongo_source, "订单.x")

    assert [row[1:] for row in target.texts()] == [tuple(row.values()) for row in expected]


def test_absent_null_and_nested_values_stay_in_their_own_columns(mongo_source, mongo):
    mongo.flat.insert_many(
        [{"a": 1, "b": 2, "c": 3}, {"a": 4, "c": 6}, {"a": 7, "b": None, "c": 9}]
    )
    paid = {"pay": {"sum": 2.5}, "tags": ["x", "y"], "items": [{"n": 1}, {"n": 2}], "a.b": 3}
    mongo.deep.insert_many([paid, {"pay": {}}, {"pay": 5, "items": []}])
    connector = connector_of(mongo_source)
    types = {
        "pay.sum": "double",
        "tags": "array",
        "items.1.n": "int",
        "items.n": "array",
        "a.b": "int",
    }
    selection = Selection(connector.describe("deep"), tuple(map(field_of, types, types.values())))

    with connector.read(selection, Cancellation(), print) as opened:
        deep = values_of(opened.chunks)

    flat = [row[1:] for row in read(mongo_source, "flat")]
    assert flat == [("1", "2", "3"), ("4", None, "6"), ("7", None, "9")]
    assert deep == [
        ("2.5", json.dumps(["x", "y"]), "2", "[1, 2]", "3"),
        (None,) * 5,
        (None, None, None, "[]", None),
    ]


@pytest.mark.parametrize(
    ("usual", "column", "fitting", "unfit"),
    [
        (1, "numeric(10,2)", {2.5: Decimal("2.5"), "12": 12}, [2.555, "abc", True, [1]]),
        (1, "text", {2.5: "2.5", "\\?x": "\\?x"}, ["a\0b"]),
        (0.5, "double precision", {Int64(7): 7}, [Int64(2**53 + 1), Decimal128("0." + "3" * 30)]),
        (True, "integer", {5: 5}, ["no"]),
        (DatetimeMS(0), "timestamp", {"2026-03-01": datetime.fromisoformat("2026-03-01")}, ["now"]),
        (b"x", "bytea", {}, ["text"]),
    ],
)
def test_a_value_of_a_type_that_the_sample_missed_is_exact_or_rejected(
    mongo_source, mongo, target, usual, column, fitting, unfit
):
    mongo.t.insert_many(numbered([*[usual] * 500, *fitting, *unfit, *[usual] * 500]))

    load = target.create(f"_id integer, v {column}").load_from(mongo_source, "t", max_bad_rows=9)

    assert (load.written, load.rejected) == (1000 + len(fitting), len(unfit))
    assert [value for _, value in target.rows()[500:-500]] == list(fitting.values())
    assert {bad.column for bad in target.bad} == {"v"}
    assert not any(bad.row["v"].startswith(("?", "\\")) for bad in target.bad)


def test_text_that_is_not_utf8_rejects_its_row_alone(mongo_source, mongo, target):
    broken = RawBSONDocument(bson.encode({"_id": 1, "v": "abc"}).replace(b"abc", b"a\xffc"))
    mongo.t.insert_many([broken, {"_id": 2, "v": "好"}])

    target.create("_id integer, v text").load_from(mongo_source, "t", max_bad_rows=1)

    assert (target.rows(), target.bad[0].row["v"]) == ([(2, "好")], "a\\xffc")


def test_any_spread_of_keys_gives_each_document_once(mongo_source, mongo):
    strays = [-0.5, 700.5, float("nan"), float("inf"), "a", None, OID, {"a": 1}]
    spreads = [
        ([7], 5),
        ([-(2**63), -1, 0, 1, 2**63 - 1], 3),
        ([*range(100), 10**15], 15),
        ([*range(500), *strays, *range(500, 1000)], 4),
    ]
    for keys, streams in spreads:
        mongo.t.delete_many({})
        mongo.t.insert_many({"_id": key, "n": number} for number, key in enumerate(keys))
        with reading(mongo_source, "t", streams=streams) as opened:
            assert opened.streams == min(streams, len(keys))
            assert sorted(int(n) for _, n in values_of(opened.chunks)) == list(range(len(keys)))
    assert len(read(mongo_source, "t", streams=3, limit=4)) == 4


def test_each_family_of_operators_filters_within_every_range(mongo_source, mongo):
    at = datetime(2026, 2, 28, 16, tzinfo=UTC)
    mongo.t.insert_many([*numbered([5, "5", None, [1, 9], [{"n": 2}], at, "Tea"]), {"_id": 7}])
    filters = {
        "{$or: [{v: 5}, {v: '5'}]}": "01",
        "{$nor: [{v: {$ne: null}}]}": "27",
        "{$and: [{v: {$gt: 4}}, {v: {$not: {$lte: 1}}}]}": "0",
        "{v: {$exists: false}}": "7",
        "{v: {$type: 'string'}}": "16",
        "{v: {$all: [9, 1], $size: 2}}": "3",
        "{v: {$elemMatch: {n: {$in: [2]}}}}": "4",
        "{v: ISODate('#{day}')}": "5",
        "{v: /^t/i}": "6",
        "{$expr: {$gt: ['$_id', 6]}}": "7",
    }
    for text, keys in filters.items():
        rows = read(mongo_source, "t", streams=2, filter=bind_query(text, {"day": "2026-03-01"}))
        assert "".join(sorted(key for key, _ in rows)) == keys, text


def test_cancelling_ends_a_query_that_has_sent_nothing_yet(mongo_server, mongo_source, mongo):
    mongo.t.insert_many(numbered([20_000] * 50_000))
    slow = json.dumps({"$expr": {"$lt": [{"$sum": {"$range": [0, "$v"]}}, 0]}})
    stop = Cancellation()

    def searching():
        return [
            one for one in mongo_server.activity() if "planSummary" in one and "$expr" in str(one)
        ]

    with ThreadPoolExecutor() as pool:
        work = pool.submit(read, mongo_source, "t", filter=slow, streams=2, cancellation=stop)
        wait_until(lambda: len(searching()) == 2)
        stop.request()
        with pytest.raises(Cancelled):
            work.result()

    wait_until(lambda: not mongo_server.activity())


def test_a_long_reading_is_small_in_memory_and_ends_whole_or_loudly(
    mongo_server, mongo_source, mongo
):
    mongo.t.insert_many(numbered(["x"] * 500 + ["x" * 20_000] * 8000 + ["x"] * 500))

    tracemalloc.start()
    try:
        with reading(mongo_source, "t") as opened:
            assert sum(chunk.rows for chunk in opened.chunks) == opened.expected == 9000
        assert tracemalloc.get_traced_memory()[1] < 100_000_000
    finally:
        tracemalloc.stop()

    with reading(mongo_source, "t") as opened:
        next(opened.chunks)
    wait_until(lambda: not mongo_server.activity())

    with (
        reading(mongo_source, "t") as opened,
        mongo_server.failing("getMore", closeConnection=True),
        pytest.raises(Refused, match="was lost"),
    ):
        sum(chunk.rows for chunk in opened.chunks)
