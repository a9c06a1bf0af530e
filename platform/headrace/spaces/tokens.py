"""Issuing and checking API tokens."""

import hashlib
import secrets
from datetime import timedelta

from django.utils import timezone

from headrace.spaces.models import Space, Token, User

# Noting every use would turn each poll of a run into a write.
_LAST_USED_PRECISION = timedelta(minutes=1)


def issue(user: User, name: str, space: Space | None = None) -> tuple[Token, str]:
    """Return the token and its secret, which cannot be shown again."""
    secret = f"hr_{secrets.token_urlsafe(32)}"
    return Token.objects.create(user=user, name=name, space=space, digest=_digest(secret)), secret


def redeem(secret: str) -> Token | None:
    token = (
        Token.objects.select_related("user")
        .filter(digest=_digest(secret), user__is_active=True)
        .first()
    )
    now = timezone.now()
    if token and (token.last_used_at is None or now - token.last_used_at > _LAST_USED_PRECISION):
        Token.objects.filter(pk=token.pk).update(last_used_at=now)
    return token


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
