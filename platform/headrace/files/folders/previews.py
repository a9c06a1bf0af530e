"""The beginning of a file as text, and which files a browser may show as pictures."""

import codecs
from typing import Literal, NamedTuple

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.files.folders import contents
from headrace.files.models import File

LONGEST_TEXT = 64 * 1024
Encoding = Literal["utf-8", "gb18030", "big5", "utf-16", "windows-1252"]

# No SVG: it can hold scripts.
_IMAGES = {
    "png": "image/png",
    "jpg": "image/jpeg",
    "jpeg": "image/jpeg",
    "gif": "image/gif",
    "webp": "image/webp",
    "bmp": "image/bmp",
}


class Text(NamedTuple):
    text: str
    truncated: bool


def image_type(file: File) -> str | None:
    _, dot, extension = file.name.rpartition(".")
    return _IMAGES.get(extension.lower()) if dot else None


def text_of(file: File, encoding: Encoding = "utf-8") -> Text:
    with contents.open_file(file) as stream:
        data = stream.read(LONGEST_TEXT)
    truncated = file.size > len(data)
    try:
        text = codecs.getincrementaldecoder(encoding)().decode(data, final=not truncated)
    except UnicodeError:
        text = None
    if text is None or "\0" in text:
        message = Message(
            "This file is not %(encoding)s text. Choose another encoding, or download it.",
            encoding=encoding.upper(),
        )
        raise Refused(message, at="encoding")
    return Text(text.removeprefix("\ufeff"), truncated)
