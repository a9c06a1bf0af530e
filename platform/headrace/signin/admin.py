"""Django admin for providers, and for the identities that are linked."""

from importlib import import_module
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from headrace.core.specs import parse
from headrace.signin import providers
from headrace.signin.models import Identity, Provider

# allauth's own models stay empty, and one of them would keep a secret in clear.
for _app in "account", "socialaccount":
    import_module(f"allauth.{_app}.admin")
    admin.site.unregister([one for one in admin.site._registry if one._meta.app_label == _app])


class ProviderForm(forms.ModelForm):  # type: ignore[type-arg]
    secret = forms.CharField(
        label=_("Client secret"),
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password", "class": "vTextField"}),
        help_text=_("It is stored encrypted and never shown. Empty keeps the stored one."),
    )
    same_people = forms.BooleanField(
        label=_("The new issuer gives everyone the same ID as the old one"),
        required=False,
        help_text=_("Needed only when the issuer changes."),
    )

    class Meta:
        help_texts = {
            "key": _("A short word such as “company”. It is part of the redirect address."),
            "name": _("The sign-in page shows it on a button."),
            "issuer": _("Such as https://id.example.com/realms/company. It is checked on saving."),
            "posts_secret": _("Only if the provider refuses the usual client_secret_basic."),
            "makes_accounts": _("A new account is in no space until an administrator adds it."),
        }


@admin.register(Provider)
class ProviderAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    form = ProviderForm
    list_display = ["name", "key", "issuer", "enabled"]
    search_fields = ["name", "key", "issuer"]

    def get_fieldsets(self, request: HttpRequest, obj: Provider | None = None) -> Any:
        path = obj.callback_path if obj else Provider(key="KEY").callback_path
        advice = format_html(
            "{} <code>{}</code>",
            _("At the provider, register a confidential client with this redirect address:"),
            request.build_absolute_uri(path),
        )
        fields = ["key", "name", "issuer", "client_id", "secret", "posts_secret"]
        fields += ["enabled", "makes_accounts"]
        if obj:
            fields.insert(fields.index("client_id"), "same_people")
        return [(None, {"fields": fields, "description": advice})]

    def get_readonly_fields(self, request: HttpRequest, obj: Provider | None = None) -> list[str]:
        return ["key"] if obj else []

    def save_model(self, request: HttpRequest, obj: Provider, form: Any, change: bool) -> None:
        stored = Provider.objects.get(pk=obj.pk) if change else Provider()
        spec = parse(providers.ProviderSpec, {"key": obj.key} | form.cleaned_data)
        obj.pk = providers.save(stored, spec).pk


@admin.register(Identity)
class IdentityAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Adding is for someone who has no password with which to link an identity themselves."""

    list_display = ["user", "provider", "label", "subject", "last_used_at"]
    list_filter = ["provider"]
    list_select_related = ["user", "provider"]
    search_fields = ["user__username", "label", "subject"]
    autocomplete_fields = ["user"]
