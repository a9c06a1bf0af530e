from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class DenyListConfig(AppConfig):
    name = "headrace.denylist"
    verbose_name = _("Deny list")
