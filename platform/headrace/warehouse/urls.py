from django.urls import path

from headrace.warehouse.pages import TableDetail, TableList

urlpatterns = [
    path("tables/", TableList.as_view(), name="table-list"),
    path("tables/<int:pk>/", TableDetail.as_view(), name="table-detail"),
]
