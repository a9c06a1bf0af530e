import pkgutil
from importlib import import_module

from django.apps import AppConfig
from django.utils.module_loading import module_has_submodule


class NodesConfig(AppConfig):
    name = "nodes"

    def ready(self) -> None:
        """Each package here registers its node type in its module `node`."""
        for found in pkgutil.iter_modules([self.path], prefix=f"{self.name}."):
            if module_has_submodule(import_module(found.name), "node"):
                import_module(f"{found.name}.node")
