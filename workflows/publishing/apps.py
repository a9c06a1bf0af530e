from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class PublishingConfig(AppConfig):
    name = "workflows.publishing"
    verbose_name = _("Publishing")

    def ready(self) -> None:
        import_module("workflows.publishing.registration")
