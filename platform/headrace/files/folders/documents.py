"""The `folders` section of a space's YAML document. An entry is a path, or has it as `name`."""

from collections.abc import Mapping
from typing import Any

from django.db.models import Q

from headrace.core.specs import Spec, parse
from headrace.files.folders import tree
from headrace.files.folders.names import FolderPath
from headrace.spaces.access import Actor
from headrace.spaces.registry import Section


class FolderEntry(Spec):
    name: FolderPath


def _apply(actor: Actor, data: Any, environment: Mapping[str, str]) -> str:
    entry = parse(FolderEntry, data if isinstance(data, dict) else {"name": data})
    return tree.create_folder(actor, entry.name, exist_ok=True).path


def _export(actor: Actor) -> list[dict[str, Any]]:
    """Of those that jobs made, only the ones that a job or a grant has named."""
    named = actor.space.resources.filter(kind=tree.RESOURCE_KIND).values("name")
    folders = tree.folders_of(actor).filter(Q(declared=True) | Q(path__in=named))
    return [{"name": path} for path in sorted(folders.values_list("path", flat=True))]


SECTION = Section("folders", _apply, _export)
