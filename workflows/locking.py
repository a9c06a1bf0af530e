"""One lock for each space orders all changes to flows, their jobs and dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import ObjectDoesNotExist
from django.db import transaction
from django.db.models import Model
from django.http import Http404

from headrace.spaces.models import Space
from jobs.drafts import lock_space


@contextmanager
def locked(space: Space, *items: Model) -> Iterator[None]:
    """The items are read again, since they may have changed or gone during the wait."""
    with transaction.atomic():
        lock_space(space)
        try:
            for item in items:
                item.refresh_from_db()
        except ObjectDoesNotExist:
            raise Http404 from None
        yield
