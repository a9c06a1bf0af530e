"""Plugs sources into the YAML document, the search and key rotation."""

from headrace.sources.documents import apply_source, encrypted_passwords, export_sources
from headrace.sources.models import Source
from headrace.sources.services import KIND, search_sources
from headrace.spaces import permissions, registry, secrets

registry.sections.append(
    registry.Section("sources", apply_source, export_sources, encrypted_passwords)
)
permissions.register(KIND)
registry.searchers.append(search_sources)
secrets.register(Source, "encrypted_password")
secrets.register(Source, "encrypted_private_key")
