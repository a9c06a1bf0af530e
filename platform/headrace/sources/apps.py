from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class SourcesConfig(AppConfig):
    name = "headrace.sources"
    verbose_name = _("Sources")

    def ready(self) -> None:
        import_module("headrace.sources.registration")
