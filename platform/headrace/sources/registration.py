"""Plugs sources into the YAML document and the search."""

from headrace.sources.documents import apply_source, encrypted_passwords, export_sources
from headrace.sources.services import KIND, search_sources
from headrace.spaces import permissions, registry

registry.sections.append(
    registry.Section("sources", apply_source, export_sources, encrypted_passwords)
)
permissions.register(KIND)
registry.searchers.append(search_sources)
