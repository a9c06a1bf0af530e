"""The Develop screen. Its scripts fetch and change everything through the REST API."""

from typing import Any

from django.shortcuts import get_object_or_404
from django.views.generic import TemplateView

from headrace.spaces.pages import SpacePage
from jobs.catalogue import jobs_of


class DevelopPage(SpacePage, TemplateView):
    template_name = "jobs/develop.html"
    section = "develop"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        if "pk" in kwargs:
            get_object_or_404(jobs_of(self.actor).defer("draft"), pk=kwargs["pk"])
        return super().get_context_data(**kwargs)
