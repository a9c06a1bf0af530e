"""The Develop screen. Its scripts fetch and change everything through the REST API."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.generic import TemplateView, View

from headrace.spaces.pages import SpacePage
from jobs.catalogue import jobs_of
from jobs.node_types import job_page_of


class DevelopPage(SpacePage, TemplateView):
    template_name = "jobs/develop.html"
    section = "develop"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        if "pk" in kwargs:
            get_object_or_404(jobs_of(self.actor).defer("draft"), pk=kwargs["pk"])
        return super().get_context_data(**kwargs)


class JobLink(SpacePage, View):
    """Where links to a job lead. They outlast its edits, and need not load its draft."""

    def get(self, request: HttpRequest, space: str, pk: int) -> HttpResponse:
        nodes = get_object_or_404(jobs_of(self.actor), pk=pk).graph.nodes
        own_page = job_page_of(nodes[0].type) if len(nodes) == 1 else None
        return redirect(own_page or "job", space=space, pk=pk)
