"""What can be done with the sources of a space."""

import copy
import difflib

from django.db import transaction
from django.db.models import Q, QuerySet

from headrace.core.errors import Conflict, Forbidden, Refused
from headrace.core.messages import Message
from headrace.sources.connections import set_connection
from headrace.sources.models import Source
from headrace.sources.specs import ConnectionSpec, SourceChanges, SourceSpec
from headrace.spaces import registry
from headrace.spaces.access import Action, Actor
from headrace.spaces.models import Resource
from headrace.spaces.uniqueness import unique
from headrace.transfer.connectors import Connector

RESOURCE_KIND = "source"


def visible_sources(actor: Actor) -> QuerySet[Source]:
    actor.require(Action.VIEW)
    return Source.objects.filter(space=actor.space).select_related("space")


def search_sources(actor: Actor, words: str, limit: int) -> list[registry.Link]:
    found = visible_sources(actor).filter(
        Q(name__icontains=words) | Q(description__icontains=words)
    )
    return [
        registry.Link(RESOURCE_KIND, source.name, source.get_absolute_url(), source.kind_label)
        for source in found[:limit]
    ]


def find_source(actor: Actor, name: str) -> Source:
    sources = visible_sources(actor)
    if source := sources.filter(name=name).first():
        return source
    if close := difflib.get_close_matches(name, sources.values_list("name", flat=True), n=1):
        raise Refused(
            Message(
                "There is no source %(name)s. Did you mean %(close)s?", name=name, close=close[0]
            )
        )
    raise Refused(Message("There is no source %(name)s.", name=name))


def create_source(actor: Actor, spec: SourceSpec) -> Source:
    actor.require(Action.DEVELOP)
    return _save(Source(space=actor.space), spec)


@transaction.atomic
def update_source(actor: Actor, source: Source, changes: SourceChanges) -> Source:
    actor.require(Action.DEVELOP)
    source = _locked(source)
    if changes.name not in (None, source.name) and (jobs := _names_of_users(source)):
        raise Conflict(
            Message("This source cannot be renamed while jobs use it: %(jobs)s.", jobs=jobs),
            at="name",
        )
    return _save(source, changes)


@transaction.atomic
def delete_source(actor: Actor, source: Source) -> None:
    actor.require(Action.DEVELOP)
    source = _locked(source)
    if jobs := _names_of_users(source):
        raise Conflict(
            Message("This source cannot be deleted while jobs use it: %(jobs)s.", jobs=jobs)
        )
    source.delete()


def users_of(source: Source) -> list[registry.Link]:
    resource = Resource.objects.filter(
        space=source.space_id, kind=RESOURCE_KIND, name=source.name
    ).first()
    return registry.users_of(resource) if resource else []


def may_browse(actor: Actor) -> bool:
    return actor.can(Action.OPERATE)


def browse(actor: Actor, source: Source) -> Connector:
    """The way to look into a source on a user's behalf."""
    if not may_browse(actor):
        raise Forbidden(Message("Viewers cannot look inside a source."))
    return source.connector()


def try_connection(actor: Actor, spec: ConnectionSpec, source: Source | None = None) -> str:
    """Log in as `source` would with `spec` applied, saving nothing. Gives the server's version."""
    if source and not spec.model_fields_set:
        return browse(actor, source).test()
    actor.require(Action.DEVELOP)
    unsaved = copy.copy(source) if source else Source(space=actor.space)
    set_connection(unsaved, spec)
    return unsaved.connector().test()


def _locked(source: Source) -> Source:
    # Read afresh: an edit made meanwhile must not leave its password with this one's address.
    if current := Source.objects.select_for_update().filter(pk=source.pk).first():
        return current
    raise Conflict(Message("There is no source %(name)s.", name=source.name))


def _names_of_users(source: Source) -> str:
    return ", ".join(dict.fromkeys(link.name for link in users_of(source)))


def _save(source: Source, changes: SourceChanges) -> Source:
    set_connection(source, changes)
    if changes.name is not None:
        source.name = changes.name
    if changes.description is not None:
        source.description = changes.description
    with unique(Message("There is already a source named %(name)s.", name=source.name)):
        source.save()
    return source
