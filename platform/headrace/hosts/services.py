"""What can be done with the hosts of a space."""

import copy

from django.db import transaction
from django.db.models import Q

from headrace.core.cancellation import Cancellation
from headrace.core.errors import Conflict
from headrace.core.messages import Message
from headrace.hosts import ssh
from headrace.hosts.logins import set_login
from headrace.hosts.models import Host
from headrace.hosts.specs import HostChanges, HostLogin, HostSpec
from headrace.spaces import permissions, registry
from headrace.spaces.access import Action, Actor
from headrace.spaces.catalogues import Catalogue
from headrace.spaces.models import Right
from headrace.spaces.uniqueness import unique

RESOURCE_KIND = "host"
KIND = permissions.Kind(
    key=RESOURCE_KIND,
    section="hosts",
    noun=Message("host"),
    label=Message("Hosts"),
    switch="resource_permissions",
    rights=[Right.USE],
    objects=lambda space: space.hosts.all(),
)
_CATALOGUE = Catalogue(
    Host,
    KIND,
    lambda name: Message("There is no host %(name)s.", name=name),
    lambda name, close: Message(
        "There is no host %(name)s. Did you mean %(close)s?", name=name, close=close
    ),
)
visible_hosts = _CATALOGUE.visible
host_where = _CATALOGUE.where
host_or_404 = _CATALOGUE.or_404
find_host = _CATALOGUE.find
_locked = _CATALOGUE.locked


def search_hosts(actor: Actor, words: str, limit: int) -> list[registry.Link]:
    found = visible_hosts(actor).filter(Q(name__icontains=words) | Q(description__icontains=words))
    return [
        registry.Link(RESOURCE_KIND, host.name, host.get_absolute_url(), host.endpoint)
        for host in found[:limit]
    ]


@transaction.atomic
def create_host(actor: Actor, spec: HostSpec) -> Host:
    actor.require(Action.DEVELOP)
    host = _save(Host(space=actor.space), spec)
    permissions.give_to_creator(actor, RESOURCE_KIND, host.name)
    return host


@transaction.atomic
def update_host(actor: Actor, host: Host, changes: HostChanges) -> Host:
    actor.require(Action.DEVELOP)
    host = _locked(host)
    if changes.name not in (None, host.name) and (jobs := _names_of_users(host)):
        message = Message("This host cannot be renamed while jobs use it: %(jobs)s.", jobs=jobs)
        raise Conflict(message, at="name")
    name_before = host.name
    _save(host, changes)
    permissions.rename(actor.space, RESOURCE_KIND, name_before, host.name)
    return host


@transaction.atomic
def delete_host(actor: Actor, host: Host) -> None:
    actor.require(Action.DEVELOP)
    host = _locked(host)
    if obstacle := obstacle_to_deleting(host):
        raise Conflict(obstacle)
    permissions.forget(actor.space, RESOURCE_KIND, host.name)
    host.delete()


def obstacle_to_deleting(host: Host) -> Message | None:
    if jobs := _names_of_users(host):
        return Message("This host cannot be deleted while jobs use it: %(jobs)s.", jobs=jobs)
    return None


def users_of(host: Host) -> list[registry.Link]:
    return registry.users_of_named(host.space, RESOURCE_KIND, host.name)


def try_login(actor: Actor, spec: HostLogin, host: Host | None = None) -> dict[str, str]:
    """Log in as `host` would with `spec` applied, saving nothing and running nothing."""
    actor.require(Action.OPERATE if host and not spec.model_fields_set else Action.DEVELOP)
    tried = copy.copy(host) if host else Host(space=actor.space)
    set_login(tried, spec)
    with ssh.logged_in(tried, Cancellation()) as transport:
        version = transport.remote_version.split("-", 2)[-1]
    return {"version": version, "host_key": tried.host_key, "fingerprint": tried.fingerprint}


def _names_of_users(host: Host) -> str:
    return ", ".join(dict.fromkeys(link.name for link in users_of(host)))


def _save(host: Host, changes: HostChanges) -> Host:
    set_login(host, changes)
    host.name = changes.name or host.name
    if changes.description is not None:
        host.description = changes.description
    with unique(Message("There is already a host named %(name)s.", name=host.name)):
        host.save()
    return host
