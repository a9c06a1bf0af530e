"""Brings the Chinese catalogues in line with the code, and compiles them.

Run it with `.venv/bin/python scripts/translations.py`. It lists what is still to translate.
"""

import sys
import tomllib
from contextlib import redirect_stderr
from io import BytesIO, StringIO
from pathlib import Path

from babel.messages import Catalog, Message
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po
from django.utils.translation import templatize

REPOSITORY = Path(__file__).resolve().parents[1]
CATALOGUES = REPOSITORY / "locale" / "zh_Hans" / "LC_MESSAGES"
# Django sends the second domain to browsers.
DOMAINS = {"django": (".py", ".html"), "djangojs": (".js",)}
KEYWORDS = {
    **DEFAULT_KEYWORDS,
    "Message": None,
    "gettext_lazy": None,
    "gettext_noop": None,
    "ngettext_lazy": DEFAULT_KEYWORDS["ngettext"],
    "pgettext_lazy": DEFAULT_KEYWORDS["pgettext"],
}


def source_files(domain: str) -> list[Path]:
    """Whatever the wheel ships, except other people's libraries."""
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text(encoding="utf-8"))
    shipped = project["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"]
    return sorted(
        path
        for folder in shipped
        for path in (REPOSITORY / folder).rglob("*")
        if path.suffix in DOMAINS[domain] and not path.is_relative_to(REPOSITORY / "static/vendor")
    )


def messages_in(path: Path) -> list[Message]:
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".html":
        # The brackets keep Python's tokenizer from reading the markup's indentation.
        text = f"({templatize(text)}\n)"
    language = "javascript" if path.suffix == ".js" else "python"
    # Babel warns of any f-string among the arguments, though only the first is translated.
    with redirect_stderr(StringIO()):
        found = list(extract(language, BytesIO(text.encode()), KEYWORDS))
    return [Message(english, context=context) for _, english, _, context in found]


def stored(domain: str) -> Catalog:
    with (CATALOGUES / f"{domain}.po").open("rb") as file:
        return read_po(file, abort_invalid=True)


def merged(domain: str) -> Catalog:
    """The strings that are in the code now, with the translations they already have."""
    found = Catalog()
    for path in source_files(domain):
        place = (path.relative_to(REPOSITORY).as_posix(), 0)
        for message in messages_in(path):
            found.add(message.id, context=message.context, locations=[place])
    catalogue = stored(domain)
    catalogue.update(found, no_fuzzy_matching=True, update_creation_date=False)
    return catalogue


def untranslated(catalogue: Catalog) -> list[Message]:
    return [
        message
        for message in catalogue
        if message.id and (message.fuzzy or not any(message.string or ""))
    ]


def compiled(catalogue: Catalog) -> bytes:
    file = BytesIO()
    write_mo(file, catalogue)
    return file.getvalue()


def main() -> int:
    missing = []
    for domain in DOMAINS:
        catalogue = merged(domain)
        with (CATALOGUES / f"{domain}.po").open("wb") as file:
            write_po(
                file,
                catalogue,
                width=0,
                sort_output=True,
                ignore_obsolete=True,
                include_lineno=False,
            )
        (CATALOGUES / f"{domain}.mo").write_bytes(compiled(stored(domain)))
        missing += [f"{domain}.po: {message.id}" for message in untranslated(catalogue)]
    print(*missing, f"Still to translate: {len(missing)}", sep="\n")
    return 1 if missing else 0


if __name__ == "__main__":
    sys.exit(main())
