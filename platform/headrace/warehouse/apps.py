from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class WarehouseConfig(AppConfig):
    name = "headrace.warehouse"
    verbose_name = _("Warehouse")

    def ready(self) -> None:
        import_module("headrace.warehouse.registration")
