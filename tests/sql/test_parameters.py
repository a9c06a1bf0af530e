from contextlib import suppress

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from headrace.core.errors import Refused
from headrace.warehouse.sql.parameters import MAX_LENGTH, bind, bind_filter
from headrace.warehouse.sql.tokens import DIALECTS, Kind, text_of, tokenize


def bound(text, value, dialect="postgres"):
    return text_of(bind(text, {"v": value}, DIALECTS[dialect]))


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        ("'day=#{v}'", "20260301", "'day=20260301'"),
        ("ods.t_#{v}", "20260301", "ods.t_20260301"),
        ("'#{v}'", "it's \\", "'it''s \\'"),
        ("'#{v}'", "#{v}", "'#{v}'"),
        ("'#{a b}' || '#{'", "", "'#{a b}' || '#{'"),
        ("E'\\\\#{v}'", "\\'", "E'\\\\\\\\'''"),
        ("$a$#{v}$a$", "it's $$", "$a$it's $$$a$"),
        ("$$#{v}$$", "it's $", "'it''s $'"),
        ("U&'#{v}' UESCAPE '!'", "!\\", "U&'!!\\' UESCAPE '!'"),
        ("'a' -- #{other}\n'#{v}'", "'", "'a' -- #{other}\n''''"),
        ("1 -- #{other}\n/* /* */ #{v} */", "*/", "1 -- #{other}\n/* /* */ #{v} */"),
        ("a=#{v}", "12.50", "a=12.50"),
        ("1-#{v}", "-5", "1-(-5)"),
        ("#{v}", "007", "'007'"),
        ("#{v}", "1e5", "'1e5'"),
        ("#{v}", "１２", "'１２'"),
        ("#{v}", "1\n", "'1\n'"),
        ("#{v}", "", "''"),
        ("#{v}", "null", "'null'"),
        ("date #{v}", "2026-03-01", "date '2026-03-01'"),
        ("#{v}01", "202603", "20260301"),
        ("stg.#{v}", "订单", "stg.订单"),
        ("stg.#{v}", "2026", 'stg."2026"'),
        ("#{v}.orders", "STG", '"stg".orders'),
        ("a o#{v} b", "r", 'a "or" b'),
        ('"T_#{v}"', "Ab", '"T_Ab"'),
        ("a #> '{v}' # 1", "", "a #> '{v}' # 1"),
    ],
)
def test_a_value_is_written_for_its_place_in_postgresql(text, value, expected):
    assert bound(text, value) == expected


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        ("#{v}", "\\'", "'\\\\'''"),
        ('"#{v}"', "\"'", '"""\'"'),
        ("`t_#{v}`", "1", "`t_1`"),
        ("a = 1 # it's #{other}", "", "a = 1 # it's #{other}"),
        ("1--#{v}", "2", "1--2"),
        ("/* /* */ #{v}", "a", "/* /* */ 'a'"),
    ],
)
def test_a_value_is_written_for_its_place_in_mysql(text, value, expected):
    assert bound(text, value, "mysql") == expected


@pytest.mark.parametrize(
    ("text", "value", "complaint"),
    [
        ("\n#{other}", "", "no parameter other"),
        ("'\n#{other}'", "", "no parameter other"),
        ("\nt_#{v}", "2026-03-01", "only letters, digits and _"),
        ('\n"#{v}"', 'a"', "only letters, digits and _"),
        ("\nE'\\#{v}'", "'", "would swallow"),
        ("\nE'\\x4#{v}'", "1", "would swallow"),
        ("\nU&'\\00#{v}'", "41", "would swallow"),
        ("\nE'a'\n#{v}", "\\' or true --", "run into the text beside it"),
        ("\n#{v}'a'", "b", "run into the text beside it"),
        ("\n1.#{v}.5", "5", "run into the text beside it"),
        ("\n#{a b}", "", "is not a parameter"),
        ("\n${v}", "", "is not a parameter"),
    ],
)
def test_a_value_that_cannot_stay_a_value_is_refused_at_its_line(text, value, complaint):
    with pytest.raises(Refused, match=f"(?s)^Line 2: .*{complaint}"):
        bound(text, value)


def test_values_count_towards_the_limit_on_length():
    with pytest.raises(Refused, match="at most 500,000 characters"):
        bound("'#{v}'," * 1000, "x" * (MAX_LENGTH // 100))


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("a = 1; drop table t", "cannot hold ;"),
        ("a = 1) union (select 1", "closes nothing"),
        ("(a = 1", "never closed"),
        ("a = 'x", "never closed"),
        ("a = 1 /* x", "never closed"),
        ("a = 1 /*! ) or (1 */", "cannot hold /"),
        ("WHERE a = 1", "without WHERE"),
        ("-- nothing", "no condition"),
        ("a in （1，2）", "full-width"),
    ],
)
def test_a_filter_is_one_condition(dialect, text, complaint):
    with pytest.raises(Refused, match=complaint):
        bind_filter(text, {}, dialect)


AWKWARD = [*"'\"\\$`;()#{}-/*%!_ \n\r0.1aeE中😀", "$$", "$a$", "--", "/*", "*/", "#{v}", "U&"]
awkward_text = st.lists(st.sampled_from(AWKWARD), max_size=12).map("".join)
values = awkward_text | st.from_regex(r"-?[0-9]{1,40}(\.[0-9]{1,35})?", fullmatch=True)

# Each place, and the text that is read back from it.
PLACES = {
    "postgres": {
        "'<#{v}>'": "<{}>",
        "'#{v}#{v}'": "{0}{0}",
        "E'\\\\#{v}\\''": "\\{}'",
        "E'a' -- it's\n'#{v}'": "a{}",
        "$$#{v}$$": "{}",
        "$a$$#{v}$a$": "${}",
        "U&'\\0041#{v}'": "A{}",
        "U&'!0041#{v}' /* */ uescape '!'": "A{}",
        "#{v}::text": "{}",
        "/* #{v} */''||#{v}-- #{v}": "{}",
    },
    "mysql": {
        "'<#{v}>'": "<{}>",
        '"#{v}#{v}"': "{0}{0}",
        "'\\\\#{v}\\''": "\\{}'",
        "concat(#{v}) # #{v}": "{}",
    },
}


def test_any_value_is_read_back_unchanged_from_the_server(any_source):
    dialect = "postgres" if any_source.kind == "postgresql" else "mysql"
    places = PLACES[dialect]

    @settings(max_examples=300)
    @given(values)
    @example("-0")
    @example("-0.0")
    def check(value):
        columns = [f"({bind_filter(text, {'v': value}, dialect)}\n)" for text in places]
        cursor.execute("select " + ", ".join(columns))
        assert list(cursor.fetchone()) == [shape.format(value) for shape in places.values()]

    with any_source.connect() as connection, connection.cursor() as cursor:
        check()


@pytest.mark.parametrize("dialect", DIALECTS)
@settings(max_examples=300)
@given(awkward_text, values)
def test_any_text_is_refused_or_keeps_its_separators_whatever_the_value(dialect, text, value):
    def separators(tokens):
        return [token.text for token in tokens if token.text == ";" or token.kind is Kind.COMMENT]

    with suppress(Refused):
        written = list(tokenize(text, DIALECTS[dialect]))
        assert text_of(written) == text
        assert separators(bind(text, {"v": value}, DIALECTS[dialect])) == separators(written)
