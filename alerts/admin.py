from django.contrib import admin

from alerts.models import Channel, Delivery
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
