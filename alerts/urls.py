from django.urls import path

from alerts.pages import ChannelList, DeliveryList

urlpatterns = [
    path("settings/channels/", ChannelList.as_view(), name="channel-list"),
    path("alerts/", DeliveryList.as_view(), name="delivery-list"),
]
