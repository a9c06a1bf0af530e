"""Giving permissions to members, and taking them back."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from django.db import connection, transaction
from django.db.models import QuerySet
from pydantic import Field

from headrace.core.errors import Refused, inside
from headrace.core.messages import Message
from headrace.core.specs import Spec
from headrace.spaces import permissions, registry
from headrace.spaces.access import Action, Actor
from headrace.spaces.members import members_of
from headrace.spaces.models import Grant, Resource, Right, Space, User
from headrace.spaces.permissions import Kind
from headrace.spaces.registry import Need
from headrace.spaces.signals import grants_changed

MAX_NAMES = 1000
MAX_USERS = 100
_MANY = 100


class NewGrants(Spec):
    """Each of the users gets the right on each of the names, in place of the one they had."""

    users: list[str] = Field(min_length=1, max_length=MAX_USERS)
    kind: str
    names: list[str] = Field(min_length=1, max_length=MAX_NAMES)
    right: Right | None = Field(None, description="Left out, the least that the kind has.")


class Revocation(Spec):
    ids: list[int] = Field(min_length=1, max_length=MAX_NAMES)


def grants_of(actor: Actor) -> QuerySet[Grant]:
    """An administrator sees everyone's, and other members their own."""
    grants = Grant.objects.filter(resource__space=actor.space)
    grants = grants if actor.can(Action.ADMINISTER) else grants.filter(user=actor.user)
    return grants.select_related("user", "resource", "granted_by")


def kind_named(key: str) -> Kind:
    if key not in permissions.kinds:
        known = ", ".join(permissions.kinds)
        raise Refused(Message("Choose one of: %(known)s.", known=known), at="kind")
    return permissions.kinds[key]


def grantable(actor: Actor, kind: Kind, words: str, limit: int) -> list[str]:
    actor.require(Action.ADMINISTER)
    found = kind.names(actor.space).filter(**{f"{kind.name_field}__icontains": words})
    names = found.order_by(kind.name_field)
    return [*(whole for whole in kind.wholes if words.lower() in whole), *names[:limit]][:limit]


def give(actor: Actor, new: NewGrants) -> list[Need]:
    with changing(actor):
        kind = kind_named(new.kind)
        with inside("right"):
            right = checked_right(kind, new.right)
        with inside("users"):
            users = [member_named(actor, name) for name in set(new.users)]
        with inside("names"):
            require_known(actor.space, kind, new.names)
        given = [Need(user.pk, kind.key, name, right) for user in users for name in new.names]
        store(actor, given)
    return given


def give_what_jobs_need(actor: Actor, switch: str | None = None) -> list[Need]:
    """So that switching permissions on stops no job. Return the grants that this took."""
    with changing(actor):
        needs = missing_needs(actor, switch)
        store(actor, needs)
    return needs


def revoke(actor: Actor, revocation: Revocation) -> list[Need]:
    with changing(actor):
        found = grants_of(actor).filter(pk__in=revocation.ids)
        revoked = [
            Need(one.user_id, one.resource.kind, one.resource.name, Right(one.right))
            for one in found
        ]
        found.delete()
    return revoked


def missing_needs(actor: Actor, switch: str | None = None) -> list[Need]:
    """What the space's jobs need and their users lack, whether or not the switches are on."""
    actor.require(Action.ADMINISTER)
    members = {one.user_id: Actor.of(one) for one in members_of(actor)}
    held = {
        (grant.user_id, grant.resource.kind, grant.resource.name): Right(grant.right)
        for grant in grants_of(actor)
    }
    existing = {key: set(kind.names(actor.space)) for key, kind in permissions.kinds.items()}
    missing: dict[tuple[int, str, str], Need] = {}
    for find in registry.need_finders:
        for need in find(actor.space):
            key, kind = need[:3], permissions.kinds[need.kind]
            enough = kind.rights[kind.rights.index(need.right) :]
            covered = any(
                held.get((need.user, need.kind, name)) in enough
                for name in (need.name, *kind.within(need.name))
            )
            exempt = need.user not in members or members[need.user].can(Action.ADMINISTER)
            if need.name in existing[need.kind] and not (covered or exempt):
                missing[key], held[key] = need, need.right
    return [one for one in missing.values() if switch in (None, permissions.kinds[one.kind].switch)]


@contextmanager
def changing(actor: Actor) -> Iterator[None]:
    actor.require(Action.ADMINISTER)
    with transaction.atomic():
        # Tables and members change under this lock too.
        space = Space.objects.select_for_update(no_key=True).get(pk=actor.space.pk)
        yield
        grants_changed.send(Space, space=space)


def store(actor: Actor, needs: Iterable[Need]) -> None:
    wanted = set(needs)
    names = {(need.kind, need.name) for need in wanted}
    Resource.objects.bulk_create(
        [Resource(space=actor.space, kind=kind, name=name) for kind, name in sorted(names)],
        ignore_conflicts=True,
    )
    found = actor.space.resources.filter(name__in={name for _, name in names})
    resources = {(one.kind, one.name): one for one in found}
    Grant.objects.bulk_create(
        [
            Grant(user_id=user, resource=resources[kind, name], right=right, granted_by=actor.user)
            for user, kind, name, right in wanted
        ],
        batch_size=5000,
        update_conflicts=True,
        unique_fields=["user", "resource"],
        update_fields=["right", "granted_by", "created_at"],
    )
    if len(wanted) >= _MANY:
        # Until autovacuum came, PostgreSQL would join these two as if they held a row each.
        with connection.cursor() as cursor:
            for model in (Grant, Resource):
                cursor.execute(f"ANALYZE (SKIP_LOCKED) {model._meta.db_table}")


def checked_right(kind: Kind, right: str | None) -> Right:
    if right not in (None, *kind.rights):
        raise Refused(Message("Choose one of: %(known)s.", known=", ".join(kind.rights)))
    return Right(right or kind.rights[0])


def member_named(actor: Actor, username: str) -> User:
    membership = members_of(actor).filter(user__username=username).first()
    if membership is None:
        raise Refused(Message("%(user)s is not a member of this space.", user=username))
    return membership.user


def require_known(space: Space, kind: Kind, names: Sequence[str]) -> None:
    known = {*kind.wholes, *kind.named(space, names)}
    for name in names:
        if name in kind.open_names:
            raise Refused(Message("%(name)s is open to all, and needs no grant.", name=name))
        if name not in known:
            raise Refused(Message("There is no %(kind)s %(name)s.", kind=kind.noun, name=name))
