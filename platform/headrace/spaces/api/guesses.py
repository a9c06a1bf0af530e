"""Wrong passwords given to the API count towards the same lock as those given at sign-in."""

from collections.abc import Iterator
from contextlib import contextmanager

from axes.handlers.proxy import AxesProxyHandler
from axes.helpers import get_client_ip_address
from django.conf import settings
from rest_framework.exceptions import Throttled
from rest_framework.request import Request

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.spaces.language import say
from headrace.spaces.models import User


@contextmanager
def counted_as_a_guess(request: Request, user: User, at: str) -> Iterator[None]:
    """The block checks the user's password, and refuses a wrong one at the field `at`."""
    credentials = {"username": user.username}
    if not AxesProxyHandler.is_allowed(request, credentials):
        message = Message(
            "Too many wrong passwords. Wait %(minutes)s minutes, then try again.",
            minutes=int(settings.AXES_COOLOFF_TIME.total_seconds() // 60),
        )
        raise Throttled(detail=say(message))
    try:
        yield
    except Refused as refusal:
        if refusal.problems[0].path == at:
            AxesProxyHandler.user_login_failed(User, credentials, request)
        raise
    AxesProxyHandler.reset_attempts(
        ip_address=get_client_ip_address(request), username=user.username
    )
