from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class SignInConfig(AppConfig):
    name = "headrace.signin"
    verbose_name = _("Single sign-on")

    def ready(self) -> None:
        import_module("headrace.signin.registration")
