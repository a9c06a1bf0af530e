from django.urls import path

from headrace.sources.pages import SourceDetail, SourceList

urlpatterns = [
    path("sources/", SourceList.as_view(), name="source-list"),
    path("sources/<int:pk>/", SourceDetail.as_view(), name="source-detail"),
]
