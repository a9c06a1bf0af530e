from django.urls import path

from scheduling.home import Home

urlpatterns = [
    path("", Home.as_view(), name="space-home"),
]
