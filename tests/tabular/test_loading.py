from dataclasses import replace
from itertools import chain

import pytest

from headrace.core.cancellation import Cancellation, Cancelled
from headrace.core.errors import HeadraceError
from headrace.transfer.tabular import FileOptions, Reader, columns, text
from tests.tabular.support import chunks, described, pairs_of, stream
from tests.transfer.support import ZONE, values_of


def load(target, files, **rules):
    pairs = target.pairs(described(next(iter(files.values()))).shape().fields)
    reader = Reader(pairs, FileOptions(), ZONE, Cancellation(), print)
    parts = (reader.chunks(stream(content), name) for name, content in files.items())
    return target.load(pairs, chain.from_iterable(parts), **rules)


def test_every_kind_of_bad_row_names_its_file_and_line(target):
    target.create("id smallint primary key, note text not null")
    files = {
        "a.csv": 'id,note\n1,"two\nlines"\nx,a\n\n99999,b\n2,\n3,\\.\n1,again\n4,a\0b\n5,ok\n',
        "b.csv": "Title\nNOTE;ID\nfine;6\ntoo;7;many\ntwice;6\n",
    }

    done = load(target, files, max_bad_rows=9)

    assert target.rows() == [(1, "two\nlines"), (3, "\\."), (5, "ok"), (6, "fine")]
    assert (done.read, done.written, done.rejected) == (11, 4, 7)
    assert {str(bad.reason).split(":")[0]: bad.row["id"] for bad in target.bad} == {
        "a.csv, line 4": "x",
        "a.csv, line 6": "99999",
        "a.csv, line 7": "2",
        "a.csv, line 9": "1",
        "a.csv, line 10": "4",
        "b.csv, line 4": "7",
        "b.csv, line 5": "6",
    }


def test_lines_stay_right_over_many_pieces(target, monkeypatch):
    monkeypatch.setattr(text, "PIECE_BYTES", 500)
    target.create("id integer check (id % 333 > 0), day date")
    content = "id,day\n" + "".join(f"{line},2026-03-01\n" for line in range(2, 1500))

    load(target, {"a.csv": content}, max_bad_rows=9)

    assert [str(bad.reason).split(":")[0] for bad in target.bad] == [
        f"a.csv, line {line}" for line in (333, 666, 999, 1332)
    ]


def test_the_row_past_the_limit_is_named_in_the_error(target):
    with pytest.raises(HeadraceError, match=r"column day: a\.csv, line 2: .*2026-02-30"):
        load(target.create("day date"), {"a.csv": "day\n2026-02-30\n"})


def test_nul_is_stripped_on_request_and_a_lone_end_marker_is_data(target):
    load(target.create("note text"), {"a.csv": "note\n\\.\na\0b\nlast\n"}, strip_nul=True)

    assert target.texts() == [("\\.",), ("ab",), ("last",)]


def test_clean_rows_are_not_taken_value_by_value(monkeypatch):
    monkeypatch.delattr(columns.Column, "fitted")
    kinds = ["bigint", "numeric(9,2)", "double precision", "timestamp with time zone", "text"]
    row = '1,2.50,0.30000000000000004,2026-03-01 01:30:00.5+08,"a, ""b"""\r\n2,,1.5,,\r\n'

    content, types = "a,b,c,d,e\r\n" + row * 50, dict(zip("abcde", kinds, strict=True))

    assert len(values_of(chunks(content, types))) == 100
    assert values_of(chunks(content, {name: types[name] for name in "eca"}))[:2] == [
        ('a, "b"', "0.30000000000000004", "1"),
        (None, "1.5", "2"),
    ]


def test_a_field_is_checked_for_each_column_that_it_goes_into():
    [text_pair] = pairs_of({"a": "text"})
    pairs = [replace(text_pair, column="sum", type="numeric(3,1)"), text_pair]
    reader = Reader(pairs, FileOptions(), ZONE, Cancellation(), print)

    assert values_of(reader.chunks(stream("a\n1.25\n1.5\n"), "a.csv")) == [("1.5", "1.5")]


def test_a_limit_counts_over_files_and_constants_fill_their_fields():
    pairs = pairs_of({"file": "text", "a": "text"})
    reader = Reader(pairs, FileOptions(), ZONE, Cancellation(), print, limit=3)

    found = [
        chunk
        for name in ("x\\.csv", "y.csv", "z.csv")
        for chunk in reader.chunks(stream("a\n1\n2\n"), name, {"file": name})
    ]

    assert values_of(found) == [("x\\.csv", "1"), ("x\\.csv", "2"), ("y.csv", "1")]
    assert reader.done


def test_reading_stops_on_request(monkeypatch):
    monkeypatch.setattr(text, "PIECE_BYTES", 500)
    stop = Cancellation()
    reader = Reader(pairs_of({"a": "text"}), FileOptions(), ZONE, stop, print)
    pending = reader.chunks(stream("a\n" + "1\n" * 5000), "a.csv")
    next(pending)

    stop.request()

    with pytest.raises(Cancelled):
        next(pending)
