from django.urls import path

from jobs.pages import DevelopPage, JobLink

urlpatterns = [
    path("develop/", DevelopPage.as_view(), name="develop"),
    path("develop/<int:pk>/", DevelopPage.as_view(), name="job"),
    path("jobs/<int:pk>/", JobLink.as_view(), name="job-link"),
]
