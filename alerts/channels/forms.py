"""A channel's settings as the fields of a Django form, for the admin."""

from typing import Any, get_origin

from django import forms
from django.utils.html import escape
from django.utils.translation import gettext

from alerts.models import Channel
from alerts.transports.base import Transport
from headrace.spaces.language import say


def setting_fields(kind: type[Transport], channel: Channel | None) -> dict[str, forms.Field]:
    """They accept any text. The service checks it, as it does for the REST API."""
    fields: dict[str, forms.Field] = {}
    for name, asked in kind.asked().items():
        info = kind.model_fields[name]
        default = None if info.is_required() else info.get_default(call_default_factory=True)
        value = channel.settings.get(name, default) if channel else default
        label, hint = say(asked.label), say(asked.hint) if asked.hint else ""
        options: dict[str, Any] = {"label": label, "required": info.is_required()}
        if asked.secret:
            stored = channel is not None and name in channel.encrypted_secrets
            hint = gettext("Stored. Leave it empty to keep it.") if stored else hint
            options["required"] &= not stored
            widget = forms.PasswordInput({"autocomplete": "new-password", "class": "vTextField"})
            fields[name] = forms.CharField(widget=widget, strip=False, **options)
        elif asked.choices:
            choices = [(key, say(text)) for key, text in asked.choices.items()]
            fields[name] = forms.ChoiceField(choices=choices, initial=value, **options)
        elif get_origin(info.annotation) is list:
            fields[name] = _Lines(initial="\n".join(value or ()), **options)
            hint = f"{hint} {gettext('One on each line.')}"
        else:
            text = forms.TextInput({"class": "vTextField"})
            fields[name] = forms.CharField(widget=text, initial=value, **options)
        fields[name].help_text = escape(hint)
        if asked.secret and stored and not info.is_required():
            label = gettext("Remove %(secret)s") % {"secret": label}
            fields[f"remove_{name}"] = forms.BooleanField(label=label, required=False)
    return fields


def settings_in(kind: type[Transport], entered: dict[str, Any]) -> dict[str, Any]:
    """A secret that is left empty is left out, and so stays."""
    return {
        name: entered[name]
        for name, asked in kind.asked().items()
        if entered[name] or not asked.secret or entered.get(f"remove_{name}")
    }


class _Lines(forms.Field):
    widget = forms.Textarea({"rows": 3})

    def to_python(self, value: str | None) -> list[str]:
        return [line.strip() for line in (value or "").splitlines() if line.strip()]
