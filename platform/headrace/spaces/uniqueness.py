from collections.abc import Iterator
from contextlib import contextmanager

from django.db import IntegrityError, transaction
from psycopg.errors import UniqueViolation

from headrace.core.errors import Refused
from headrace.core.messages import Message


@contextmanager
def unique(taken: Message, at: str = "name") -> Iterator[None]:
    """Let the database's constraint decide, so that two requests at once cannot both win."""
    try:
        with transaction.atomic():
            yield
    except IntegrityError as error:
        if isinstance(error.__cause__, UniqueViolation):
            raise Refused(taken, at=at) from None
        raise
