from typing import Any

from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from audit import reading
from audit.models import Entry
from audit.pages import MOST_SHOWN
from headrace.spaces.admin import ReadOnlyAdmin

_LISTED = ("at", "user", "action", "space", "via", "address", "times")


@admin.register(Entry)
class EntryAdmin(ReadOnlyAdmin):
    list_display = _LISTED
    list_filter = ["category", "via", "space", "at"]
    list_select_related = ["space"]
    fields = [*_LISTED, "last_at", "token", "category", "name"]
    search_fields = ["words"]
    search_help_text = _("Search objects, users, tokens and addresses")
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False
    sortable_by = ["at"]

    @admin.display(description=_("Action"))
    def action(self, entry: Entry) -> str:
        return format_html('{}<div class="details">{}</div>', entry, " · ".join(entry.details))

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Entry], search_term: str
    ) -> tuple[QuerySet[Entry], bool]:
        return reading.matching(queryset, search_term), False

    def get_paginator(
        self, request: HttpRequest, queryset: QuerySet[Entry], per_page: int, *args: Any, **kw: Any
    ) -> "Paginator[Entry]":
        return Paginator(queryset[:MOST_SHOWN], per_page)
