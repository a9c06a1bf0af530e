"""Whom a rule tells: members of the space, and addresses typed in."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from alerts.channels import check_recipients
from alerts.models import Channel, Rule
from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.spaces.access import Actor
from headrace.spaces.members import members_of
from headrace.spaces.models import User


def addresses_of(channel: Channel, members: Iterable[User], typed: Sequence[str]) -> list[str]:
    known = (channel.address_of(user) for user in members if user.is_active)
    return list(dict.fromkeys([*filter(None, known), *typed]))


def out_of_reach(channel: Channel, user: User) -> Message | None:
    if not channel.recipients.by_email:
        return Message("Channel %(channel)s cannot address members.", channel=channel.name)
    if not user.is_active:
        return Message("The account of %(user)s is disabled.", user=user)
    if channel.address_of(user) is None:
        return Message(
            "%(user)s has no e-mail address. They can set one on their Account page.", user=user
        )
    return None


def checked_members(actor: Actor, channel: Channel, usernames: Sequence[str]) -> list[User]:
    found = members_of(actor).filter(user__username__in=usernames)
    users = {membership.user.username: membership.user for membership in found}
    for index, name in enumerate(usernames):
        stranger = Message("%(user)s is not a member of this space.", user=name)
        if objection := out_of_reach(channel, users[name]) if name in users else stranger:
            raise Refused(objection, at=("members", index))
    return list(users.values())


def checked_addresses(channel: Channel, typed: Sequence[str], has_members: bool) -> list[str]:
    try:
        return check_recipients(channel, typed, others=has_members)
    except Refused as refusal:
        raise Refused.for_all(
            [replace(one, place=("addresses", *one.place[1:])) for one in refusal.problems]
        ) from None


def hand_over(actor: Actor, successor: User | None, leaving: bool, **_: Any) -> None:
    """Any role may get alerts, so only a member who leaves passes them on."""
    if not leaving:
        return
    rules = Rule.objects.filter(job__space=actor.space, members=actor.user)
    ids = list(rules.values_list("pk", flat=True))
    if not ids:
        return
    if successor is None:
        message = Message(
            "Choose who gets the alerts of %(user)s (rules: %(count)s).",
            user=actor.user,
            count=len(ids),
        )
        raise Refused(message, at="successor")
    for channel in Channel.objects.filter(rules__in=ids).distinct():
        if objection := out_of_reach(channel, successor):
            raise Refused(objection, at="successor")
    named = Rule.members.through
    named.objects.filter(rule__in=ids, user=actor.user).delete()
    named.objects.bulk_create(
        (named(rule_id=pk, user=successor) for pk in ids), ignore_conflicts=True
    )
