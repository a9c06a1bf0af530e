"""The JMeter import without JMeter: its address, spool, example and rules for saving."""

import json
import socket
from contextlib import contextmanager

import pytest
import requests
from hypothesis import given, settings
from hypothesis import strategies as st

from headrace.core import yaml_text
from headrace.core.errors import HeadraceError
from headrace.local.processes import LOOPBACK
from nodes.jmeter_import.address import MAX_BATCH_MB, address_for, receiving
from nodes.jmeter_import.columns import fields_for
from nodes.jmeter_import.runtime import JMeter
from nodes.jmeter_import.spool import MAX_KEYS, open_spool
from tests.support.jmeter import plan_of


@contextmanager
def listening(limit_mb=1):
    with open_spool(limit_mb) as spool, receiving("stg.a", spool, lambda rows: None) as receiver:
        receiver.url = address_for("stg.a")
        for name, value in receiver.properties.items():
            receiver.url = receiver.url.replace(f"${{__P({name})}}", value)
        yield receiver


def test_the_address_takes_rows_only_with_its_key_and_while_it_is_open():
    with listening() as receiver:
        assert requests.post(receiver.url, json=[{"a": 1}, {"b": 2}]).json() == {"rows": 2}
        assert requests.post(receiver.url.replace(receiver.key, "0" * 48)).status_code == 404
        assert list(receiver.spool.read()) == [[{"a": 1}, {"b": 2}]]
    assert receiver.socket.fileno() == -1


def send(receiver, body=b"[]", method="POST", table="stg.a", length=None):
    length = len(body) if length is None else length
    head = f"{method} /{receiver.key}/{table} HTTP/1.1\r\nContent-Length: {length}\r\n\r\n"
    with socket.create_connection((LOOPBACK, receiver.server_address[1])) as connection:
        connection.sendall(head.encode() + body)
        connection.shutdown(socket.SHUT_WR)
        connection.recv(100)


@pytest.mark.parametrize(
    ("cause", "sent"),
    [
        ("not JSON", {"body": b"[{"}),
        ("not UTF-8", {"body": '[{"a": "销量"}]'.encode("gbk")}),
        ("array of objects", {"body": b'{"error": "sign in"}'}),
        ("array of objects", {"body": b"[1]"}),
        ("Use POST", {"method": "GET"}),
        ("names the table stg.b", {"table": "stg.b"}),
        ("ended before", {"length": 9}),
        ("Content-Length, not in chunks", {"length": ""}),
        ("A batch can be at most", {"length": (MAX_BATCH_MB << 20) + 1}),
        ("HEADRACE_JMETER_SPOOL_MB", {"body": b"[]" + b" " * (1 << 20)}),
        ("keys", {"body": json.dumps([dict.fromkeys(range(MAX_KEYS + 1))]).encode()}),
    ],
)
def test_a_refused_batch_fails_the_run_even_if_the_plan_ignores_the_reply(cause, sent):
    with pytest.raises(HeadraceError, match=cause), listening() as receiver:
        send(receiver, **sent)
    assert (receiver.stop.requested, receiver.spool.batches) == (True, 0)


@settings(max_examples=30)
@given(st.lists(st.lists(st.dictionaries(st.text(), st.text() | st.integers() | st.none()))))
def test_the_spool_gives_back_each_record_once_and_in_order(batches):
    with open_spool(10) as spool:
        for batch in batches:
            spool.add(json.dumps(batch).encode())
        posted = [record for batch in batches for record in batch]
        assert [record for batch in spool.read() for record in batch] == posted
        assert spool.rows == len(posted)


def test_a_missing_jmeter_is_a_message_that_says_what_to_set(monkeypatch, tmp_path):
    for home, words in ("", "jmeter.apache.org"), (str(tmp_path), "no bin/ApacheJMeter.jar"):
        monkeypatch.setattr("django.conf.settings.JMETER_HOME", home)
        with pytest.raises(HeadraceError, match=words):
            JMeter.find()


def document(**config):
    node = {"name": "pull", "type": "jmeter_import", "target": "stg.orders"} | config
    columns = {"id": "bigint", "who": "varchar(9)", "price": "numeric(9,2)", "at": "timestamp"}
    return yaml_text.write(
        {
            "headrace": 1,
            "tables": [{"name": name, "columns": columns} for name in ("stg.orders", "dws.orders")],
            "resource_files": [{"name": "orders.jmx", "text": plan_of()}],
            "jobs": [{"name": "load", "nodes": [node]}],
        }
    )


def test_a_node_without_a_plan_is_saved_but_neither_tried_nor_submitted(api, apply_yaml, job_named):
    apply_yaml(document())
    job = job_named("load")
    for route, body in (
        ("trials", {"node": job["nodes"][0]["key"]}),
        ("runs", {}),
        ("submit", {}),
    ):
        reply = api.post(f"jobs/{job['id']}/{route}/", body)
        assert "Upload a JMeter plan first." in reply.content.decode(), route

    found = api.get("jmeter-import/address/", {"target": "stg.orders"}).json()
    assert found["address"].endswith("/stg.orders")
    assert json.loads(found["example"]) == [
        {"id": 66, "who": "text", "price": 3.14, "at": "2024-01-01 12:00:00"}
    ]


def test_two_spellings_of_one_column_are_refused(apply_yaml, actor):
    apply_yaml(document())
    with pytest.raises(HeadraceError, match="keys id and ID both name the column id"):
        fields_for(["id", "other", "OTHER", "ID"], actor.space.tables.first())


def test_wrong_settings_are_refused_with_their_cause(api):
    for cause, config in {
        "the stg layer": {"target": "dws.orders"},
        "no resource file other.jmx": {"plan": "other.jmx"},
        "ends in .jmx": {"plan": "orders.txt"},
        "needs a primary key": {"mode": "upsert"},
    }.items():
        assert cause in api.post("apply/", {"document": document(**config)}).json()["detail"]
