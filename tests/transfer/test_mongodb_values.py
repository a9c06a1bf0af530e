"""MongoDB's filters and values, without a server."""

import json
import re
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from bson import Decimal128, Int64, ObjectId, Regex
from hypothesis import given, settings
from hypothesis import strategies as st

from headrace.core.errors import Refused
from headrace.transfer.connectors import mongodb
from headrace.transfer.connectors.mongodb.fields import field_of
from headrace.transfer.connectors.mongodb.filters import bind_query, bind_statements
from headrace.transfer.connectors.mongodb.queries import filter_of
from headrace.transfer.connectors.mongodb.statements import Statement
from headrace.transfer.connectors.mongodb.values import chunk_of
from tests.support.sources import SourceDatabase
from tests.transfer.support import ZONE, connector_of, values_of

OID = "65f000000000000000000001"
quick = settings(max_examples=60)


def query(text, **params):
    return filter_of(bind_query(text, params), ZONE)


def test_the_shells_syntax_and_extended_json_mean_the_same():
    shell = """{ // yesterday's
        at: {$gte: ISODate('#{day}'), $lt: new Date(1772380800000)}, _id: ObjectId("%s"),
        pay.sum: {$in: [NumberDecimal("2.50"), NumberLong(#{n}), #{n}, '#{n}', -1e3, null,]},
        名: /^it's#{dot}/i, code: #{code} }"""
    extended = {
        "at": {
            "$gte": {"$date": "2026-02-28T16:00:00Z"},
            "$lt": {"$date": {"$numberLong": "1772380800000"}},
        },
        "_id": {"$oid": OID},
        "pay.sum": {"$in": [{"$numberDecimal": "2.50"}, {"$numberLong": "7"}, 7, "7", -1e3, None]},
        "名": {"$regularExpression": {"pattern": "^it's\\.", "options": "i"}},
        "code": "007",
    }

    found = query(shell % OID, day="2026-03-01", n="7", dot=".", code="007")

    assert found == query(json.dumps(extended))
    assert found["at"]["$gte"] == datetime(2026, 2, 28, 16, tzinfo=UTC)
    assert found["pay.sum"]["$in"][:2] == [Decimal128("2.50"), Int64(7)]
    assert (found["_id"], found["名"]) == (ObjectId(OID), Regex("^it's\\.", "i"))


@quick
@given(st.text() | st.sampled_from(['"}, $where: "1', '{"$ne": 1}', "#{v}", "\\", "$a", ".*"]))
def test_a_parameter_stays_a_value(value):
    found = query("{a: '<#{v}>', b: {$regex: '#{v}', $ne: 1}, c: #{v}}", v=value)

    assert found["a"] == f"<{value}>"
    assert found["b"] == {"$regex": re.escape(value), "$ne": 1}
    assert found["c"] == value or Decimal(str(found["c"])) == Decimal(value)


@quick
@given(st.lists(st.sampled_from([*"{}[]:,()'\"/\\1a", "#{v}", "$date", "ISODate", "$ref"])))
def test_any_text_is_a_query_or_a_refusal(pieces):
    try:
        outcome = query("{a:" + "".join(pieces) + "}", v="x")
    except Refused as refusal:
        outcome = refusal
    assert isinstance(outcome, dict | Refused)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("status = 'paid'", "is a document, such as"),
        ("{a: 1,\n b: paid}", "Line 2: .*from here on: paid"),
        ("{a: [1", "ends too early"),
        ("{a: 1} {b: 2}", "from here on: {b"),
        ("{a: {$gt: 1}, a: {$lt: 5}}", "a is given twice"),
        ('{$or: [{"\\u0024where": "true"}]}', r"\$where runs code"),
        ("{$expr: {$function: {}}}", r"\$function runs code"),
        ("{'#{v}': 1}", "not a name"),
        ("{$expr: {$eq: ['$a', #{v}]}}", r"\$secret would name a field"),
        ("{a: #{other}}", "no parameter other"),
        ("{a: '\\d'}", "unknown escape"),
        ("{a: ISODate('soon')}", "cannot be read: .*soon"),
        ("{a: ISODate('2026-03-01T00:00:00.0005')}", "cannot be read"),
        ("{a: ObjectId('12')}", "cannot be read: .*12"),
        ("{a: NumberLong('9223372036854775808')}", "cannot be read"),
        ("{a: " + "[" * 5000, "50 levels"),
    ],
    ids=lambda text: text[:30],
)
def test_a_filter_that_is_wrong_is_refused_with_the_cause(text, problem):
    with pytest.raises(Refused, match=problem):
        query(text, v="$secret")


@quick
@given(st.integers(1 - 10**34, 10**34 - 1), st.integers(-40, 5))
def test_a_decimal_keeps_its_digits_and_scale(digits, exponent):
    number = Decimal(f"{digits}e{exponent}")

    [(text,)] = values_of([chunk_of([{"v": Decimal128(number)}], [field_of("v", "decimal")])])

    assert Decimal(text).as_tuple() == number.as_tuple()


def test_a_missing_driver_is_told_with_its_install_command(monkeypatch):
    monkeypatch.setattr(mongodb, "find_spec", lambda name: None)

    with pytest.raises(Refused, match=r"pip install 'headrace\[mongodb\]'"):
        connector_of(SourceDatabase("mongodb", 1)).test()


def test_a_parameter_stays_a_value_in_a_statement():
    value = "\"'}); db.users.deleteMany({}) #{x} $n"

    [bound] = bind_statements("; db.a.b.updateMany({n: #{x}}, {$set: {m: '#{x}'}});", {"x": value})

    documents = [{"n": value}, {"$set": {"m": value}}]
    assert Statement.read(bound, ZONE) == Statement("a.b", "updateMany", documents)


@pytest.mark.parametrize(
    "text",
    [
        "delete from sales",
        "db.dropDatabase()",
        "db.sales.deleteMany()",
        "db.sales.deleteMany({}",
        "db.sales.deleteMany(#{x})",
        "db.sales.deleteMany({$where: '1'})",
        "db.sales.updateMany({}, {n: 1})",
        "db.sales.updateMany({}, [{$set: {n: '#{x}'}}])",
        "db.getCollection('#{x}').deleteMany({})",
    ],
)
def test_any_other_statement_is_refused(text):
    with pytest.raises(Refused):
        bind_statements(text, {"x": "{}"})
