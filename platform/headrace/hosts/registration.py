"""Plugs hosts into the YAML document, permissions, the search and key rotation."""

from headrace.hosts.documents import SECTION
from headrace.hosts.models import Host
from headrace.hosts.services import KIND, search_hosts
from headrace.spaces import permissions, registry, secrets

registry.sections.append(SECTION)
permissions.register(KIND)
registry.searchers.append(search_hosts)
secrets.register(Host, "encrypted_secrets")
