from django.urls import path

from headrace.warehouse.pages import SharedTableList, ShareList, TableDetail, TableList
from headrace.warehouse.sql.rules.pages import SqlRules

urlpatterns = [
    path("tables/", TableList.as_view(), name="table-list"),
    path("tables/<int:pk>/", TableDetail.as_view(), name="table-detail"),
    path("shared-tables/", SharedTableList.as_view(), name="shared-table-list"),
    path("shared-tables/ours/", ShareList.as_view(), name="share-list"),
    path("settings/sql-rules/", SqlRules.as_view(), name="space-sql-rules"),
]
