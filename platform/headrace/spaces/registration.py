"""Plugs permissions into the YAML document."""

from headrace.spaces import grant_documents, registry

registry.sections.append(grant_documents.SECTION)
