import csv
import io

from headrace.core.messages import Message
from jobs.context import Rejection
from jobs.engine import execution, reporting
from tests.support.bench import success


def report(bench, tell):
    run = bench.start(bench.job(a={}))
    attempt = bench.claim()
    reporter = reporting.BufferedReporter(attempt)
    tell(reporter)
    execution.settle(attempt, success(), reporter)
    return run


def test_a_secret_is_masked_in_the_log(bench, api):
    def tell(reporter):
        reporter.mask("hunter2")
        reporter.log(Message("Failed: %(why)s", why=Message.verbatim("bad password hunter2")))

    run = report(bench, tell)
    log = b"".join(api.get(f"runs/{run}/logs/download/").streaming_content).decode()
    assert "[a] Failed: bad password ******" in log


def test_a_long_log_is_cut_and_read_by_cursor_without_gaps(bench, api, monkeypatch):
    monkeypatch.setattr(reporting, "MAX_LOG_LINES", 1500)
    run = report(bench, lambda reporter: [reporter.log(Message.verbatim(n)) for n in range(2000)])
    first = api.get(f"runs/{run}/watch/").json()
    rest = api.get(f"runs/{run}/watch/", {"after": first["logs"][-1]["id"]}).json()
    assert (first["more"], rest["more"]) == (True, False)
    assert [line["text"] for line in first["logs"] + rest["logs"]] == [
        *map(str, range(1499)),
        "The log is cut here, at 1500 lines.",
    ]


def test_rejected_rows_are_kept_with_their_column_and_reason(bench, api):
    row = {"name": "=cmd()", "note": "a\0b", "id": None}
    rejection = Rejection(row, "note", Message.verbatim("Holds a NUL."))
    run = report(bench, lambda reporter: reporter.reject([rejection]))
    assert api.get(f"runs/{run}/rejections/").json()["results"] == [
        {"node": "a", "row": row | {"note": r"a\0b"}, "column": "note", "reason": "Holds a NUL."}
    ]
    text = b"".join(api.get(f"runs/{run}/rejections/download/").streaming_content)
    assert list(csv.reader(io.StringIO(text.decode("utf-8-sig")))) == [
        ["Node", "Column", "Reason", "name", "note", "id"],
        ["a", "note", "Holds a NUL.", "'=cmd()", r"a\0b", ""],
    ]
