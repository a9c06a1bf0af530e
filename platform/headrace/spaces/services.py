"""Making and changing spaces."""

import re
from functools import cache
from typing import Annotated
from zoneinfo import available_timezones

from django.db import transaction
from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.core.specs import Invalid, Name, Spec
from headrace.spaces import members
from headrace.spaces.access import Action, Actor
from headrace.spaces.models import KEEP_LOGS_DAYS, KEEP_RUNS_DAYS, Role, Space, User
from headrace.spaces.signals import business_permissions_switched, space_created, zone_changed
from headrace.spaces.uniqueness import unique


@cache
def time_zones() -> list[str]:
    return sorted(available_timezones() - {"Factory", "localtime"})


def _known_zone(name: str) -> str:
    if name not in time_zones():
        raise Invalid(
            Message("%(name)s is not a time zone. Use a name such as Asia/Shanghai.", name=name)
        )
    return name


def _schema_prefix(key: str) -> str:
    # PostgreSQL keeps schemas that begin with pg_ for itself.
    if not re.fullmatch(r"(?!pg(_|$))[a-z][a-z0-9_]{0,23}", key):
        raise Invalid(
            Message(
                "A key is up to 24 lower-case letters, digits or underscores. "
                "It begins with a letter, and not with pg_."
            )
        )
    return key


def _requirement(text: str) -> str:
    # Nothing else that pip takes: an address or an option would choose where code comes from.
    version = r"(===?|[~!<>]=|[<>]) *[\w.*+!-]+"
    pattern = rf"[^\W_][\w.-]*(\[[\w., -]+\])? *({version}( *, *{version})*)?"
    if not re.fullmatch(pattern, text, re.ASCII):
        raise Invalid(
            Message("%(text)s is not a package such as pandas or requests>=2.32.", text=text)
        )
    return text


def _lines(given: object) -> object:
    return list(filter(str.strip, given.splitlines())) if isinstance(given, str) else given


Package = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=200), AfterValidator(_requirement)
]
TimeZone = Annotated[str, AfterValidator(_known_zone)]
Days = Annotated[int, Field(ge=1, le=36_500)]


class Settings(Spec):
    """What a YAML document can set too. In a change, one that is left out stays as it is."""

    keep_runs_days: Days | None = Field(KEEP_RUNS_DAYS, description="Null is for ever.")
    keep_logs_days: Days | None = Field(KEEP_LOGS_DAYS, description="Null is as long as the run.")
    business_permissions: bool = Field(False, description="Members need grants on tables.")
    resource_permissions: bool = Field(False, description="And on sources, queues and jobs.")
    python_packages: Annotated[list[Package], BeforeValidator(_lines)] = Field(
        [], max_length=200, description="What Python nodes can import."
    )

    @staticmethod
    def of(space: Space) -> "Settings":
        return Settings(**{name: getattr(space, name) for name in Settings.model_fields})


class SpaceSpec(Settings):
    key: Annotated[str, AfterValidator(_schema_prefix)]
    name: Name
    time_zone: TimeZone


class SpaceChange(Settings):
    name: Name | None = None
    time_zone: TimeZone | None = None


@transaction.atomic
def create_space(owner: User, spec: SpaceSpec) -> Space:
    if Space.objects.filter(key=spec.key).exists():
        raise Refused(Message("Another space has the key %(key)s.", key=spec.key), at="key")
    with unique(_name_taken(spec.name)):
        space = Space.objects.create(**spec.model_dump())
    space_created.send(Space, space=space)
    members.grant(space, owner, Role.OWNER)
    return space


@transaction.atomic
def change_space(actor: Actor, change: SpaceChange) -> Space:
    actor.require(Action.ADMINISTER)
    space = actor.space
    space.refresh_from_db(from_queryset=Space.objects.select_for_update(no_key=True))
    zone_before, confined_before = space.time_zone, space.business_permissions
    space.name = change.name or space.name
    space.time_zone = change.time_zone or space.time_zone
    settings = change.model_fields_set & Settings.model_fields.keys()
    for name in settings:
        setattr(space, name, getattr(change, name))
    with unique(_name_taken(space.name)):
        space.save(update_fields=["name", "time_zone", *settings])
    if space.time_zone != zone_before:
        zone_changed.send(Space, space=space)
    if space.business_permissions != confined_before:
        business_permissions_switched.send(Space, space=space)
    return space


def _name_taken(name: str) -> Message:
    return Message("Another space is named %(name)s.", name=name)
