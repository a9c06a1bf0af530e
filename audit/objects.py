"""The making, changing and deleting of any model's object, in words."""

from dataclasses import replace
from typing import Any

from django.db import models
from django.utils import translation

from alerts.models import Rule, Trigger
from audit.models import Category
from audit.recording import Deed
from headrace.core.messages import Message
from headrace.signin.models import Identity, Provider
from headrace.spaces.models import Grant, Membership, Space, Token, User
from headrace.warehouse.models import Share

_OF_ACCESS = (Provider, Identity, User, Membership, Token, Grant, Share)
_BOOKKEEPING = {"version", "updated_at", "updated_by", "last_login", "is_staff"}
# Any other text may hold a script or a secret, so an entry says only that it has changed.
_QUOTED_TEXTS = {
    "issuer",
    "name",
    "username",
    "email",
    "time_zone",
    "host",
    "database",
    "user",
    "pool",
}
_QUOTED_TYPES = (models.BooleanField, models.IntegerField, models.ForeignKey)


def created(instance: models.Model) -> Deed:
    name = name_of(instance)
    message = Message("Created %(kind)s %(name)s", kind=_noun(instance), name=name)
    if isinstance(instance, Membership):
        role = value_of(instance, "role")
        message = Message("Added member %(name)s as %(role)s", name=name, role=role)
    return Deed(_category(instance), message, name, _particulars(instance))


def changed(before: models.Model, after: models.Model) -> Deed:
    name = name_of(after)
    message = Message("Changed %(kind)s %(name)s", kind=_noun(after), name=name)
    return Deed(_category(after), message, name, differences(before, after))


def deleted(instance: models.Model) -> Deed:
    name = name_of(instance)
    message = Message("Deleted %(kind)s %(name)s", kind=_noun(instance), name=name)
    if isinstance(instance, Membership):
        message = Message("Removed member %(name)s", name=name)
    elif isinstance(instance, Token):
        message = Message("Revoked API token %(name)s of %(user)s", name=name, user=instance.user)
    elif isinstance(instance, Share):
        message = Message(
            "Stopped sharing table %(name)s with space %(space)s",
            name=name,
            space=instance.space.key,
        )
    return Deed(_category(instance), message, name, _particulars(instance))


def with_successor(deed: Deed, successor: str | None) -> Deed:
    named = [Message("successor: %(user)s", user=successor)] if successor else []
    return replace(deed, facts=[*deed.facts, *named])


def differences(before: models.Model, after: models.Model) -> list[Message]:
    facts = []
    for field in after._meta.concrete_fields:
        if field.name in _BOOKKEEPING:
            continue
        if getattr(before, field.attname) == getattr(after, field.attname):
            continue
        if field.name.startswith("encrypted_") or field.name == "password":
            facts.append(Message("password or secret changed"))
        elif field.editable and _is_quoted(field):
            old, new = value_of(before, field.name), value_of(after, field.name)
            label = translatable(field.verbose_name)
            facts.append(Message("%(field)s: %(old)s → %(new)s", field=label, old=old, new=new))
        elif field.editable:
            facts.append(Message("%(field)s changed", field=translatable(field.verbose_name)))
    return facts


def name_of(instance: models.Model) -> str:
    match instance:
        case Membership():
            return instance.user.username
        case Rule():
            return instance.job.name
        case Share():
            return str(instance.table)
    with translation.override(None):
        return str(instance)


def space_of(instance: models.Model | None) -> Space | None:
    if isinstance(instance, Share):
        return instance.table.space
    space = instance if isinstance(instance, Space) else getattr(instance, "space", None)
    return space if isinstance(space, Space) else None


def value_of(instance: models.Model, name: str) -> Message | str:
    value = getattr(instance, name)
    if value is None or value == "":
        return "—"
    if isinstance(value, bool):
        return Message("yes") if value else Message("no")
    labels = dict(getattr(instance._meta.get_field(name), "flatchoices", ()))
    return translatable(labels[value]) if value in labels else str(value)


def translatable(label: object) -> Message:
    """A lazy label, to be put into the language of whoever reads the entry."""
    with translation.override(None):
        return Message.from_json({"template": str(label), "values": {}})


def _is_quoted(field: "models.Field[Any, Any]") -> bool:
    return bool(field.choices) or field.name in _QUOTED_TEXTS or isinstance(field, _QUOTED_TYPES)


def _noun(instance: models.Model) -> Message:
    if isinstance(instance, Rule):
        return Message("an alert rule of job")
    return translatable(instance._meta.verbose_name)


def _category(instance: models.Model) -> Category:
    return Category.ACCESS if isinstance(instance, _OF_ACCESS) else Category.CHANGE


def _particulars(instance: models.Model) -> list[Message]:
    if isinstance(instance, Rule):
        return [translatable(Trigger(instance.trigger).label)]
    if isinstance(instance, User) and instance.is_superuser:
        return [Message("superuser")]
    return []
