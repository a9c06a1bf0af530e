from django.urls import path

from filesync.pages import FormPage, JobList, JobPage

urlpatterns = [
    path("file-sync/", JobList.as_view(), name="file-sync-list"),
    path("file-sync/new/", FormPage.as_view(), name="file-sync-new"),
    path("file-sync/<int:pk>/", JobPage.as_view(), name="file-sync-job"),
    path("file-sync/<int:pk>/edit/", FormPage.as_view(), name="file-sync-edit"),
]
