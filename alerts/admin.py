from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _

from alerts.channels import services
from alerts.channels.forms import setting_fields, settings_in
from alerts.channels.specs import ChannelChanges, ChannelSpec
from alerts.models import Channel, Delivery, Rule
from alerts.transports import TRANSPORTS
from headrace.core.messages import Message
from headrace.core.specs import parse
from headrace.spaces.admin import ReadOnlyAdmin, as_owner_of
from headrace.spaces.language import say


def _kind(request: HttpRequest, channel: Channel | None) -> str:
    return channel.kind if channel else request.GET.get("kind", "")


@admin.register(Channel)
class ChannelAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    list_display = ["name", "space", "kind_label", "destination", "language"]
    list_filter = ["space"]
    search_fields = ["name", "destination"]
    autocomplete_fields = ["space"]
    actions = None  # each channel may have its own reason to stay

    @admin.display(description=_("kind"), ordering="kind")
    def kind_label(self, channel: Channel) -> str:
        return channel.kind_label

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        """The kind decides which fields there are, so it is asked first."""
        if _kind(request, None) in TRANSPORTS:
            return super().add_view(request, *args, **kwargs)
        context = self.admin_site.each_context(request) | {
            "opts": self.opts,
            "title": _("Choose the kind of channel"),
            "kinds": [(key, say(one.label), say(one.summary)) for key, one in TRANSPORTS.items()],
        }
        return TemplateResponse(request, "admin/alerts/channel/choose_kind.html", context)

    def get_readonly_fields(self, request: HttpRequest, obj: Channel | None = None) -> list[str]:
        return ["space"] if obj else []

    def get_fieldsets(self, request: HttpRequest, obj: Channel | None = None) -> Any:
        kind = TRANSPORTS[_kind(request, obj)]
        return [
            (None, {"fields": ["space", "name", "language"]}),
            (say(kind.label), {"fields": list(setting_fields(kind, obj))}),
        ]

    def get_form(
        self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any
    ) -> Any:
        fields = setting_fields(TRANSPORTS[_kind(request, obj)], obj)
        kwargs["form"] = type("ChannelForm", (forms.ModelForm,), fields)
        return super().get_form(request, obj, change, **kwargs)

    def save_model(self, request: HttpRequest, obj: Channel, form: Any, change: bool) -> None:
        actor, kind = as_owner_of(obj.space, request), _kind(request, obj if change else None)
        settings = settings_in(TRANSPORTS[kind], form.cleaned_data)
        given = {"name": obj.name, "language": obj.language, "settings": settings}
        if change:
            services.update_channel(actor, obj, parse(ChannelChanges, given))
        else:
            obj.pk = services.create_channel(actor, parse(ChannelSpec, given | {"kind": kind})).pk

    def obstacle_to_deleting(self, channel: Channel) -> Message | None:
        jobs = sorted(set(channel.rules.values_list("job__name", flat=True)))
        return services.in_use_by(jobs) if jobs else None

    def delete_model(self, request: HttpRequest, obj: Channel) -> None:
        services.delete_channel(as_owner_of(obj.space, request), obj)


@admin.register(Delivery)
class DeliveryAdmin(ReadOnlyAdmin):
    list_display = ["subject", "space", "channel_name", "state", "attempts", "created_at"]
    list_filter = ["state", "space"]
    search_fields = ["subject", "channel_name"]


@admin.register(Rule)
class RuleAdmin(ReadOnlyAdmin):
    list_display = ["job", "job__space", "trigger", "channel", "enabled"]
    list_filter = ["trigger", "enabled", "job__space"]
    list_select_related = ["job__space", "channel"]
    search_fields = ["job__name", "channel__name"]
