from django.urls import path

from scheduling.backfills.pages import BackfillList, BackfillPage

urlpatterns = [
    path("backfills/", BackfillList.as_view(), name="backfill-list"),
    path("backfills/<int:pk>/", BackfillPage.as_view(), name="backfill-detail"),
]
