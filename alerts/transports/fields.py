"""Types of settings that several kinds of channel have."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, StringConstraints

from headrace.core.messages import Message
from headrace.core.specs import Invalid
from headrace.sources.addresses import clean_host


def _one_line(text: str) -> str:
    if not text.isprintable():
        raise Invalid(Message("This cannot contain line breaks or control characters."))
    return text


def _ascii(text: str) -> str:
    if not text.isascii():
        raise Invalid(Message("Use only ASCII letters, digits and punctuation here."))
    return text


def _web_address(text: str) -> str:
    try:
        parts = urlsplit(text)
        clean_host(parts.hostname or "")
        usable = parts.scheme in ("http", "https") and parts.port != 0 and " " not in text
    except ValueError:
        usable = False
    if not usable:
        raise Invalid(Message("Give a whole address that begins with https:// or http://."))
    if parts.username is not None:
        raise Invalid(Message("The address cannot contain a user name or password."))
    return text


def _api_address(text: str) -> str:
    if "?" in text or "#" in text:
        raise Invalid(Message("Give the address without the part from ? or # on."))
    return text.rstrip("/")


Line = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=2000), AfterValidator(_one_line)
]
Keyword = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=50), AfterValidator(_one_line)
]
# These go into HTTP headers and SMTP commands.
Credential = Annotated[Line, AfterValidator(_ascii)]
Password = Annotated[
    str, StringConstraints(max_length=2000), AfterValidator(_one_line), AfterValidator(_ascii)
]
WebAddress = Annotated[Line, AfterValidator(_web_address)]
ApiAddress = Annotated[WebAddress, AfterValidator(_api_address)]
