"""The `permissions` section of the YAML document: an entry for each member who has some."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import ConfigDict, Field

from headrace.core.errors import Refused, inside
from headrace.core.specs import ONE_OR_MORE, Name, Spec, parse, unknown_key
from headrace.spaces import grants, permissions
from headrace.spaces.access import Action, Actor
from headrace.spaces.models import User
from headrace.spaces.registry import Need, Section

_MOST = 20_000


class Entry(Spec):
    """Every other key is a kind's section."""

    model_config = ConfigDict(extra="allow")

    name: Name


class Listed(Spec):
    """A kind with one right lists its names, and one with several gives a right for each."""

    names: Annotated[list[str], ONE_OR_MORE] = Field([], max_length=_MOST)
    rights: dict[str, str] = Field({}, max_length=_MOST)


def _apply(actor: Actor, data: Any, environment: Mapping[str, str]) -> str:
    """A kind that the entry names is described whole, and one that it leaves out stays."""
    entry = parse(Entry, data)
    kinds = {kind.section: kind for kind in permissions.kinds.values()}
    with grants.changing(actor):
        with inside("name"):
            user = grants.member_named(actor, entry.name)
        for section, given in (entry.model_extra or {}).items():
            if section not in kinds:
                raise Refused(unknown_key(section, ["name", *kinds]), at=section)
            with inside(section):
                needs = set(_needs(actor, user, kinds[section], given))
            held = grants.grants_of(actor).filter(user=user, resource__kind=kinds[section].key)
            held.exclude(resource__name__in=[need.name for need in needs]).delete()
            kept = {(one.resource.name, one.right) for one in held}
            grants.store(actor, [need for need in needs if (need.name, need.right) not in kept])
    return entry.name


def _needs(actor: Actor, user: User, kind: permissions.Kind, given: object) -> Iterator[Need]:
    try:
        listed = parse(Listed, {"rights" if isinstance(given, dict) else "names": given or []})
    except Refused as refusal:
        raise Refused(refusal.message) from None
    rights: dict[str, str | None] = {**dict.fromkeys(listed.names), **listed.rights}
    grants.require_known(actor.space, kind, list(rights))
    for name, right in rights.items():
        with inside(name):
            yield Need(user.pk, kind.key, name, grants.checked_right(kind, right))


def _export(actor: Actor) -> list[dict[str, Any]]:
    if not actor.can(Action.ADMINISTER):
        return []
    entries: dict[str, dict[str, Any]] = {}
    for grant in grants.grants_of(actor):
        kind, name = permissions.kinds[grant.resource.kind], grant.resource.name
        entry = entries.setdefault(grant.user.username, {"name": grant.user.username})
        if len(kind.rights) > 1:
            entry.setdefault(kind.section, {})[name] = grant.right
        else:
            entry.setdefault(kind.section, []).append(name)
    return list(entries.values())


SECTION = Section("permissions", _apply, _export, last=True)
