from django.urls import path

from headrace.files.folders.pages import FilePage, FolderDetail, FolderList
from headrace.files.pages import FileDetail, FileList

urlpatterns = [
    path("folders/", FolderList.as_view(), name="folder-list"),
    path("folders/<int:pk>/", FolderDetail.as_view(), name="folder-detail"),
    path("folders/files/<int:pk>/", FilePage.as_view(), name="file-detail"),
    path("resource-files/", FileList.as_view(), name="resource-file-list"),
    path("resource-files/<int:pk>/", FileDetail.as_view(), name="resource-file-detail"),
]
