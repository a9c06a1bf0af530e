from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from headrace.core.messages import Message
from headrace.core.specs import parse
from headrace.hosts import services
from headrace.hosts.models import Host
from headrace.hosts.specs import HostSpec
from headrace.spaces.admin import as_owner_of


class HostForm(forms.ModelForm):  # type: ignore[type-arg]
    host_key = forms.CharField(
        label=_("Host key"),
        required=False,
        widget=forms.Textarea({"rows": 3, "cols": 80}),
        help_text=_("Leave it empty to pin the key that the server presents now."),
    )
    password = forms.CharField(
        label=_("Password"),
        required=False,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    # A password field, so that a refused form does not show it again.
    private_key = forms.CharField(
        label=_("Private key"), required=False, widget=forms.PasswordInput
    )
    passphrase = forms.CharField(
        label=_("Passphrase"), required=False, strip=False, widget=forms.PasswordInput
    )


@admin.register(Host)
class HostAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    form = HostForm
    fields = [
        *["space", "name", "description", "host", "port", "user", "host_key"],
        *["password", "private_key", "passphrase"],
    ]
    list_display = ["name", "space", "host", "port", "user"]
    list_filter = ["space"]
    search_fields = ["name", "host"]
    autocomplete_fields = ["space"]
    actions = None  # each host may have its own reason to stay

    def get_readonly_fields(self, request: HttpRequest, obj: Host | None = None) -> list[str]:
        return ["space"] if obj else []

    def save_model(self, request: HttpRequest, obj: Host, form: Any, change: bool) -> None:
        actor = as_owner_of(obj.space, request)
        spec = parse(HostSpec, {name: form.cleaned_data[name] for name in HostSpec.model_fields})
        if change:
            services.update_host(actor, obj, spec)
        else:
            obj.pk = services.create_host(actor, spec).pk

    def obstacle_to_deleting(self, host: Host) -> Message | None:
        return services.obstacle_to_deleting(host)

    def delete_model(self, request: HttpRequest, obj: Host) -> None:
        services.delete_host(as_owner_of(obj.space, request), obj)
