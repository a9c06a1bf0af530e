"""Whether this process's keys are those that encrypted the stored secrets."""

import sys
from collections import Counter
from contextlib import suppress

from django.db import DatabaseError

from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from headrace.local.configuration import encryption_keys, from_environment, variable
from headrace.local.home import Home, id_of_key
from headrace.local.language import tell
from headrace.spaces import rotation, secrets

_NEWEST = 1000  # of each table, so that a long history does not slow a start


def check(*, to_run_jobs: bool) -> None:
    """Keys that read nothing would fail every run. The pages must open, to enter secrets anew."""
    used: Counter[str] = Counter()
    for model, field in secrets.fields:
        with suppress(DatabaseError):  # it is down, or has yet to be migrated
            rows = model._base_manager.order_by("-pk").values_list(field, flat=True)[:_NEWEST]
            used += rotation.keys_in(rows)
    if not (missing := missing_from(used)):
        return
    if to_run_jobs and missing == used:
        message = Message(
            "%(problem)s Restore the key. If it is lost, enter the secrets again on the pages, "
            "which headrace up --hold or headrace web serves without running anything.",
            problem=described(missing),
        )
        raise HeadraceError(message)
    tell(described(missing), sys.stderr)


def missing_from(used: Counter[str]) -> Counter[str]:
    held = set(map(id_of_key, encryption_keys()))
    return Counter({key: count for key, count in used.items() if key not in held})


def described(missing: Counter[str]) -> Message:
    given = from_environment("encryption_keys")
    return Message(
        "Stored secrets cannot be read: they were encrypted with key %(keys)s, which is not in "
        "%(place)s.",
        keys=", ".join(sorted(missing)),
        place=variable("encryption_keys") if given else Home.current().secrets.path,
    )
