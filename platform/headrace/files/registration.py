"""Plugs resource files into the YAML document and the search."""

from headrace.files.documents import SECTION
from headrace.files.services import search_files
from headrace.spaces import registry

registry.sections.append(SECTION)
registry.searchers.append(search_files)
