from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from headrace.transfer.remotes import Entry, RemoteError, trees
from headrace.transfer.remotes.entries import Type, joined
from headrace.transfer.remotes.ftp_listings import read_facts, read_list_line, read_time

NAMES = st.text(st.characters(exclude_categories=["Cc", "Cs"]), min_size=1).map(str.encode)


@pytest.mark.parametrize(
    ("line", "name", "kind", "size"),
    [
        ("-rw-r--r--    1 0        0              12 Mar 02 00:30 a b", "a b", Type.FILE, 12),
        ("-rw-r--r--+ 1 ftp 5000000000 Mar  2  2020 2021 x", "2021 x", Type.FILE, 5000000000),
        ("-rw-r--r-- 1 Domain Users staff 7 Mar  2 2020  a", "a", Type.FILE, 7),
        ("-rw-r--r-- 1 u g 7 3月  2 10:00 一月.csv", "一月.csv", Type.FILE, 7),
        ("-rw-r--r-- 1 1000 1000 7 2 Mar 10:00 a", "a", Type.FILE, 7),
        ("-rw-r--r-- 1 u g 7 2026-03-02 10:00 a", "a", Type.FILE, 7),
        ("drwxr-sr-t 2 u g 4096 Mar  2 10:00 d", "d", Type.DIRECTORY, 4096),
        ("lrwxrwxrwx 1 u g 2 Mar  2 10:00 up -> ..", "up", Type.LINK, 2),
        ("crw-rw-rw- 1 u g 1, 3 Mar  2 10:00 null", "null", Type.SPECIAL, 3),
        ("03-02-26  12:30AM       <DIR>          a b", "a b", Type.DIRECTORY, None),
        ("03-02-2026  00:30            1,234 5 x.csv", "5 x.csv", Type.FILE, 1234),
        ("FILE.TXT;1  2/4  2-MAR-2026", "FILE.TXT;1  2/4  2-MAR-2026", Type.UNREADABLE, None),
    ],
)
def test_lines_of_list(line, name, kind, size):
    found = read_list_line(line.encode())
    assert (found.name.decode(), found.type, found.size, found.modified) == (name, kind, size, None)


def test_the_sum_of_blocks_is_no_entry():
    assert read_list_line(b"total 12") is None


def test_facts_are_read_in_any_case_and_order():
    found = read_facts(b"Modify=20260301163020.25;Size=3;Type=File; a")
    assert (found.size, found.modified) == (3, datetime(2026, 3, 1, 16, 30, 20, 250000, UTC))
    assert read_facts(b"type=OS.unix=slink:/x;size=1; a").type is Type.LINK
    assert read_facts(b"type=cdir; /pub").name == b"."
    assert read_time(b"20261301000000") is None


@given(NAMES, st.integers(0, 10**15))
def test_any_name_and_size_come_back(name, size):
    for found in (
        read_list_line(b"-rw-r--r-- 1 0 0 %d Mar 02 00:30 %s" % (size, name)),
        read_list_line(b"03-02-26  12:30AM %d %s" % (size, name)),
        read_facts(b"type=file;size=%d; %s" % (size, name)),
    ):
        assert (found.name, found.size) == (name, size)


@given(st.binary())
def test_any_other_line_is_kept_for_the_report(line):
    assert read_list_line(b"? ? " + line).name == b"? ? " + line


@pytest.mark.parametrize(
    ("path", "whole"), [("", "/a"), ("b/", "/a/b"), ("//b", "/b"), ("../../b", "/b")]
)
def test_paths_begin_at_the_start_directory(path, whole):
    assert joined("/a", path) == whole


def directory(*parts, identity=b""):
    return Entry("/" + "/".join(parts), parts, True, identity=identity)


def test_a_bottomless_tree_that_branches_ends():
    with pytest.raises(RemoteError, match="more than 32 directories"):
        list(trees.walk(directory(), lambda one: [directory(*one.parts, name) for name in "ab"]))


def test_directories_that_all_have_one_identity_are_still_read():
    below = {(): "a", ("a",): "b", ("a", "b"): ""}

    def entries(one):
        return [directory(*one.parts, name, identity=b"0") for name in below[one.parts]]

    walked = trees.walk(directory(identity=b"0"), entries)
    assert list(walked) == [directory("a", identity=b"0"), directory("a", "b", identity=b"0")]
