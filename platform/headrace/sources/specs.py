"""A source as the REST API and the forms give it."""

from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from headrace.core.specs import Description, Name, Spec
from headrace.sources.addresses import clean_host
from headrace.sources.models import USUAL_CAP
from headrace.transfer.apis.specs import Api
from headrace.transfer.ssh_keys import clean_host_key

Word = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=255)]
WordOrBlank = Annotated[str, StringConstraints(strip_whitespace=True, max_length=255)]
Host = Annotated[Word, AfterValidator(clean_host)]
Password = Annotated[str, StringConstraints(max_length=4000)]
KeyText = Annotated[str, StringConstraints(strip_whitespace=True, max_length=20_000)]
HostKey = Annotated[KeyText, AfterValidator(clean_host_key)]
Url = Annotated[str, StringConstraints(max_length=8000)]
Cap = Annotated[int, Field(ge=1, le=1000)]
Rate = Annotated[int, Field(ge=1, le=100_000_000)]

LIMITS = {"max_connections", "max_rows_per_second"}


class ConnectionSpec(Spec):
    """One of `url`, the separate fields and `api`. What is left out stays as it is."""

    url: Url | None = Field(None, repr=False)
    kind: Word | None = None
    host: Host | None = None
    port: Annotated[int, Field(ge=1, le=65535)] | None = Field(
        None, description="Null is the usual port of the kind."
    )
    database: WordOrBlank | None = Field(
        None, description="For a file server, the start directory."
    )
    user: WordOrBlank | None = None
    password: Password | None = Field(
        None, repr=False, description="Null keeps the stored password; empty text removes it."
    )
    options: Annotated[dict[Word, Word], Field(max_length=20)] | None = None
    private_key: KeyText | None = Field(
        None,
        repr=False,
        description="For SFTP. `password` is its passphrase. Both are replaced together.",
    )
    host_key: HostKey | None = Field(
        None,
        description="An SFTP server's public key. The one it presents is pinned if this is empty, "
        "or is left out for a new address.",
    )
    api: Api | None = Field(None, description="All settings of an API. Its secret is `password`.")


class SampleSpec(Spec):
    """The API is called, unless a `reply` is given. `source` lends its stored secret."""

    api: Api
    password: Password | None = Field(None, repr=False)
    source: int | None = None
    reply: Annotated[str, StringConstraints(max_length=1_000_000)] = Field("", repr=False)


class SourceChanges(ConnectionSpec):
    name: Name | None = None
    description: Description | None = None
    max_connections: Cap = Field(USUAL_CAP, description="For all jobs together.")
    max_rows_per_second: Rate | None = Field(None, description="Null is no limit.")


class SourceSpec(SourceChanges):
    name: Name
