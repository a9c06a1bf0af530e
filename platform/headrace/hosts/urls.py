from django.urls import path

from headrace.hosts.pages import HostDetail, HostList

urlpatterns = [
    path("hosts/", HostList.as_view(), name="host-list"),
    path("hosts/<int:pk>/", HostDetail.as_view(), name="host-detail"),
]
