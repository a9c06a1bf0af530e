"""The Chinese catalogues against the code. `scripts/translations.py` brings them up to date."""

import ast
import re

import pytest

from scripts import translations
from tests.support import REPOSITORY

PLACEHOLDER = re.compile(r"%(?:\(\w+\))?.?")


@pytest.fixture(scope="module", params=translations.DOMAINS)
def domain(request):
    return request.param


@pytest.fixture(scope="module")
def catalogue(domain):
    return translations.merged(domain)


def translated(catalogue):
    """Pairs of English and Chinese. Chinese has one form, which stands for the plural too."""
    for message in catalogue:
        if message.id and all(pair := (last(message.id), last(message.string or ""))):
            yield pair


def last(forms):
    return forms if isinstance(forms, str) else forms[-1]


def test_every_string_in_the_code_is_translated(catalogue):
    assert len(catalogue) > 100
    assert [message.id for message in translations.untranslated(catalogue)] == []


def test_no_translation_outlives_its_string(catalogue):
    assert list(catalogue.obsolete) == []


def test_a_translation_has_the_placeholders_of_its_string(catalogue):
    assert [
        chinese
        for english, chinese in translated(catalogue)
        if set(PLACEHOLDER.findall(english)) != set(PLACEHOLDER.findall(chinese))
    ] == []


def test_chinese_has_full_width_punctuation_and_spaces_around_latin(catalogue):
    cramped = re.compile(r"[一-鿿][A-Za-z0-9,;:?!(]|[A-Za-z0-9][一-鿿]|[一-鿿]\.$")
    assert [
        chinese
        for _, chinese in translated(catalogue)
        if cramped.search(PLACEHOLDER.sub("…", chinese))
    ] == []


def test_the_compiled_catalogue_is_up_to_date(domain):
    compiled = (translations.CATALOGUES / f"{domain}.mo").read_bytes()
    assert compiled == translations.compiled(translations.stored(domain))


def test_every_message_has_a_literal_template_and_a_value_for_each_placeholder():
    wrong = []
    for path in translations.source_files("django"):
        if path.suffix == ".py" and path.name != "messages.py":
            wrong += [
                f"{path.relative_to(REPOSITORY)}:{node.lineno}"
                for node in ast.walk(ast.parse(path.read_bytes()))
                if is_message(node) and not is_translatable(node)
            ]
    assert wrong == []


def is_message(node):
    return isinstance(node, ast.Call) and getattr(node.func, "id", None) == "Message"


def is_translatable(call):
    template, given = call.args[0], {keyword.arg for keyword in call.keywords}
    if not isinstance(template, ast.Constant):
        return isinstance(template, ast.Subscript)  # from a table of gettext_noop strings
    return None in given or given == set(re.findall(r"%\((\w+)\)s", template.value))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", 'Message("One %(x)s", x=Message("Two"), y=f"{1}")'),
        (
            "a.html",
            '<p>\n  {% tag _("Two") %}\n {% blocktranslate %}One {{ x }}{% endblocktranslate %}',
        ),
        ("a.js", 'f(/["`]/, `a ${g(`b ${gettext("Two")}`)}`, gettext("One %(x)s"));'),
    ],
)
def test_strings_are_found_in_awkward_places(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    found = {message.id for message in translations.messages_in(tmp_path / name)}
    assert found == {"One %(x)s", "Two"}
