"""The installation's store."""

import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from django.conf import settings

from headrace.core.messages import Message
from headrace.files.folders.disk import DiskStore
from headrace.files.folders.stores import Store, StoreFailure
from headrace.files.models import BlobOwner

if TYPE_CHECKING:
    from headrace.files.folders.s3 import Bucket


def store() -> Store:
    """The first call in a process makes a query. What it gives may be shared between threads."""
    place = settings.FILE_STORE
    if place.startswith("s3://"):
        return _in_bucket(_bucket(place), os.getpid())
    if not Path(place).is_absolute():
        message = Message("HEADRACE_FILE_STORE must be an absolute path or s3://bucket/prefix.")
        raise StoreFailure(message)
    return DiskStore(_owner(), Path(place))


def _bucket(place: str) -> "Bucket":
    if find_spec("boto3") is None:
        message = Message(
            "The driver for %(kind)s is not installed. Install it with: %(command)s",
            kind="S3",
            command="pip install 'headrace[s3]'",
        )
        raise StoreFailure(message)
    from headrace.files.folders.s3 import Bucket

    if not settings.S3_ENDPOINT.startswith(("http://", "https://")):
        raise StoreFailure(Message("HEADRACE_S3_ENDPOINT must begin with http:// or https://."))
    if not (settings.S3_ACCESS_KEY and settings.S3_SECRET_KEY):
        raise StoreFailure(Message("Set HEADRACE_S3_ACCESS_KEY and HEADRACE_S3_SECRET_KEY."))
    name, _, prefix = place.removeprefix("s3://").partition("/")
    return Bucket(
        name=name,
        prefix=prefix.strip("/"),
        endpoint=settings.S3_ENDPOINT,
        region=settings.S3_REGION,
        addressing=settings.S3_ADDRESSING,
        access_key=settings.S3_ACCESS_KEY,
        secret_key=settings.S3_SECRET_KEY,
    )


@cache
def _in_bucket(bucket: "Bucket", process: int) -> Store:
    """A forked process must not share its parent's connections."""
    from headrace.files.folders.s3 import S3Store

    return S3Store(_owner(), bucket)


@cache
def _owner() -> str:
    return str(BlobOwner.objects.get())
