from django.urls import path

from workflows.bulk.pages import FlowList, JobList

urlpatterns = [
    path("flows/", FlowList.as_view(), name="submitted-flows"),
    path("bulk/", JobList.as_view(), name="bulk-jobs"),
]
