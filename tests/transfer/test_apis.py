"""Calling and paging through APIs, against HTTP servers on loopback."""

import json
import threading
from decimal import Decimal
from ipaddress import ip_network
from urllib.parse import parse_qs, unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from headrace.core.cancellation import Cancellation, Cancelled
from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.core.network import Denied, DenyList, NetworkRule
from headrace.core.specs import parse
from headrace.transfer.apis import samples
from headrace.transfer.apis.calls import Override
from headrace.transfer.apis.reader import ApiReader
from headrace.transfer.apis.specs import Api
from headrace.transfer.apis.values import as_json, finder, read_json
from tests.support.apis import Answer
from tests.support.receivers import self_signed

RECORDS = [{"id": number} for number in range(7)]
AWKWARD = 'it\'s "$(id)" \\ a&b=c/../ #{secret} 数据\nnext'
CURSOR = {"type": "cursor", "cursor": "$.next"}


def read(server, path="/", *, secret="", rules=(), send=(), stop=None, warned=None, **settings):
    api = parse(Api, {"url": server.url + path, "records": "$.data[*]"} | settings)
    reader = ApiReader("api", api, secret, DenyList(rules))
    warn = (lambda _: None) if warned is None else warned
    with reader.pages(send, stop or Cancellation(), warn) as pages:
        return [record for page in pages for record in page.records]


def three_from(start, **more):
    return {"data": RECORDS[start : start + 3], **more}


def by_cursor(request):
    start = int(request.query.get("cursor") or 0)
    return three_from(start, next=start + 3 if start < 6 else None)


def by_link(request):
    start = int(request.query.get("from", 0))
    link = f'</>; rel="first", </?from={start + 3}>; rel="next"' if start < 6 else ""
    return Answer(three_from(start), headers={"Link": link})


@pytest.mark.parametrize(
    ("paging", "answer", "calls"),
    [
        ({"type": "page"}, lambda it: three_from(3 * int(it.query["page"]) - 3), 4),
        (
            {"type": "page", "param": "p", "start": 0},
            lambda it: three_from(3 * int(it.query["p"])),
            4,
        ),
        (
            {"type": "offset", "total": "$.n"},
            lambda it: three_from(int(it.query["offset"]), n=7),
            3,
        ),
        (
            {"type": "offset", "place": "body"},
            lambda it: three_from(json.loads(it.body)["offset"]),
            4,
        ),
        (CURSOR, by_cursor, 3),
        ({"type": "link"}, by_link, 3),
    ],
)
def test_each_kind_of_paging_reads_every_record_once(serve_api, paging, answer, calls):
    server = serve_api(answer)
    assert read(server, method="POST", paging=paging) == RECORDS
    assert len(server.requests) == calls


def test_a_last_page_that_still_carries_a_cursor_is_the_last(serve_api):
    def answer(request):
        start = int(request.query.get("cursor", 0))
        return three_from(start, next=start + 3, more=start == 0)

    assert read(serve_api(answer), paging=CURSOR | {"more": "$.more"}) == RECORDS[:6]


@pytest.mark.parametrize(
    ("paging", "page", "cause"),
    [
        (
            CURSOR | {"more": "$.more", "max_pages": 4},
            lambda n: {"data": [n], "next": n, "more": True},
            "not ended after 4 pages",
        ),
        (CURSOR, lambda n: {"data": [n], "next": n % 2}, "same cursor"),
        ({"type": "page"}, lambda n: {"data": [1]}, "Page 2 repeats"),
        (CURSOR | {"more": "$.more"}, lambda n: {"data": [n], "more": True}, "leads nowhere"),
        (
            CURSOR | {"total": "$.n"},
            lambda n: {"data": [n], "n": 9},
            "total of 9 records, but its pages held 1",
        ),
        (
            {"type": "page"},
            lambda n: {"data": [n] if n < 3 else None, "error": "quota"},
            "no records.*quota",
        ),
    ],
)
def test_paging_that_never_ends_or_stops_short_fails(serve_api, paging, page, cause):
    server = serve_api(lambda _: page(len(server.requests)))
    with pytest.raises(Refused, match=cause):
        read(server, paging=paging)


@pytest.mark.parametrize(
    "link",
    [
        '</?at=a;b==,c>; rel="next"',
        '</>; title="x=1, <y>; rel=next"; rel=first,</?at=a;b==,c>; title="a=b"; REL=Next',
        '</>; rel=prev, </?at=a;b==,c> ; rel = "last next"',
    ],
)
def test_the_next_link_is_followed_whole_however_it_is_written(serve_api, link):
    first = Answer(three_from(0), headers={"Link": link})
    server = serve_api(lambda it: three_from(3) if it.query == {"at": "a;b==,c"} else first)
    assert read(server, paging={"type": "link"}) == RECORDS[:6]


def test_what_is_no_record_never_becomes_a_row_of_nulls(serve_api):
    def ending_with(data):
        return serve_api(lambda it: {"data": data} if it.query else three_from(0, next="a"))

    settings = {"paging": CURSOR, "fields": {"id": {"path": "$.id"}}}
    assert read(ending_with({}), records="$.data", **settings) == RECORDS[:3]
    for data in {"id": 3}, [None]:
        with pytest.raises(Refused, match="Record 1 of page 2 is not an object"):
            read(ending_with(data), **settings)


def test_a_total_that_changes_between_pages_is_pointed_out(serve_api):
    def answer(request):
        start = int(request.query["offset"])
        return three_from(start + 1, n=6) if start else three_from(0, n=7)

    warnings = []
    read(serve_api(answer), paging={"type": "offset", "total": "$.n"}, warned=warnings.append)
    assert "total went from 7 to 6" in str(warnings[0])


@pytest.mark.parametrize(
    ("text", "written", "declared"),
    [
        ("茅台", "gbk", "GBK"),  # these bytes are valid UTF-8 too
        ("喆", "gbk", "gb2312"),
        ("é", "latin-1", "ISO-8859-1"),
        ("数据", "utf-8", "ISO-8859-1"),
        ("数据", "utf-8-sig", "GBK"),
        ("数据", "utf-16", "utf-8"),
    ],
)
def test_text_is_read_in_the_replys_encoding(serve_api, text, written, declared):
    headers = {"Content-Type": f"application/json; charset={declared}"}
    answer = Answer(f'{{"data": ["{text}"]}}'.encode(written), headers=headers)
    assert read(serve_api(lambda _: answer)) == [text]


def test_https_needs_a_certificate_that_is_trusted_and_names_the_server(
    serve_api, monkeypatch, tmp_path
):
    def served_as(host):
        tls, certificate = self_signed(tmp_path, host)
        return serve_api(by_link, tls), str(certificate)

    settings = {"paging": {"type": "link"}, "auth": "bearer", "secret": "hunter2", "retries": 0}
    server, certificate = served_as(None)
    with pytest.raises(Refused, match="is not trusted"):
        read(server, **settings)
    assert server.requests == []
    monkeypatch.setenv("SSL_CERT_FILE", certificate)
    assert read(server, **settings) == RECORDS

    server, _ = served_as("elsewhere.example")
    with pytest.raises(Refused, match=r"is not trusted.*mismatch"):
        read(server, **settings)


def test_an_empty_first_cursor_is_sent(serve_api):
    server = serve_api(lambda it: by_cursor(it) if "cursor" in it.query else three_from(0))
    assert read(server, query={"cursor": ""}, paging=CURSOR) == RECORDS
    assert read(server, "/?cursor=", paging=CURSOR) == RECORDS
    warnings = []
    assert read(server, paging=CURSOR, warned=warnings.append) == RECORDS[:3]
    assert "no cursor at $.next" in str(warnings[0])


@pytest.mark.parametrize(
    ("path", "body", "records"),
    [
        ("$", [1, 2], [1, 2]),
        ("$", {"a": 1}, [{"a": 1}]),
        ("$.数据[*]", {"数据": [1]}, [1]),
        ("$.data[*]", {"data": []}, []),
        ("$.data.*", {"data": {"a": 1}}, [1]),
        ("$.a[*].b[*]", {"a": [{"b": [1]}, {"b": [2]}]}, [1, 2]),
        ("$.a[*].b[*]", {"a": []}, []),
        (
            "$.数据",
            Answer(
                '{"数据": ["中"]}'.encode("gbk"), headers={"Content-Type": "text/json; charset=GBK"}
            ),
            ["中"],
        ),
    ],
)
def test_records_are_found_by_their_path(serve_api, path, body, records):
    assert read(serve_api(lambda _: body), records=path) == records


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answer(b"<html>Sign in"), "not JSON. It begins: <html>Sign in"),
        (Answer(b'{"data": [1,\n]}'), "not JSON from line 2, column 1"),
        (Answer('{"data": ["数据"]}'.encode("gbk")), "not JSON in UTF-8"),
        (Answer(b"", 403), r"HTTP 403\.$"),
        (Answer(b"[" * 100_000), "not JSON"),
        (Answer({"items": []}), r"no records at \$.data"),
        (Answer(b"bad key hunter2", 401), r"HTTP 401: bad key \*\*\*"),
        (Answer(b"", 429, {"Retry-After": "9999"}), "too long a wait"),
        (Answer(b"", 307, {"Location": "/"}), "redirected more than 5 times"),
        (Answer(b'{"data": []}', headers={"Content-Length": 99}), "connection"),
        (Answer(b" " * (33 << 20)), "larger than 32 MB"),
    ],
)
def test_a_bad_reply_fails_with_its_cause(serve_api, answer, cause):
    with pytest.raises(Refused, match=cause):
        read(serve_api(lambda _: answer), method="POST", auth="bearer", secret="hunter2")


def test_429_and_5xx_are_retried_as_told_and_within_the_limit(serve_api):
    busy = [
        Answer(b"", 429, {"Retry-After": "0"}),
        Answer(b"", 503, {"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}),
    ]
    answers, warnings = [*busy, three_from(0), *busy], []
    server = serve_api(lambda _: answers.pop(0))
    assert read(server, warned=warnings.append) == RECORDS[:3]
    assert [str(one)[:20] for one in warnings] == ["Asking again in 0 s."] * 2
    with pytest.raises(Refused, match="HTTP 503"):
        read(server, retries=1)


def test_a_stop_ends_a_wait_and_a_silent_call(serve_api):
    stop = Cancellation()
    busy = serve_api(lambda _: Answer(b"", 429, {"Retry-After": "299"}))
    with pytest.raises(Cancelled):
        read(busy, stop=stop, warned=lambda _: threading.Thread(target=stop.request).start())
    stop = Cancellation()
    silent = serve_api(lambda _: stop.request() or silent.released.wait())
    with pytest.raises(Cancelled):
        read(silent, stop=stop, timeout=600)


def test_a_post_that_times_out_is_not_sent_again(serve_api):
    silent = serve_api(lambda _: silent.released.wait())
    with pytest.raises(Refused, match="did not answer in time"):
        read(silent, method="POST", timeout=1)
    assert len(silent.requests) == 1


def test_another_server_gets_no_credentials_and_is_under_the_deny_list(serve_api):
    other = serve_api(lambda _: three_from(0))
    server = serve_api(lambda _: Answer(b"", 302, {"Location": other.url}))
    read(server, auth="basic", user="u", secret="p", headers={"X-Key": "#{secret}"})
    assert server.requests[0].headers["Authorization"] == "Basic dTpw"
    assert not {"authorization", "x-key"} & {name.lower() for name in other.requests[0].headers}

    rule = NetworkRule(Message.verbatim("closed"), [ip_network("127.0.0.1")], other.server_port)
    with pytest.raises(Denied):
        read(server, rules=[rule])
    linking = serve_api(
        lambda _: Answer(three_from(0), headers={"Link": f"<{other.url}>; rel=next"})
    )
    with pytest.raises(Refused, match="another server"):
        read(linking, paging={"type": "link"})
    assert len(other.requests) == 1


def test_values_override_the_source_and_arrive_as_they_are(serve_api):
    server = serve_api(lambda _: three_from(0))
    line = AWKWARD.partition("\n")[0]
    send = [
        Override("url", "id", AWKWARD),
        Override("url", "q", AWKWARD),
        Override("header", "x-a", line),
    ]
    send += [
        Override("body", "f.text", AWKWARD),
        Override("body", "n", "12"),
        Override("body", "s", "12"),
    ]
    settings = {"method": "POST", "headers": {"X-A": "old"}, "secret": "key", "send": send}
    read(
        server,
        "/a/{id}?q=old&keep=1",
        body={"f": {"key": "#{secret}"}, "n": 1, "s": "1"},
        **settings,
    )
    read(server, body_format="form", **settings)
    got, form = server.requests
    assert [unquote(step) for step in got.path.split("/")] == ["", "a", AWKWARD]
    assert got.query == {"keep": "1", "q": AWKWARD}
    assert got.headers["X-A"].encode("latin-1").decode() == line
    assert json.loads(got.body) == {"f": {"key": "key", "text": AWKWARD}, "n": 12, "s": "12"}
    assert parse_qs(form.body.decode())["f.text"] == [AWKWARD]
    with pytest.raises(Refused, match="line break"):
        read(server, send=[Override("header", "x-a", AWKWARD)])
    with pytest.raises(Refused, match="only dots"):
        read(server, "/a/{id}", send=[Override("url", "id", "..")])


SCALARS = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.text()
    | st.decimals(allow_nan=False, allow_infinity=False)
)
VALUES = st.recursive(
    SCALARS, lambda one: st.lists(one) | st.dictionaries(st.text(), one), max_leaves=8
)


@given(VALUES)
def test_json_is_written_back_exactly(value):
    assert read_json(as_json(value)) == value


@given(st.dictionaries(st.text(), st.integers(), min_size=1, max_size=5))
def test_proposed_paths_find_their_values_whatever_the_keys(record):
    assert [finder(one.path)(record) for one in samples.fields_of([record])] == [
        value for key, value in record.items() if key.isprintable()
    ]


def test_proposed_types_hold_every_value_of_the_sample():
    records = [
        {"n": 1, "big": 2**70, "at": "2026-03-01T01:30:00Z", "o": None, "mixed": 1, "tags": []},
        {"n": Decimal("1.5"), "o": {"ok": True}, "mixed": "a", "day": "2026-03-01"},
    ]
    assert samples.records_path({"code": 0, "r": {"a-b": records}}) == '$.r["a-b"][*]'
    assert {one.name: one.type for one in samples.fields_of(records)} == {
        "n": "numeric",
        "big": "numeric",
        "at": "timestamptz",
        "mixed": "text",
        "tags": "jsonb",
        "o_ok": "boolean",
        "day": "date",
    }
