from django.urls import path

from monitoring.home import Home
from monitoring.runs import RunList, RunPage

urlpatterns = [
    path("", Home.as_view(), name="space-home"),
    path("runs/", RunList.as_view(), name="run-list"),
    path("runs/<int:pk>/", RunPage.as_view(), name="run-detail"),
]
