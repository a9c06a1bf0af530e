"""Placeholders, the transcript and the output file, without a server."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from headrace.core.errors import HeadraceError, Refused
from nodes.java import source as java
from nodes.python import source as python
from nodes.scripting import output, outputs
from nodes.scripting.config import ScriptOutput
from nodes.scripting.templates import fill
from tests.support.scripts import AWKWARD, Log

VALUES = st.text("'\"\\{}$#\n\r xN0销😀")


def in_python(source, **values):
    return fill(source, python.slots(source, values), values)


def in_java(source, **values):
    return fill(source, java.slots(source, values), values)


@given(VALUES)
@example(AWKWARD)
def test_a_value_in_a_python_string_is_that_text(value):
    source = '''[ # it's ${v}
        "<${v}>", '${v}', """'${v}'""", b"${v}".decode(), "C:\\${v}",
        f"{{{'a':#>2}${v}{ {1: '}'}[1] }", "\\\\${v}", r"\\"" + "${v}",
    ]'''
    assert eval(in_python(source, v=value)) == [
        *(f"<{value}>", value, f"'{value}'", value, f"C:\\{value}"),
        *(f"{{#a{value}}}", f"\\{value}", f'\\"{value}'),
    ]


@given(VALUES, st.sampled_from(['r"<${v}>"', "f\"<{'${v}'}>\"", '"<" "${v}"">"', 'rf"<${v}>"']))
def test_where_escapes_do_not_work_a_value_is_exact_or_refused(value, source):
    try:
        filled = in_python(source, v=value)
    except Refused:
        assert not value.isalnum()
    else:
        assert eval(filled) == f"<{value}>"


@pytest.mark.parametrize("substitute", [in_python, in_java])
def test_outside_a_string_only_a_number_or_a_word_is_written(substitute):
    assert substitute("f(${a}, ${b}, ${c})", a="-1.5", b="east") == "f(-1.5, east, ${c})"
    for value in "2026-01-01", "a b", "", "exit()", "1\n":
        with pytest.raises(Refused, match="Line 2: The value of a is neither"):
            substitute("x\nf(${a})", a=value)


@given(st.integers(-99, 99), st.integers(0, 4))
def test_a_number_in_code_is_that_number(number, width):
    source = "[${n}, ${n} ** 2, 1-${n}, int('${n}')]"
    assert eval(in_python(source, n=f"{number:0{width}}")) == [
        number,
        number**2,
        1 - number,
        number,
    ]


def test_zeros_are_kept_only_where_they_make_no_octal_number():
    source = "f(${m}, 5-${n}, month_${m}, 1.${m}, ${m}${m})"
    assert in_java(source, m="010", n="-1") == "f(10, 5-(-1), month_010, 1.010, 010010)"


def test_the_braces_of_an_f_string_hold_code():
    assert eval(in_python('f"{${n} + 1:>${n}}"', n="3")) == "  4"
    with pytest.raises(Refused):
        in_python('f"{${n}}"', n="print(1)")


def test_javas_comments_and_characters_open_no_string():
    source = '/* " ${v} */ f(\'"\', "${v}"); // ${v}'
    assert in_java(source, v='"\\') == '/* " ${v} */ f(\'"\', "\\042\\134"); // ${v}'


def test_a_java_source_has_a_public_class_and_no_package():
    source = "// public class No\nclass A { public class B {} }\npublic final class Main {}"
    assert java.public_class(source) == "Main"
    with pytest.raises(Refused, match="Line 2: Leave out the package"):
        java.public_class("/* c */\npackage a;\npublic class Main {}")
    with pytest.raises(Refused, match="needs a public class"):
        java.public_class("class Main {}")


@given(st.lists(st.text("a销 "), min_size=1), st.integers(1, 9))
def test_lines_are_logged_whole_however_they_arrive(lines, size):
    data, log = "".join(f"{line}\n" for line in lines).encode(), Log()
    with output.Transcript(log) as transcript:
        for start in range(0, len(data), size):
            transcript.write(data[start : start + size])
        assert log.lines == lines


def test_long_output_keeps_its_head_and_tail_and_counts_the_rest():
    lines, log = [f"{number:09}" for number in range(300_000)], Log()
    with output.Transcript(log) as transcript:
        for start in range(0, len(lines), 7000):
            transcript.write("".join(f"{line}\n" for line in lines[start : start + 7000]).encode())
    assert log.lines[:5000] == lines[:5000]
    assert log.lines[5001:] == ["2,940,000 bytes of output are left out here.", *lines[-1000:]]


@pytest.mark.parametrize("data", [b"a=1\nhunter2", b"a=1\nb<<END\nhunter2\n"])
def test_a_wrong_output_file_is_refused_without_being_quoted(data):
    with pytest.raises(HeadraceError, match="Line 2 of HEADRACE_OUTPUT") as caught:
        outputs.parse(data, [ScriptOutput(name="a")])
    assert "hunter2" not in str(caught.value)
