"""The rows of expectations.txt, and the routes that they must cover."""

import re
from dataclasses import dataclass
from pathlib import Path

from django.urls import URLResolver, get_resolver


@dataclass(frozen=True)
class Row:
    method: str
    path: str
    least: str
    statuses: tuple[int, ...]
    body: str
    entry: str

    @property
    def is_page(self):
        return not self.path.startswith(("/api/", "/metrics"))

    @property
    def in_space(self):
        return "/<space>/" in self.path


def rows():
    prefix = ""
    for line in Path(__file__).with_name("expectations.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            prefix = line.strip("[]")
        elif line and not line.startswith("#"):
            call, least, statuses, body, entry = map(str.strip, [*line.split("|"), *[""] * 3][:5])
            method, path = call.split()
            allowed = tuple(map(int, statuses.split())) or (200,)
            yield Row(method, prefix + ("" if path == "." else path), least, allowed, body, entry)


def filled(text, names):
    return re.sub(r"<(\w+)>", lambda found: str(names[found[1]]), text)


def routes(patterns=None, prefix="", namespace=None):
    """Each as (namespace, route, view), with the route spelt as `resolve` spells it."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + (
            str(pattern.pattern).removeprefix("^") if prefix else str(pattern.pattern)
        )
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, route, pattern.namespace or namespace)
        else:
            yield namespace, route, pattern.callback


def methods_of(view):
    """A plain function does not say, and counts as answering GET."""
    if kind := getattr(view, "view_class", None):
        names = [name for name in kind.http_method_names if hasattr(kind, name)]
    else:
        names = getattr(view, "actions", ["get"])
    return {name.upper() for name in names} - {"HEAD", "OPTIONS"}
