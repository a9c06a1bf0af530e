from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class SpacesConfig(AppConfig):
    name = "headrace.spaces"
    verbose_name = _("People and spaces")
