"""Which account a provider's word opens."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone

from headrace.core.errors import Conflict, Forbidden, Refused
from headrace.core.messages import Message
from headrace.signin.models import Identity, Provider
from headrace.spaces import accounts
from headrace.spaces.models import User

LONGEST_USERNAME = 100  # the longest that can be added to a space


@dataclass(frozen=True)
class Person:
    """What a provider has vouched for. `email` is empty unless it was verified there."""

    provider: Provider
    subject: str
    name: str
    email: str

    @classmethod
    def from_claims(
        cls, provider: Provider, subject: str, claims: Mapping[str, object]
    ) -> "Person":
        def text(claim: str) -> str:
            value = claims.get(claim)
            return value.strip()[:254] if isinstance(value, str) and value.isprintable() else ""

        email = text("email") if claims.get("email_verified") in (True, "true") else ""
        return cls(provider, subject, text("preferred_username") or email or subject, email)


@transaction.atomic
def account_of(person: Person) -> User:
    """The linked account, else a new one. A matching name or address opens none."""
    identity = _find(person) or _add(person, _new_account(person))
    if not identity.user.is_active:
        message = Message("The account %(user)s is disabled. Ask a superuser.", user=identity.user)
        raise Forbidden(message)
    identity.label, identity.last_used_at = person.name, timezone.now()
    identity.save(update_fields=["label", "last_used_at"])
    return identity.user


@transaction.atomic
def link(user: User, person: Person) -> Identity:
    identity = _find(person)
    if identity and identity.user != user:
        message = Message(
            "%(name)s at %(provider)s is linked to another account. Unlink it there, or ask a "
            "superuser to.",
            name=person.name,
            provider=person.provider,
        )
        raise Conflict(message)
    if not identity and user.identities.filter(provider=person.provider).exists():
        message = Message(
            "Your account is already linked to someone at %(provider)s. Unlink them first.",
            provider=person.provider,
        )
        raise Conflict(message)
    return identity or _add(person, user)


@transaction.atomic
def unlink(identity: Identity) -> None:
    user = User.objects.select_for_update(no_key=True).get(pk=identity.user_id)
    others = user.identities.filter(provider__enabled=True).exclude(pk=identity.pk)
    if not (user.has_usable_password() or others.exists()):
        raise Conflict(
            Message("This is your only way to sign in. Ask a superuser to set a password first.")
        )
    identity.delete()


def _find(person: Person) -> Identity | None:
    """The lock makes two first sign-ins of one person take turns."""
    provider = Provider.objects.select_for_update(no_key=True).get(pk=person.provider.pk)
    return provider.identities.select_related("user").filter(subject=person.subject).first()


def _add(person: Person, user: User) -> Identity:
    return person.provider.identities.create(user=user, subject=person.subject, label=person.name)


def _new_account(person: Person) -> User:
    if not person.provider.makes_accounts:
        message = Message(
            "No account is linked to you at %(provider)s. Sign in with a password and link it on "
            "your account page, or give a superuser this ID: %(subject)s",
            provider=person.provider,
            subject=person.subject,
        )
        raise Forbidden(message)
    username = re.sub(r"[^\w.@+-]", "_", User.normalize_username(person.name))[:LONGEST_USERNAME]
    if User.objects.filter(username__iexact=username).exists():
        message = Message(
            "There is already an account named %(user)s. If it is yours, sign in with its password "
            "and link %(provider)s on your account page. Otherwise give a superuser this ID: "
            "%(subject)s",
            user=username,
            provider=person.provider,
            subject=person.subject,
        )
        raise Forbidden(message)
    user = accounts.create_user(username, None)
    with suppress(Refused):  # an odd address is no reason to keep someone out
        accounts.change_account(user, accounts.AccountChange(email=person.email))
    return user
