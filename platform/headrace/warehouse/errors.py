"""PostgreSQL's errors, in the names that users know."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from django import db

from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from headrace.spaces.models import Space
from headrace.warehouse.names import LAYERS

GATE_CLOSED = "HR001"  # raised by system/gates.sql

_LAYER = f"(?P<layer>{'|'.join(LAYERS)})"


class GateClosed(HeadraceError):
    def __init__(self) -> None:
        super().__init__(Message("This attempt was given up on, so it may no longer write."))


class WarehouseUnavailable(HeadraceError):
    """The server could not be reached, or ended the connection."""


def explain(error: psycopg.Error, space: Space | None = None) -> Message:
    """With `space`, its schemas are shown as layers. Shadow and scratch schemas always are."""
    report = error.diag
    parts = [report.message_primary or str(error), report.message_detail, report.message_hint]
    text = " ".join(_sentence(part) for part in parts if part)
    text = re.sub(rf"\b_(?:shadow|scratch)_\d+_\w+_{_LAYER}\b", r"\g<layer>", text)
    if space is not None:
        # Only where a schema is meant: a value in the message may look like one.
        text = re.sub(rf"\b{space.key}_{_LAYER}(?=\.)", r"\g<layer>", text)
        text = re.sub(rf'(schema "?){space.key}_{_LAYER}\b', r"\1\g<layer>", text)
    if _is_outage(error):
        return Message("The warehouse is not available: %(reason)s", reason=text)
    return Message.verbatim(text)


@contextmanager
def explained(space: Space | None = None) -> Iterator[None]:
    """Let the driver's errors leave the block as `HeadraceError`s."""
    try:
        yield
    except psycopg.Error as error:
        if error.diag.sqlstate == GATE_CLOSED:
            raise GateClosed from error
        kind = WarehouseUnavailable if _is_outage(error) else HeadraceError
        raise kind(explain(error, space)) from error


@contextmanager
def unwrapped() -> Iterator[None]:
    """Raise the driver's own error in place of Django's wrapper around it."""
    try:
        yield
    except db.Error as error:
        if isinstance(error.__cause__, psycopg.Error):
            raise error.__cause__ from None
        raise


def _is_outage(error: psycopg.Error) -> bool:
    state = error.diag.sqlstate
    return isinstance(error, psycopg.OperationalError) and (
        state is None or state.startswith(("08", "57P"))
    )


def _sentence(text: str) -> str:
    text = text.strip()
    return text if text.endswith((".", "?")) else f"{text}."
