"""Plugs resource files and folders into the YAML document, permissions and the search."""

from headrace.files.documents import SECTION
from headrace.files.folders import documents, tree
from headrace.files.folders.contents import search_contents
from headrace.files.services import search_files
from headrace.spaces import permissions, registry

registry.sections.extend([SECTION, documents.SECTION])
registry.searchers.extend([search_files, tree.search_folders, search_contents])
permissions.register(tree.KIND)
