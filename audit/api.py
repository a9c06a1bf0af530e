"""REST routes for the audit log. Nothing changes or deletes an entry."""

from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.routers import SimpleRouter
from rest_framework.viewsets import GenericViewSet

from audit import reading
from audit.models import Entry
from headrace.core.errors import Forbidden
from headrace.core.messages import Message
from headrace.spaces.api.base import SpaceViewSet
from headrace.spaces.api.downloads import csv_download
from headrace.spaces.api.me import CallerViewSet


class AuditEntrySerializer(serializers.ModelSerializer[Entry]):
    space = serializers.CharField(source="space.key", allow_null=True)
    text = serializers.CharField(source="__str__", help_text="What was done, as a sentence.")
    details = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Entry
        fields = [
            *("id", "at", "space", "user", "category", "text", "name", "details"),
            *("via", "token", "address", "times", "last_at"),
        ]


class _Entries(mixins.ListModelMixin, GenericViewSet[Any]):
    queryset = Entry.objects.none()
    serializer_class = AuditEntrySerializer
    filterset_class = reading.EntryFilter

    @extend_schema(responses={(200, "text/csv"): str}, filters=True)
    @action(detail=False)
    def download(self, request: Request, **_: Any) -> StreamingHttpResponse:
        """Every entry that matches, as CSV for a spreadsheet."""
        rows = reading.csv_rows(self.filter_queryset(self.get_queryset()))
        return csv_download("audit-log", reading.csv_header(), rows)


class SpaceEntries(_Entries, SpaceViewSet):
    """Who changed, ran or read what in the space, the newest first. For its administrators."""

    def get_queryset(self) -> QuerySet[Entry]:
        if getattr(self, "swagger_fake_view", False):
            return Entry.objects.none()
        return reading.entries_of(self.actor).prefetch_related("space")


@extend_schema_view(
    list=extend_schema(operation_id="whole_audit_list"),
    download=extend_schema(operation_id="whole_audit_download"),
)
class AllEntries(_Entries, CallerViewSet):
    """The entries of every space, and sign-ins and others that belong to none. For superusers."""

    def get_queryset(self) -> QuerySet[Entry]:
        if getattr(self, "swagger_fake_view", False):
            return Entry.objects.none()
        self.require_whole_account()
        if not self.user.is_superuser:
            raise Forbidden(Message("Only a superuser may read the audit log of all spaces."))
        return Entry.objects.prefetch_related("space")


router = SimpleRouter()
router.register("audit", SpaceEntries, "audit")
urlpatterns = router.urls
