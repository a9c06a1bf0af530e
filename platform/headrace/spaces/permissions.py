"""What a member may do with one table, source, queue or job.

Grants count only while the space's switch for their kind is on. They never exceed the member's
role, and administrators need none.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from django.db.models import QuerySet

from headrace.core.errors import Forbidden
from headrace.core.messages import Message
from headrace.spaces.access import Action, Actor
from headrace.spaces.models import Grant, Resource, Right, Space, User


@dataclass(frozen=True)
class Kind:
    """A kind of resource that permissions attach to.

    `section` is its key in YAML, and `noun` names it in a sentence. Each of `rights` includes
    those before it. `objects` gives a space's resources, whose names are in
    `name_field`. A grant may also name one of `wholes`, and then holds for every resource for
    which `within` gives it. `alias` gives the kind and name that a name stands for, if they differ.
    `open_names` are there for every member, so they take no grant.
    """

    key: str
    section: str
    noun: Message
    label: Message
    switch: Literal["business_permissions", "resource_permissions"]
    rights: Sequence[Right]
    objects: Callable[[Space], QuerySet[Any]]
    name_field: str = "name"
    wholes: Sequence[str] = ()
    within: Callable[[str], Sequence[str]] = lambda name: ()
    alias: Callable[[str], tuple[str, str]] | None = None
    open_names: Sequence[str] = ()

    def right_for(self, writes: bool) -> Right:
        return self.rights[-1 if writes else 0]

    def names(self, space: Space) -> QuerySet[Any, str]:
        return self.objects(space).values_list(self.name_field, flat=True)

    def named(self, space: Space, names: Sequence[str]) -> QuerySet[Any, str]:
        return self.names(space).filter(**{f"{self.name_field}__in": names})


kinds: dict[str, Kind] = {}


def register(kind: Kind) -> None:
    kinds[kind.key] = kind


def restricts(actor: Actor, kind: str) -> bool:
    switched_on = kind in kinds and getattr(actor.space, kinds[kind].switch)
    return bool(switched_on) and not actor.can(Action.ADMINISTER)


def granted(actor: Actor, kind: str, *, writes: bool = False) -> QuerySet[Grant, str]:
    """The names in the member's grants, to filter by."""
    rights = kinds[kind].rights
    return (
        Grant.objects.order_by()
        .filter(
            user=actor.user,
            resource__space=actor.space,
            resource__kind=kind,
            right__in=rights[-1:] if writes else rights,
        )
        .values_list("resource__name", flat=True)
    )


def allows(actor: Actor, kind: str, name: str, *, writes: bool = False) -> bool:
    kind, name = _resolved(kind, name)
    if not restricts(actor, kind):
        return True
    names = [name, *kinds[kind].within(name)]
    return granted(actor, kind, writes=writes).filter(resource__name__in=names).exists()


def checker(actor: Actor, kind: str, *, writes: bool = False) -> Callable[[str], bool]:
    """`allows` for a whole list of names, in one query."""
    if not restricts(actor, kind):
        return lambda name: True
    held = cache(lambda kind: set(granted(actor, kind, writes=writes)))

    def is_allowed(given: str) -> bool:
        real, name = _resolved(kind, given)
        return not held(real).isdisjoint([name, *kinds[real].within(name)])

    return is_allowed


def require(actor: Actor, kind: str, name: str, *, writes: bool = False) -> None:
    kind, name = _resolved(kind, name)
    if not allows(actor, kind, name, writes=writes):
        raise Forbidden(_lacking(actor.user, kinds[kind].right_for(writes), kinds[kind].noun, name))


def give_to_creator(actor: Actor, kind: str, name: str) -> None:
    if not allows(actor, kind, name, writes=True):
        give(actor, kind, name, kinds[kind].right_for(True))


def give(member: Actor, kind: str, name: str, right: Right) -> None:
    """As the consequence of something else, without asking who may."""
    resource = Resource.named(member.space, kind, name)
    Grant.objects.update_or_create(
        user=member.user, resource=resource, defaults={"right": right, "granted_by": None}
    )


def rename(space: Space, kind: str, old: str, new: str) -> None:
    """Grants follow their object. The `Resource` stays, for the jobs that still use its name."""
    if old != new and (grants := _grants_on(space, kind, old)).exists():
        forget(space, kind, new)
        grants.update(resource=Resource.named(space, kind, new))


def forget(space: Space, kind: str, name: str) -> None:
    """Whatever is given this name next must not inherit the grants."""
    _grants_on(space, kind, name).delete()


def _resolved(kind: str, name: str) -> tuple[str, str]:
    alias = kinds[kind].alias if kind in kinds else None
    found = alias(name) if alias else (kind, name)
    return found if found[0] in kinds else (kind, name)


def _grants_on(space: Space, kind: str, name: str) -> QuerySet[Grant]:
    return Grant.objects.filter(resource__space=space, resource__kind=kind, resource__name=name)


def _lacking(user: User, right: Right, kind: Message, name: str) -> Message:
    facts = {"user": user, "kind": kind, "name": name}
    return {
        Right.READ: Message("%(user)s has no permission to read %(kind)s %(name)s.", **facts),
        Right.WRITE: Message("%(user)s has no permission to write %(kind)s %(name)s.", **facts),
        Right.USE: Message("%(user)s has no permission to use %(kind)s %(name)s.", **facts),
        Right.OPERATE: Message("%(user)s has no permission to operate %(kind)s %(name)s.", **facts),
    }[right]
