"""Setting up providers. The REST API and Django admin both come here."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.core.specs import Invalid, Name, Spec
from headrace.signin import discovery
from headrace.signin.models import Provider
from headrace.spaces.secrets import encrypt
from headrace.spaces.uniqueness import unique


def _key(key: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,31}", key):
        raise Invalid(Message("Use up to 32 lower-case letters, digits, - and _."))
    return key


_Trimmed = Annotated[str, StringConstraints(strip_whitespace=True)]


class ProviderSpec(Spec):
    key: Annotated[str, AfterValidator(_key)]
    name: Name
    issuer: _Trimmed = Field(min_length=1, max_length=499)
    client_id: _Trimmed = Field(min_length=1, max_length=191)
    secret: _Trimmed = Field("", repr=False, max_length=2000, description="Empty keeps it.")
    posts_secret: bool = Field(False, description="client_secret_post, not client_secret_basic.")
    enabled: bool = True
    makes_accounts: bool = True
    same_people: bool = Field(
        False, description="Confirms that a new issuer gives everyone the subject they had."
    )


def save(provider: Provider, spec: ProviderSpec) -> Provider:
    """A new address is checked at the provider."""
    if provider.pk and spec.key != provider.key:
        raise Refused(Message("The key of a provider cannot be changed."), at="key")
    if spec.issuer.rstrip("/") != provider.issuer.rstrip("/"):
        if not spec.secret:  # or a stored secret could be sent to any server
            raise Refused(Message("Enter the client secret for this issuer."), at="secret")
        if provider.pk and not spec.same_people and provider.identities.exists():
            message = Message(
                "People are linked to the old issuer. Confirm that the new one gives them the "
                "same IDs, or add it as another provider."
            )
            raise Refused(message, at="same_people")
        provider.issuer = discovery.issuer_at(spec.issuer)
    for name in "key", "name", "client_id", "posts_secret", "enabled", "makes_accounts":
        setattr(provider, name, getattr(spec, name))
    if spec.secret:
        provider.encrypted_secret = encrypt(spec.secret)
    with unique(Message("There is already a provider %(key)s.", key=spec.key), at="key"):
        provider.save()
    return provider
