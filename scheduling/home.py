"""A space's first page."""

from django.views.generic import TemplateView

from headrace.spaces.pages import SpacePage


class Home(SpacePage, TemplateView):
    template_name = "base.html"
    section = "home"
