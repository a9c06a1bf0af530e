"""What needs no cluster: logins, TLS, options, and replies as Elasticsearch 8 words them."""

import json
from ipaddress import ip_network

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headrace.core.cancellation import Cancellation
from headrace.core.errors import HeadraceError, Refused
from headrace.core.messages import Message
from headrace.core.network import Denied, DenyList, NetworkRule
from headrace.core.specs import parse
from headrace.local.processes import LOOPBACK, free_port
from headrace.transfer.connectors import Address, Field, connector_for
from headrace.transfer.connectors.elasticsearch import bulk
from headrace.transfer.connectors.elasticsearch.cluster import published, reason_of
from headrace.transfer.connectors.elasticsearch.documents import Documents
from headrace.transfer.connectors.elasticsearch.exporter import IndexExporter
from headrace.transfer.connectors.elasticsearch.options import IndexOptions
from headrace.transfer.connectors.writing import Order, Target
from headrace.transfer.ledger import Ledger, Witness
from headrace.transfer.rows import Chunk, encode
from headrace.transfer.shapes import Pair
from tests.support.apis import Answer
from tests.support.receivers import self_signed
from tests.support.spaces import session_of

VERSION = {"version": {"number": "8.17.0", "build_flavor": "default"}}


def connector(port, user="", password="", deny_list=None, **options):
    rules = deny_list or DenyList()
    address = Address("elasticsearch", LOOPBACK, port, "", user, password, options, rules)
    return connector_for(address)


def order_of(names, **options):
    fields = [Field(name, "text", "text") for name in names]
    target = Target("sales", tuple(fields), path=("sales",))
    return Order(target, [Pair(one, one.name, "text") for one in fields], IndexOptions(**options))


def test_a_user_signs_in_with_a_password_and_a_password_alone_is_an_api_key(serve_api):
    server = serve_api(lambda request: VERSION)

    for login in [(), ("读者", "p:w"), ("", "a2V5")]:
        assert connector(server.server_port, *login).test() == "Elasticsearch 8.17.0"

    sent = [request.headers["Authorization"] for request in server.requests]
    assert sent == [None, "Basic 6K+76ICFOnA6dw==", "ApiKey a2V5"]


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (Answer({"error": {"reason": "not s3cret"}}, 401), r"user name elastic .*: not \*\*\*$"),
        (Answer(b"<html>"), "does not answer as Elasticsearch does"),
        (Answer({"version": 3}), "does not answer as Elasticsearch does"),
        (Answer({"version": {"number": "6.8.0"}}), "needs 7 or later"),
        (Answer(b"", 302, {"Location": "/elsewhere"}), "HTTP 302"),
    ],
)
def test_a_refusal_names_its_cause(serve_api, answer, words):
    server = serve_api(lambda request: answer)

    with pytest.raises(Refused, match=words):
        connector(server.server_port, "elastic", "s3cret").test()


def test_a_cause_that_its_error_already_quotes_is_told_once():
    cause = {"reason": "no analyzer [x]", "caused_by": {"reason": "no plugin"}}
    error = {"reason": "Bad mapping: no analyzer [x]", "caused_by": cause}

    assert reason_of(error) == "Bad mapping: no analyzer [x]: no plugin"


@pytest.mark.filterwarnings("ignore:Unverified HTTPS")
def test_a_certificate_is_checked_unless_only_encryption_is_required(serve_api, tmp_path):
    tls, authority = self_signed(tmp_path)
    port = serve_api(lambda request: VERSION, tls).server_port

    assert connector(port, sslrootcert=str(authority)).test()
    assert connector(port, sslmode="require").test()
    with pytest.raises(Refused, match="is not trusted"):
        connector(port, sslmode="verify-full").test()
    with pytest.raises(Refused, match="no CA certificate file"):
        connector(port, sslrootcert=str(tmp_path / "none")).test()


def test_a_denied_server_gets_no_request(serve_api):
    server = serve_api(lambda request: VERSION)
    closed = DenyList([NetworkRule(Message("closed"), [ip_network(LOOPBACK)])])

    with pytest.raises(Denied):
        connector(server.server_port, deny_list=closed).tables()
    assert server.requests == []


@pytest.mark.parametrize("name", ["*", "a,b", "_all", "..", "a/_doc", "<a>", "Sales", "长" * 86])
def test_a_name_that_is_not_one_index_is_refused(serve_api, name):
    server = serve_api(lambda request: Answer({}, 404))

    with pytest.raises(Refused, match="The name of an index"):
        IndexExporter(connector(server.server_port)).describe(name, IndexOptions(), Cancellation())


def test_options_have_their_defaults():
    assert IndexOptions().model_dump() == {
        "shards": 1,
        "replicas": 0,
        "attributes": {},
        "batchSize": 1000,
        "trySize": 3,
        "timeout": 600,
        "discovery": False,
        "compression": True,
        "multiThread": True,
        "ignoreWriteError": False,
        "ignoreParseError": True,
        "alias": "",
        "aliasMode": "append",
        "dynamic": False,
        "actionType": "index",
        "primaryKeyInfo": None,
        "esPartitionColumn": [],
        "enableWriteNull": True,
    }


@pytest.mark.parametrize(
    ("options", "place"),
    [
        ({"shards": 0}, "shards"),
        ({"replicas": 10_001}, "replicas"),
        ({"batchSize": "many"}, "batchSize"),
        ({"alias": "a*"}, "alias"),
        ({"attributes": {"name": "{analyzer"}}, "attributes.name"),
        ({"attributes": {"name": {"type": 1}}}, "attributes.name"),
        ({"primaryKeyInfo": []}, "primaryKeyInfo.column"),
    ],
)
def test_a_bad_option_is_refused_at_its_place(options, place):
    with pytest.raises(Refused) as refused:
        parse(IndexOptions, options)

    assert [problem.path for problem in refused.value.problems] == [place]


def test_options_must_agree_with_the_mapping():
    names = ["_id", "a..b", "user", "user.name"]
    order = order_of(names, actionType="update", esPartitionColumn="x", attributes={"y": {}})

    with pytest.raises(Refused) as refused:
        IndexExporter(connector(free_port())).check(order)

    assert [problem.path for problem in refused.value.problems] == [
        *("mapping._id", "mapping.a..b", "mapping.user.name"),
        *("options.esPartitionColumn", "options.attributes.y", "options.primaryKeyInfo"),
    ]


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("10.0.0.5:9200", ("10.0.0.5", 9200)),
        ("node-1.example.com/10.0.0.5:9200", ("node-1.example.com", 9200)),
        ("[fd00::5]:9201", ("fd00::5", 9201)),
        ("user@host:9200", None),
        ("None", None),
    ],
)
def test_a_published_address_is_read(text, place):
    assert published(text) == place


@settings(max_examples=40)
@given(st.lists(st.tuples(*[st.text('ab,\\"\t\n张%')] * 2), unique=True, max_size=8))
def test_documents_hold_their_values_and_different_keys_get_different_ids(rows):
    documents = Documents(order_of(["a%b", "c"], primaryKeyInfo=["a%b", "c"]))
    ids = set()

    for values in rows:
        row = encode([[json.dumps(one).encode() for one in values]], {})[:-1]
        action, document = map(json.loads, documents.lines(row).splitlines())
        ids.add(action["index"]["_id"])
        assert tuple(document.values()) == values

    assert len(ids) == len(rows)


class Sending:
    """What became of two rows that were sent to a port."""

    def __init__(self, port, **options):
        self.kept = []
        witness = Witness(lambda *_, **__: None, self.kept.append, lambda _: None, lambda: None)
        self.ledger, self.error = Ledger(["due"], [], 0, witness), None
        order, address = order_of(["due"], **options), connector(port).address
        try:
            sender = bulk.Sender(address, order, self.ledger, Cancellation())
            sender.work(iter([Chunk(b'"now"\n"soon"\n', 2)]))
        except HeadraceError as error:
            self.error = str(error)
        self.counts = self.ledger.written, self.ledger.rejected, self.ledger.in_doubt


CREATED = {"index": {"status": 201, "result": "created"}}
BUSY = {"index": {"status": 429, "error": {"type": "es_rejected_execution_exception"}}}
UNPARSED = {
    "index": {
        "status": 400,
        "error": {
            "type": "document_parsing_exception",
            "reason": "[1:8] failed to parse field [due] of type [date] in document with id '1'",
        },
    }
}


@pytest.mark.parametrize(
    ("answers", "counts", "fails"),
    [
        ([{"items": [CREATED, UNPARSED]}], (1, 1, 0), False),
        ([{"items": [CREATED, BUSY]}, {"items": [CREATED]}], (2, 0, 0), False),
        ([Answer(b"", 502), {"items": [CREATED, UNPARSED]}], (1, 1, 0), False),
        ([Answer(b"", 502), {"items": [CREATED, BUSY]}], (1, 0, 1), True),
        ([Answer(b"", 502), Answer(b"", 429)], (0, 0, 2), True),
        ([Answer(b"", 401)], (0, 0, 0), True),
        ([Answer(b"", 403)], (0, 0, 0), True),
        ([{"items": [CREATED]}], (0, 0, 2), True),
    ],
)
def test_each_row_is_written_rejected_or_in_doubt(serve_api, monkeypatch, answers, counts, fails):
    monkeypatch.setattr(bulk, "FIRST_PAUSE_SECONDS", 0)
    server = serve_api(lambda request: answers[len(server.requests) - 1])

    sent = Sending(server.server_port, trySize=1)

    assert (sent.counts, bool(sent.error), len(server.requests)) == (counts, fails, len(answers))
    assert [(bad.row, bad.column) for bad in sent.kept] == [({"due": "soon"}, "due")] * counts[1]


def test_rows_for_a_server_that_is_down_are_not_in_doubt():
    sent = Sending(free_port(), trySize=0)

    assert (sent.counts, "refused the connection" in sent.error) == ((0, 0, 0), True)


def test_a_source_has_no_database_and_cannot_be_imported_from(api, actor):
    url = f"elasticsearch://{LOOPBACK}"

    refused = api.post("sources/", {"name": "es", "url": f"{url}/orders"})
    source = api.post("sources/", {"name": "es", "url": url}).json()

    assert "has no databases" in refused.content.decode()
    assert (source["port"], source["importable"], source["exportable"]) == (9200, False, True)
    page = session_of(actor.user).get(f"/s/{actor.space.key}/sources/{source['id']}/")
    assert "Put a table export" in page.text
