from django.contrib import admin

from alerts.models import Channel, Delivery, Rule
from headrace.spaces.admin import ReadOnlyAdmin


@admin.register(Channel)
class ChannelAdmin(ReadOnlyAdmin):
    list_display = ["name", "space", "kind", "destination", "language"]
    list_filter = ["kind", "space"]
    search_fields = ["name", "destination"]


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
