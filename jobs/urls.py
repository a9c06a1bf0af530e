from django.urls import path

from jobs.pages import DevelopPage

urlpatterns = [
    path("develop/", DevelopPage.as_view(), name="develop"),
    path("develop/<int:pk>/", DevelopPage.as_view(), name="job"),
]
