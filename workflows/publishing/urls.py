from django.urls import path

from workflows.publishing.pages import PackageDetail, PackageList, ReleaseDetail, ReleaseList

urlpatterns = [
    path("packages/", PackageList.as_view(), name="package-list"),
    path("packages/<int:pk>/", PackageDetail.as_view(), name="package-detail"),
    path("releases/", ReleaseList.as_view(), name="release-list"),
    path("releases/<int:pk>/", ReleaseDetail.as_view(), name="release-detail"),
]
