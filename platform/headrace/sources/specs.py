"""A source as the REST API and the forms give it."""

from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from headrace.core.specs import Description, Name, Spec
from headrace.sources.addresses import clean_host

Word = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=255)]
Host = Annotated[Word, AfterValidator(clean_host)]
Password = Annotated[str, StringConstraints(max_length=4000)]
Url = Annotated[str, StringConstraints(max_length=8000)]


class ConnectionSpec(Spec):
    """Either `url` or the separate fields. What is left out stays as it is."""

    url: Url | None = Field(None, repr=False)
    kind: Word | None = None
    host: Host | None = None
    port: Annotated[int, Field(ge=1, le=65535)] | None = Field(
        None, description="Null is the usual port of the kind."
    )
    database: Word | None = None
    user: Word | None = None
    password: Password | None = Field(
        None, repr=False, description="Null keeps the stored password; empty text removes it."
    )
    options: Annotated[dict[Word, Word], Field(max_length=20)] | None = None


class SourceChanges(ConnectionSpec):
    name: Name | None = None
    description: Description | None = None


class SourceSpec(SourceChanges):
    name: Name
