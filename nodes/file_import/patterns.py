"""Which paths below a folder a pattern names, and the order in which their files are loaded."""

import glob
import re
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from posixpath import splitext

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.files.folders.names import unnumbered
from nodes.scripting.values import filled

MAX_ALTERNATIVES = 32
MAX_LENGTH = 1000

_CHOICE = re.compile(r"\{([^{},]*,[^{}]*)\}")
# What editors and archivers leave beside real files: .DS_Store, ._a.csv, ~$book.xlsx.
_HIDDEN = (".", "~$")


class Pattern:
    """A glob with `*`, `?`, `[…]`, `{a,b}` and `**`, blind to case. A parameter is plain text."""

    def __init__(self, text: str, params: Mapping[str, str]) -> None:
        self.text = filled(text, params)
        if len(self.text) > MAX_LENGTH:
            raise Refused(Message("Use at most %(limit)s characters.", limit=MAX_LENGTH))
        plain = {name: glob.escape(value) for name, value in params.items()}
        self._globs = [filled(one, plain).lower().split("/") for one in _alternatives(text)]
        if any(step in ("", ".", "..") for steps in self._globs for step in steps):
            raise Refused(
                Message(
                    "“%(pattern)s” names no files inside the folder. Write a pattern such as "
                    "*.csv, 2026/*.xlsx or **/*.csv.",
                    pattern=self.text,
                )
            )

    @classmethod
    def for_any(cls, text: str, params: Iterable[str]) -> "Pattern":
        """With a wildcard in the place of each parameter."""
        return cls(filled(text, dict.fromkeys(params, "*")), {})

    @property
    def reaches_subfolders(self) -> bool:
        return any(len(steps) > 1 or steps == ["**"] for steps in self._globs)

    def matches(self, path: str) -> bool:
        names = path.lower().split("/")
        return any(_fits(steps, names) for steps in self._globs)


def _alternatives(text: str) -> list[str]:
    texts = [""]
    for position, part in enumerate(_CHOICE.split(text)):
        endings = part.split(",") if position % 2 else [part]
        texts = [start + ending for start in texts for ending in endings]
        if len(texts) > MAX_ALTERNATIVES:
            message = Message(
                "The braces give more than %(limit)s alternatives.", limit=MAX_ALTERNATIVES
            )
            raise Refused(message)
    return texts


def _fits(steps: Sequence[str], names: Sequence[str]) -> bool:
    # Every depth that the steps so far can reach is carried along, so nothing backtracks.
    depths = {0}
    for step in steps:
        if step == "**":
            for depth, name in enumerate(names):
                if depth in depths and not name.startswith(_HIDDEN):
                    depths.add(depth + 1)
        else:
            depths = {at + 1 for at in depths if at < len(names) and _names(step, names[at])}
    return len(names) in depths


def _names(step: str, name: str) -> bool:
    if name.startswith(_HIDDEN) and not step.startswith(_HIDDEN):
        return False
    return name == step or fnmatchcase(name, step)


def original_of(path: str) -> tuple[str, int]:
    """`A(2).csv` is copy 2 of `A.csv`, which is its own copy 0."""
    above, slash, name = path.rpartition("/")
    original, number = unnumbered(name)
    return above + slash + original, number


def order_of(path: str) -> tuple[list[str | int], str, int]:
    """By path, with numbers by their value, and with copies after their original."""
    original, copy = original_of(path)
    parts = re.split(r"([0-9]{1,30})", splitext(original)[0].lower())
    return [int(part) if odd % 2 else part for odd, part in enumerate(parts)], original, copy
