"""Brings the databases up to date, and gives a new installation its administrator and space.

`headrace up` runs this as a process of its own, so that it need not keep Django in memory.
"""

import gc
import os
import secrets
import sys

import django
from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, transaction

from headrace.local.home import Home

django.setup()

from headrace.spaces import tokens  # noqa: E402
from headrace.spaces.models import Space, User  # noqa: E402
from headrace.spaces.services import SpaceSpec, create_space  # noqa: E402

ADMINISTRATOR = "admin"
SPACE = "default"


@transaction.atomic
def found_installation(home: Home) -> None:
    administrator = User.objects.filter(username=ADMINISTRATOR).first()
    if administrator is None:
        password = os.environ.get("HEADRACE_ADMIN_PASSWORD")
        if not password:
            password = secrets.token_urlsafe(12)
            home.secrets.update(unseen_password=password)  # until a start gets as far as showing it
        administrator = User.objects.create_superuser(ADMINISTRATOR, password=password)
    create_space(administrator, SpaceSpec(key=SPACE, name=SPACE, time_zone=settings.TIME_ZONE))


def renew_token(home: Home) -> None:
    """Give the client commands on this machine a token, unless theirs still works."""
    administrator = User.objects.filter(username=ADMINISTRATOR, is_active=True).first()
    if administrator and not tokens.redeem(home.secrets.read().get("token", "")):
        home.secrets.update(token=tokens.issue(administrator, "headrace up")[1])


def main() -> None:
    home = Home.current()
    call_command("migrate", verbosity=0, skip_checks=True)
    if not Space.objects.filter(key=SPACE).exists():
        found_installation(home)
    renew_token(home)


if __name__ == "__main__":
    gc.disable()  # this process is brief, and migrations make many objects to look through
    try:
        main()
    except DatabaseError as error:
        sys.exit(str(error))
