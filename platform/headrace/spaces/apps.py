from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class SpacesConfig(AppConfig):
    name = "headrace.spaces"
    verbose_name = _("People and spaces")

    def ready(self) -> None:
        import_module("headrace.spaces.registration")
