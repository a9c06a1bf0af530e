"""Failures that are explained to the user instead of shown as a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from headrace.core.messages import Message

Place = tuple[str | int, ...]


@dataclass(frozen=True)
class Problem:
    """One thing that is wrong. `place` is a path of keys into the input, `line` is within it."""

    message: Message
    place: Place = ()
    line: int | None = None

    @property
    def path(self) -> str:
        return ".".join(map(str, self.place))

    def located(self) -> Message:
        """The message, led by its line if it has one."""
        if self.line is None:
            return self.message
        return Message("Line %(line)s: %(problem)s", line=self.line, problem=self.message)


class HeadraceError(Exception):
    """A failure whose message names the cause."""

    def __init__(self, message: Message, *, at: str | Place = (), line: int | None = None) -> None:
        super().__init__(message)
        self.problems = [Problem(message, (at,) if isinstance(at, str) else at, line)]

    @property
    def message(self) -> Message:
        return self.problems[0].located()

    def __str__(self) -> str:
        return "\n".join(
            f"{problem.path}: {problem.located()}" if problem.place else str(problem.located())
            for problem in self.problems
        )


class Refused(HeadraceError):
    """The input is wrong, and nothing was changed."""

    @classmethod
    def for_all(cls, problems: list[Problem]) -> "Refused":
        refusal = cls(problems[0].message)
        refusal.problems = problems
        return refusal


class Forbidden(HeadraceError):
    """The user lacks a right."""


class Conflict(HeadraceError):
    """The request is well formed, but the object's present state rules it out."""


@contextmanager
def inside(*place: str | int) -> Iterator[None]:
    """Report what goes wrong in the block as being under `place`."""
    try:
        yield
    except HeadraceError as error:
        error.problems = [replace(one, place=(*place, *one.place)) for one in error.problems]
        raise
