"""The Develop screen. Its scripts fetch and change everything through the REST API."""

from django.views.generic import TemplateView

from headrace.spaces.pages import SpacePage


class DevelopPage(SpacePage, TemplateView):
    template_name = "jobs/develop.html"
    section = "develop"
