"""How publishing plugs into the apps below it."""

from headrace.spaces import registry
from workflows.publishing import packages

registry.searchers.append(packages.search)
