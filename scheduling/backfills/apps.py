from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class BackfillsConfig(AppConfig):
    name = "scheduling.backfills"
    verbose_name = _("Backfills")

    def ready(self) -> None:
        import_module("scheduling.backfills.registration")
