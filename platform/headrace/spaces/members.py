"""Who belongs to a space, and in which role."""

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from pydantic import Field

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.core.specs import Name, Spec
from headrace.spaces import accounts, tokens
from headrace.spaces.access import Action, Actor
from headrace.spaces.models import Grant, Membership, Role, Space, Token, User
from headrace.spaces.signals import duties_ending, member_removed, role_granted
from headrace.spaces.uniqueness import unique


class NewMember(Spec):
    username: Name
    role: Role
    password: str | None = Field(None, repr=False, max_length=1000)
    issue_token: bool = False


class HandOver(Spec):
    successor: str | None = None


class RoleChange(HandOver):
    role: Role


def members_of(actor: Actor) -> QuerySet[Membership]:
    return actor.space.memberships.select_related("user", "space")


def developer_named(actor: Actor, username: str, at: str) -> User:
    """A member who can answer for a job."""
    membership = members_of(actor).filter(user__username=username, user__is_active=True).first()
    if membership is None or not Actor.of(membership).can(Action.DEVELOP):
        message = Message("%(user)s is not a developer of this space.", user=username)
        raise Refused(message, at=at)
    return membership.user


@transaction.atomic
def grant(space: Space, user: User, role: Role) -> Actor:
    """Set a role without asking who may."""
    Membership.objects.update_or_create(space=space, user=user, defaults={"role": role})
    member = Actor(user, space, Role(role))
    role_granted.send(Membership, actor=member)
    return member


@transaction.atomic
def add_member(actor: Actor, new: NewMember) -> tuple[Membership, str | None]:
    """Return the membership and, if one was asked for, a token that opens this space alone."""
    actor.require(_right_to_assign(new.role))
    user = User.objects.filter(username=User.normalize_username(new.username)).first()
    if user is None:
        user = accounts.create_user(new.username, new.password or None)
    elif new.password:
        message = Message("%(user)s already has an account. Leave the password empty.", user=user)
        raise Refused(message, at="password")
    with unique(Message("%(user)s is already a member.", user=user), at="username"):
        membership = Membership.objects.create(space=actor.space, user=user, role=new.role)
    role_granted.send(Membership, actor=Actor.of(membership))
    if not new.issue_token:
        return membership, None
    return membership, tokens.issue(user, f"{actor.space.key} ({actor.user})", actor.space)[1]


@transaction.atomic
def change_role(actor: Actor, membership: Membership, change: RoleChange) -> Membership:
    actor.require(_right_to_assign(change.role))
    member = _release(actor, membership, stays_owner=change.role == Role.OWNER)
    if not Actor(member.user, member.space, change.role).can(Action.DEVELOP):
        _hand_over(actor, member, change, leaving=False)
    grant(member.space, member.user, change.role)
    membership.role = change.role
    return membership


@transaction.atomic
def remove_member(actor: Actor, membership: Membership, hand_over: HandOver) -> None:
    member = _release(actor, membership, stays_owner=False)
    _hand_over(actor, member, hand_over, leaving=True)
    Token.objects.filter(user=member.user, space=member.space).delete()
    Grant.objects.filter(user=member.user, resource__space=member.space).delete()
    membership.delete()
    member_removed.send(Membership, actor=member)


def _right_to_assign(role: Role) -> Action:
    return Action.OWN if role == Role.OWNER else Action.ADMINISTER


def _release(actor: Actor, membership: Membership, stays_owner: bool) -> Actor:
    """Check that the member's present role may be taken from them."""
    actor.require(Action.ADMINISTER)
    # The lock stops two owners from removing each other at once.
    Space.objects.select_for_update(no_key=True).get(pk=actor.space.pk)
    member = Actor.of(get_object_or_404(members_of(actor), pk=membership.pk))
    actor.require(_right_to_assign(member.role))
    other_owners = actor.space.memberships.filter(role=Role.OWNER).exclude(pk=membership.pk)
    if not stays_owner and not other_owners.exists():
        raise Refused(Message("A space needs an owner. Appoint another one first."))
    return member


def _hand_over(actor: Actor, member: Actor, hand_over: HandOver, leaving: bool) -> None:
    successor = None
    if hand_over.successor:
        successor = developer_named(actor, hand_over.successor, at="successor")
        if successor == member.user:
            raise Refused(Message("Choose another member as the successor."), at="successor")
    duties_ending.send(Membership, actor=member, successor=successor, leaving=leaving)
