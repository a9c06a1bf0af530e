from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class DependenciesConfig(AppConfig):
    name = "workflows.dependencies"
    verbose_name = _("Dependencies")

    def ready(self) -> None:
        import_module("workflows.dependencies.registration")
