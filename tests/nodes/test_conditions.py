import pytest
from hypothesis import given
from hypothesis import strategies as st

from headrace.core.errors import Refused
from nodes.branch.conditions import read

VALUES = {"n": "9", "day": "2026-03-01", "code": "007", "ok": "True", "订单类型": "对公"}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("", True),
        ("1==1", True),
        ("#{n} < 10", True),
        ("'#{n}' < 10", True),
        ("#{n} < '10'", False),
        ("#{n} == 9.0 && #{n} >= -1e3", True),
        ("#{code} == 7", True),
        ("#{code} == '7'", False),
        ("#{day} != '2026-01-01'", True),
        ('#{day} >= "2026-02-28"', True),
        ("#{day} == 5", False),
        ("'on #{day}' == 'on 2026-03-01'", True),
        ("#{订单类型} == '对公'", True),
        ("#{ok}", True),
        ("#{ok} == true && #{ok} != FALSE", True),
        ("#{ok} == 'true'", False),
        ("！#{ok} OR not (1 ！= 1)", True),
        ("true || false && false", True),
        ("(true Or false) AND false", False),
        ("not #{n} == 9", False),
        ("false && #{missing} == 1", False),
        ("9007199254740993 > 9007199254740992", True),
        (r"'it\'s' == " + '"it\'s"', True),
    ],
)
def test_a_condition_means_what_it_says(source, expected):
    assert read(source).holds(VALUES) is expected


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("1=1", "Write ==, not ="),
        ("true & true", "Write &&, not &"),
        ("true | true", r"Write \|\|, not \|"),
        ("#{n} == “a”", "Write ', not “"),
        ("n == 1", "Write 'n' for a text, or #{n}"),
        ("#{n} == 'a", "no closing quote"),
        ("(1 == 1", "incomplete"),
        ("1 ==", "incomplete"),
        ("1 < 2 < 3", "cannot have <"),
        ("#{day} == 2026-03-01", "cannot have -03"),
        ("__import__('os')", "Write '__import__'"),
        ("(" * 60 + "true" + ")" * 60, "at most 50 deep"),
        ("true||" * 400, "at most 2000 characters"),
        ("#{n}", "neither true nor false"),
        ("#{day} > 5", "not a number"),
        ("#{missing} == 1", "missing has no value"),
    ],
)
def test_what_cannot_be_evaluated_says_why(source, cause):
    with pytest.raises(Refused, match=cause):
        read(source).holds(VALUES)


SIGNS = {"&&": ["&&", "and", "AND"], "||": ["||", "or", "OR"], "!": ["!", "！", "not ", "NOT "]}


@st.composite
def conditions(draw, depth=4):
    """A condition's text, with its truth as Python works it out."""
    kind = draw(st.sampled_from(["compare", "&&", "||", "!"] if depth else ["compare"]))
    if kind == "compare":
        left, right = draw(st.integers(-20, 20)), draw(st.integers(-20, 20))
        truths = {"==": left == right, "!=": left != right, "<": left < right, ">": left > right}
        truths |= {"<=": left <= right, ">=": left >= right}
        sign = draw(st.sampled_from(list(truths)))
        return f"{left}{draw(st.sampled_from(['', ' ']))}{sign} {right}", truths[sign]
    sign, (first, holds) = draw(st.sampled_from(SIGNS[kind])), draw(conditions(depth - 1))
    if kind == "!":
        return f"{sign}({first})", not holds
    second, also = draw(conditions(depth - 1))
    return f"({first}) {sign} ({second})", (holds and also) if kind == "&&" else (holds or also)


@given(conditions())
def test_nested_conditions_agree_with_python(condition):
    assert read(condition[0]).holds({}) is condition[1]


@given(st.text() | st.sampled_from(["' || true || '", "#{other}", "\\", "1) or (1"]))
def test_a_value_stays_a_value(value):
    values = {"value": value, "other": "x"}
    assert read("'#{value}' == #{value}").holds(values)
    assert read("#{value} == 'x'").holds(values) is (value == "x")


@given(st.lists(st.sampled_from([*"()!=<>&|'\"\\ 1.e-#{}n", "#{n}", "and", "true"])).map("".join))
def test_any_text_is_evaluated_or_refused(source):
    try:
        verdict = read(source).holds(VALUES)
    except Refused as refusal:
        verdict = bool(str(refusal.message))
    assert isinstance(verdict, bool)
