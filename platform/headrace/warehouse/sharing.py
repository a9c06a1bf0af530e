"""Letting another space's SQL read a table."""

from collections.abc import Mapping
from typing import Annotated, Any

from django.db.models import CharField, QuerySet, Value
from django.db.models.functions import Concat
from pydantic import Field

from headrace.core.errors import Forbidden, Refused, inside
from headrace.core.messages import Message
from headrace.core.specs import ONE_OR_MORE, Spec, parse
from headrace.spaces import grants, registry
from headrace.spaces.access import Action, Actor
from headrace.spaces.models import Resource, Space
from headrace.warehouse.models import Share, Table
from headrace.warehouse.tables import find_table

# What the other space's jobs refer to. Its name is the one that their SQL uses.
RESOURCE_KIND = "shared_table"


class NewShares(Spec):
    tables: list[str] = Field(min_length=1, max_length=grants.MAX_NAMES)
    space: str = Field(description="The key of another space of which you are a member.")


class ShareEntry(Spec):
    name: str
    spaces: Annotated[list[str], ONE_OR_MORE] = Field(max_length=100)


def shares_of(actor: Actor) -> QuerySet[Share]:
    actor.require(Action.ADMINISTER)
    shares = Share.objects.filter(table__space=actor.space)
    return shares.select_related("table__space", "space", "shared_by")


def shared_with(actor: Actor) -> QuerySet[Table]:
    """`full_name` is what this space's SQL calls each."""
    name = Concat("space__key", Value("_"), "layer", Value("."), "name", output_field=CharField())
    tables = Table.objects.filter(shares__space=actor.space).select_related("space")
    return tables.annotate(full_name=name).order_by("full_name")


def share(actor: Actor, new: NewShares) -> None:
    with grants.changing(actor):
        with inside("space"):
            space = _other_space(actor, new.space)
        with inside("tables"):
            tables = [find_table(actor, name) for name in new.tables]
        Share.objects.bulk_create(
            [Share(table=table, space=space, shared_by=actor.user) for table in tables],
            ignore_conflicts=True,
        )


def withdraw(actor: Actor, one: Share) -> None:
    """Allowed even while the other space's jobs use the table: the data is this space's."""
    with grants.changing(actor):
        one.delete()


def spaces_depending_on(table: Table) -> list[Space]:
    resources = Resource.objects.filter(
        space__in=table.shares.values("space"),
        kind=RESOURCE_KIND,
        name=f"{table.schema}.{table.name}",
    )
    return [one.space for one in resources if registry.dependants_of(one)]


def _other_space(actor: Actor, key: str) -> Space:
    """Only one of the actor's own, since nobody else may learn that a space exists."""
    if not actor.knows_other_spaces:
        raise Forbidden(Message("A token that opens one space cannot share with another."))
    others = Space.objects.filter(memberships__user=actor.user).exclude(pk=actor.space.pk)
    if space := others.filter(key=key).first():
        return space
    raise Refused(Message("You are a member of no other space with the key %(key)s.", key=key))


def _apply(actor: Actor, data: Any, environment: Mapping[str, str]) -> str:
    entry = parse(ShareEntry, data)
    with grants.changing(actor):
        with inside("name"):
            table = find_table(actor, entry.name)
        table.shares.exclude(space__key__in=entry.spaces).delete()
        for key in set(entry.spaces) - set(table.shares.values_list("space__key", flat=True)):
            with inside("spaces"):
                table.shares.create(space=_other_space(actor, key), shared_by=actor.user)
    return entry.name


def _export(actor: Actor) -> list[dict[str, Any]]:
    spaces: dict[str, list[str]] = {}
    for one in shares_of(actor) if actor.can(Action.ADMINISTER) else ():
        spaces.setdefault(one.table.qualified_name, []).append(one.space.key)
    return [{"name": name, "spaces": keys} for name, keys in spaces.items()]


SECTION = registry.Section("shares", _apply, _export)
