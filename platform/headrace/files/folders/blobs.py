"""The installation's store."""

from functools import cache
from pathlib import Path

from django.conf import settings

from headrace.core.messages import Message
from headrace.files.folders.disk import DiskStore
from headrace.files.folders.stores import Store, StoreFailure
from headrace.files.models import BlobOwner


def store() -> Store:
    """The first call in a process makes a query. What it gives may be shared between threads."""
    place = settings.FILE_STORE
    if not Path(place).is_absolute():
        message = Message("HEADRACE_FILE_STORE must be an absolute path or s3://bucket/prefix.")
        raise StoreFailure(message)
    return DiskStore(_owner(), Path(place))


@cache
def _owner() -> str:
    return str(BlobOwner.objects.get())
