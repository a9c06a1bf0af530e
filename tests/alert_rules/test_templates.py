from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alerts.wording.sandbox import render
from headrace.core.errors import Refused

VALUES = {"job": "销售 {{ rows }}", "state": "Failed", "rows": 7}
ONLY = "only variables, filters, comparisons and if blocks"


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("{{ job }} & <b>", "销售 {{ rows }} & <b>"),
        ("{% if rows < 10 %}{{ 10 - rows }} short{% else %}fine{% endif %}", "3 short"),
        ("{{ 'bad' if state in ['Failed', 'Timed out'] else 'late' }}", "bad"),
        ("{{ state | upper ~ '!' }} {{ '' | default('none', true) }}", "FAILED! none"),
    ],
)
def test_a_template_is_filled_in_and_values_stay_text(template, text):
    assert render(template, VALUES) == text


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{{ jbo }}", "no variable jbo"),
        ("{{ job | center(99) }}", "no filter center"),
        ("{{ job", "not a valid template"),
        ("{{ job.__class__ }}", ONLY),
        ("{{ job['upper'] }}", ONLY),
        ("{{ range(9) }}", ONLY),
        ("{{ job * 99 }}", ONLY),
        ("{{ 9 ** 9 }}", ONLY),
        ("{{ '%9s' % job }}", ONLY),
        ("{{ [[job] | trim] | trim }}", ONLY),
        ("{% for c in job %}{% endfor %}", ONLY),
        ("{% set job = job ~ job %}", ONLY),
        ("{% include 'base.html' %}", ONLY),
    ],
)
def test_more_than_variables_and_conditions_is_refused_at_its_line(template, cause):
    with pytest.raises(Refused, match=f"Line 2: .*{cause}"):
        render(f"Hello\n{template}", VALUES)


@pytest.mark.parametrize("inner", ["(" * 1500 + "1" + ")" * 1500, "1" + "+1" * 1900])
def test_deep_nesting_is_refused(inner):
    with pytest.raises(Refused, match="too complex"):
        render(f"{{{{ {inner} }}}}", VALUES)


EXPRESSIONS = st.recursive(
    st.sampled_from(["job", "rows", "0", "1.5", "1e999", "none", "true", "'\\\\'"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [f"({{}} {word} {{}})" for word in ("+", "-", "//", "~", "<", "in", "and", "if")]
            + ["({}|truncate({}))", "({}|default({}))", "({}|trim({}))", "({}|length)", "(-{})"]
        ),
        inner,
        inner,
    ),
    max_leaves=8,
)


@given(EXPRESSIONS)
def test_any_expression_is_refused_or_gives_text_in_proportion_to_its_length(expression):
    with suppress(Refused):
        assert len(render(f"{{{{ {expression} }}}}", VALUES)) <= 20 * len(expression)
