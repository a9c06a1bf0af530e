"""Plugs the warehouse into migrations, memberships, the YAML document and the search."""

from typing import Any

from django.apps import apps
from django.db import DEFAULT_DB_ALIAS, connection
from django.db.models.signals import post_migrate
from django.dispatch import receiver

from headrace.spaces import registry, signals
from headrace.spaces.access import Actor
from headrace.spaces.models import Space
from headrace.warehouse import documents, roles, tables
from headrace.warehouse.install import install
from headrace.warehouse.models import Table

registry.sections.append(registry.Section("tables", documents.apply, documents.export))
registry.searchers.append(tables.search)


@receiver(post_migrate, sender=apps.get_app_config("warehouse"))
def _migrated(using: str, **_: Any) -> None:
    # `migrate` may have been asked for another app alone.
    if using == DEFAULT_DB_ALIAS and Table._meta.db_table in connection.introspection.table_names():
        install()


@receiver(signals.space_created)
def _space_created(space: Space, **_: Any) -> None:
    roles.prepare_space(space)


@receiver(signals.role_granted)
def _role_granted(actor: Actor, **_: Any) -> None:
    roles.admit(actor)


@receiver(signals.member_removed)
def _member_removed(actor: Actor, **_: Any) -> None:
    roles.expel(actor)
