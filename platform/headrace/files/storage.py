"""A file's content, written and read a piece at a time."""

import hashlib
from collections.abc import Iterator
from itertools import chain, count
from typing import IO

from django.conf import settings

from headrace.core.errors import Conflict, Refused
from headrace.core.messages import Message
from headrace.files.models import Piece, ResourceFile

MEGABYTE = 1024 * 1024
_PIECE_SIZE = MEGABYTE
LONGEST_TEXT = 64 * 1024  # that a page shows and an export holds


def require_within_limit(size: int) -> None:
    if size > settings.RESOURCE_FILE_MB * MEGABYTE:
        message = Message(
            "A resource file can be at most %(limit)s MB.", limit=settings.RESOURCE_FILE_MB
        )
        raise Refused(message, at="file")


def write(file: ResourceFile, content: IO[bytes]) -> None:
    """Call it in a transaction that holds the file's row."""
    file.pieces.all().delete()
    file.size, digest = 0, hashlib.sha256()
    for number in count():
        data = content.read(_PIECE_SIZE)
        if number and not data:
            break
        file.size += len(data)
        require_within_limit(file.size)
        digest.update(data)
        Piece.objects.create(file=file, number=number, data=data)
    file.sha256 = digest.hexdigest()
    file.save()


def read(file: ResourceFile) -> Iterator[bytes]:
    """One query has one snapshot, so a replacement meanwhile cannot mix two contents."""
    pieces = Piece.objects.filter(file=file, file__sha256=file.sha256).order_by("number")
    stream = map(bytes, pieces.values_list("data", flat=True).iterator(chunk_size=4))
    if (first := next(stream, None)) is None:
        raise Conflict(
            Message("Resource file %(name)s has just been changed. Try again.", name=file.name)
        )
    return chain([first], stream)


def as_text(data: bytes | memoryview) -> str | None:
    try:
        text = bytes(data).decode()
    except UnicodeDecodeError:
        return None
    return None if "\0" in text else text


def short_text(file: ResourceFile) -> str | None:
    piece = file.pieces.filter(file__size__lte=LONGEST_TEXT).first()
    return as_text(piece.data) if piece else None
