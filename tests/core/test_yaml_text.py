import pytest
from hypothesis import given
from hypothesis import strategies as st

from headrace.core import yaml_text
from headrace.core.errors import Problem, Refused
from headrace.core.messages import Message

texts = st.text(st.characters(codec="utf-8", exclude_characters="\0")) | st.sampled_from(
    ["no", "NULL", "tRue", "007", "12", "1.10", "01:30", "<<", "~", "a\n", " a\n\tb \n\n", "{yy}"]
)
values = st.recursive(
    texts | st.booleans() | st.none() | st.integers(-(10**17), 10**17),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(texts, values, max_size=3))
def test_what_is_written_reads_back_the_same(data):
    assert yaml_text.read(yaml_text.write(data)).data == data


@pytest.mark.parametrize("text", ["no", "on", "007", "1.10", "01:30", "2026-03-01", "1e3", "0x1F"])
def test_a_bare_value_stays_the_text_that_was_typed(text):
    assert yaml_text.read(f"value: {text}").data == {"value": text}


@pytest.mark.parametrize(
    "saved",
    ["\ufeffa: 1\nb: 中\n", "a: 1\r\nb: 中\r\n", "---\na: 1\nb: 中\n---\n", "a: 1 # c\n\n\nb: 中"],
)
def test_a_file_reads_the_same_however_it_was_saved(saved):
    assert yaml_text.read(saved).data == {"a": 1, "b": "中"}


def test_anchors_and_merges_work():
    data = yaml_text.read("a: &base {x: 1, y: 2}\nb: {<<: *base, y: 3}").data
    assert data["b"] == {"x": 1, "y": 3}


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


@pytest.mark.parametrize(
    ("text", "cause", "line"),
    [
        ("a: 1\nb: 2\na: 3", "given twice", 3),
        ("a:\n\tb: 1", "plain spaces", 2),
        ("a: 1\nb：2\nc: 3", "full-width", 2),
        ("a: 1\nb: [1, 2", "not valid YAML", 3),
        ("a: 1\n---\nb: 2", "one document", 2),
        ("a: !!python/name:os.system", "tag", 1),
        ("a: 1\nfilter: 日期 = 1 or id > #{last}", "for a comment", 2),
        ("a: #{last}", "for a comment", 1),
        ("a: [{b: select #{x}, c: 1}]", "for a comment", 1),
        ("a: 1\nb:\xa02\nc: 3", "plain space after", 2),
        ("a: 1\nday: [yyyyMMdd]-1D", "in quotes", 2),
        ("params: {day: {yyyy-MM-dd}+2D}", "in quotes", 1),
        ("a: 1\ncron: */5 * * * *", "in quotes", 2),
        ("cron:\n  - 0 1 * * *\n  - * * * * *", "in quotes", 3),
        ("a: *missing", "no anchor", 1),
        ("a: " + "[" * 40 + "]" * 40, "nested too deeply", 1),
        (LAUGHS, "at most", 18),
        ("a: \x07", "not valid YAML", None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_document_is_refused_with_its_cause_and_line(text, cause, line):
    with pytest.raises(Refused, match=cause) as refusal:
        yaml_text.read(text)
    assert refusal.value.problems[0].line == line


def test_a_syntax_error_does_not_repeat_a_line_that_may_hold_a_password():
    with pytest.raises(Refused) as refusal:
        yaml_text.read("url: mysql://reader:hunter2@db/shop: x: y")
    assert "hunter2" not in str(refusal.value)


def test_a_line_of_a_block_is_counted_from_the_top_of_the_document():
    document = yaml_text.read("a: 1\nb:\n  - script: |\n      one\n      two\n")
    problem = Problem(Message("wrong"), ("b", 0, "script"), line=2)
    assert document.locate(problem).line == 5
    assert document.locate(Problem(Message("missing"), ("b", 0, "name"))).line == 3
