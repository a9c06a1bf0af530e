from django.urls import path

from headrace.files.pages import FileDetail, FileList

urlpatterns = [
    path("resource-files/", FileList.as_view(), name="resource-file-list"),
    path("resource-files/<int:pk>/", FileDetail.as_view(), name="resource-file-detail"),
]
