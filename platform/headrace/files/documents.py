"""The `resource_files` section of a space's YAML document.

A short text is held whole. Any other file is named by its digest, and has to be uploaded.
"""

import hashlib
from collections.abc import Mapping
from io import BytesIO
from typing import Any

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.core.specs import Description, Spec, parse
from headrace.files import services, storage
from headrace.files.models import Piece, ResourceFile
from headrace.files.specs import FileChanges, FileName, FileSpec
from headrace.spaces.access import Actor
from headrace.spaces.registry import Section


class FileEntry(Spec):
    name: FileName
    description: Description = ""
    text: str | None = None
    sha256: str | None = None


def apply_file(actor: Actor, data: Any, environment: Mapping[str, str]) -> str:
    entry = parse(FileEntry, data)
    file = services.visible_files(actor).filter(name=entry.name).first()
    if entry.text is not None:
        file = _with_text(actor, entry, entry.text.encode(), file)
    elif file is None:
        message = Message(
            "The document does not hold the content of %(name)s. Upload the file first, or give "
            "its text.",
            name=entry.name,
        )
        raise Refused(message, at="name")
    if entry.sha256 is not None and entry.sha256.lower() != file.sha256:
        message = Message(
            "The content of %(name)s has another digest. Replace the file, or remove this key.",
            name=entry.name,
        )
        raise Refused(message, at="sha256")
    if file.description != entry.description:
        services.update_file(actor, file, FileChanges(description=entry.description))
    return entry.name


def export_files(actor: Actor) -> list[dict[str, Any]]:
    files = services.visible_files(actor)
    short = Piece.objects.filter(file__in=files.filter(size__lte=storage.LONGEST_TEXT))
    texts = {file: storage.as_text(data) for file, data in short.values_list("file", "data")}
    return [_entry_of(file, texts.get(file.pk)) for file in files]


SECTION = Section("resource_files", apply_file, export_files)


def _with_text(
    actor: Actor, entry: FileEntry, content: bytes, file: ResourceFile | None
) -> ResourceFile:
    if file is None:
        spec = FileSpec(name=entry.name, description=entry.description)
        return services.create_file(actor, spec, BytesIO(content))
    if file.sha256 == hashlib.sha256(content).hexdigest():
        return file
    return services.replace_content(actor, file, BytesIO(content))


def _entry_of(file: ResourceFile, text: str | None) -> dict[str, Any]:
    described = {"description": file.description} if file.description else {}
    content = {"sha256": file.sha256} if text is None else {"text": text}
    return {"name": file.name, **described, **content}
