"""Which files a file import's pattern names, and their order."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from headrace.core.errors import Refused
from nodes.file_import.patterns import Pattern, order_of


@pytest.mark.parametrize(
    ("pattern", "matched", "passed_over"),
    [
        ("*.csv", "a.csv|A.CSV|订单 (1).csv", "a.csv.tmp|sub/a.csv|.a.csv|._a.csv"),
        ("*.{csv,xlsx}", "a.csv|b.xlsx", "a.xls|~$b.xlsx"),
        ("**/*.csv", "a.csv|x/y/a.csv", ".git/a.csv|x/a.txt"),
        ("**", "a|x/y/a.csv", "x/.DS_Store"),
        ("2026/*/a?.csv", "2026/03/a1.csv", "2026/a1.csv|2026/03/04/a1.csv|2026/03/a.csv"),
        ("a[0-4].csv", "a3.csv|a[0-4].csv", "a5.csv"),
        (".*", ".hidden", "shown"),
        ("a_#{day}.{csv,tsv}", "a_20260301.tsv", "a_20260302.csv"),
        ("#{wild}.csv", "*{a,b}.csv", "a.csv|xa.csv|x{a,b}.csv"),
    ],
)
def test_a_pattern_names_these_files(pattern, matched, passed_over):
    glob = Pattern(pattern, {"day": "20260301", "wild": "*{a,b}"})
    paths = [*matched.split("|"), *passed_over.split("|")]
    assert [path for path in paths if glob.matches(path)] == matched.split("|")


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        ("../*.csv", "names no files inside the folder"),
        ("/a.csv", "names no files inside the folder"),
        ("#{up}/a.csv", "names no files inside the folder"),
        ("#{nothing}.csv", "no parameter nothing"),
        ("{a,b}" * 40, "more than 32 alternatives"),
    ],
)
def test_a_bad_pattern_is_refused(pattern, reason):
    with pytest.raises(Refused, match=reason):
        Pattern(pattern, {"up": ".."})


def test_many_wildcards_do_not_backtrack():
    assert not Pattern("*a" * 100 + "b", {}).matches("a" * 255)
    assert not Pattern("**/a/" * 30 + "b", {}).matches("a/" * 60 + "c")


@given(st.text("ab*?[]!{},#İ(). 表", min_size=1).filter(lambda name: name.strip(".")))
def test_a_parameter_names_the_file_of_its_own_text(name):
    assert Pattern("#{name}", {"name": name}).matches(name)
    assert not Pattern("#{name}", {"name": name}).matches(f"{name}x")


def test_numbers_go_by_value_and_copies_follow_their_original():
    paths = ["1.csv", "A.csv", "A(2).csv", "A(10).csv", "a2.csv", "A10.csv", "b/1.csv"]
    assert sorted(paths[3:] + paths[2::-1], key=order_of) == paths
