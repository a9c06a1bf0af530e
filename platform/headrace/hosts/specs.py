"""A host as the REST API and the forms give it."""

from typing import Annotated

from pydantic import Field

from headrace.core.specs import Description, Name, Spec
from headrace.sources.specs import Host as Server
from headrace.sources.specs import HostKey, KeyText, Password

Port = Annotated[int, Field(ge=1, le=65535)]


class HostLogin(Spec):
    """Either `password`, or `private_key` with its `passphrase`. What is left out stays."""

    host: Server | None = None
    port: Port | None = None
    user: Name | None = None
    host_key: HostKey | None = Field(
        None,
        description="The server's public key. The one it presents is pinned if this is empty, "
        "or is left out for a new address.",
    )
    password: Password | None = Field(None, repr=False)
    private_key: KeyText | None = Field(None, repr=False)
    passphrase: Password | None = Field(None, repr=False)


class HostChanges(HostLogin):
    name: Name | None = None
    description: Description | None = None


class HostSpec(HostChanges):
    name: Name
    host: Server
    user: Name
