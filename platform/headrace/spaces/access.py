"""Who may do what in a space."""

from dataclasses import dataclass
from enum import Enum

from django.contrib.auth.models import AnonymousUser
from django.http import Http404
from django.utils.translation import gettext_noop

from headrace.core.errors import Forbidden
from headrace.core.messages import Message
from headrace.spaces.models import Membership, Role, Space, User


class Action(Enum):
    """Each value is the least role that may take the action."""

    VIEW = Role.VIEWER
    OPERATE = Role.OPERATOR
    DEVELOP = Role.DEVELOPER
    ADMINISTER = Role.ADMINISTRATOR
    OWN = Role.OWNER


_RANK = {role: rank for rank, role in enumerate(reversed(Role))}
_RIGHTS = {
    Action.VIEW: gettext_noop("view its contents"),
    Action.OPERATE: gettext_noop("start and stop runs"),
    Action.DEVELOP: gettext_noop("change jobs, tables and sources"),
    Action.ADMINISTER: gettext_noop("manage its members and settings"),
    Action.OWN: gettext_noop("appoint or remove owners"),
}


@dataclass(frozen=True)
class Actor:
    """A member at work in a space. Every service function takes one."""

    user: User
    space: Space
    role: Role
    # False under a token that opens this space alone, which its administrator may hold.
    knows_other_spaces: bool = True

    @classmethod
    def of(cls, membership: Membership) -> "Actor":
        return cls(membership.user, membership.space, Role(membership.role))

    def can(self, action: Action) -> bool:
        return _RANK[self.role] >= _RANK[action.value]

    @property
    def may(self) -> dict[str, bool]:
        """For templates: `{% if actor.may.develop %}`."""
        return {action.name.lower(): self.can(action) for action in Action}

    def require(self, action: Action) -> None:
        if not self.can(action):
            raise Forbidden(
                Message(
                    "The role of %(user)s in space %(space)s does not allow them to %(right)s.",
                    user=self.user,
                    space=self.space,
                    right=Message(_RIGHTS[action]),
                )
            )


def find_actor(user_id: int, space_key: str) -> Actor | None:
    membership = (
        Membership.objects.select_related("user", "space")
        .filter(user=user_id, user__is_active=True, space__key=space_key)
        .order_by("pk")
        .first()
    )
    return Actor.of(membership) if membership else None


def actor_or_404(user: User | AnonymousUser, space_key: str) -> Actor:
    """To a non-member, a space looks as if it did not exist."""
    actor = find_actor(user.pk, space_key) if isinstance(user, User) else None
    if actor is None:
        raise Http404
    return actor
