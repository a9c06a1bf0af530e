"""REST routes for the tables that a space shares, and those that are shared with it."""

from django.db.models import QuerySet
from django_filters import CharFilter, FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from headrace.spaces.api.base import SpaceViewSet
from headrace.warehouse import sharing, tables
from headrace.warehouse.api import TableFilter
from headrace.warehouse.models import Share, Table
from headrace.warehouse.serializers import TableColumnSerializer


class ShareSerializer(serializers.ModelSerializer[Share]):
    table = serializers.CharField()
    space = serializers.CharField(source="space.key")
    space_name = serializers.CharField(source="space.name")
    shared_by = serializers.CharField(allow_null=True)

    class Meta:
        model = Share
        fields = ["id", "table", "space", "space_name", "shared_by", "created_at"]


class SharedTableSerializer(serializers.ModelSerializer[Table]):
    name = serializers.CharField(source="full_name", help_text="As this space's SQL names it.")
    space_name = serializers.CharField(source="space.name")
    columns = TableColumnSerializer(many=True)

    class Meta:
        model = Table
        fields = ["name", "space_name", "display_name", "comment", "model_version", "columns"]


class ShareFilter(FilterSet):  # type: ignore[misc]
    table = CharFilter(method="of_table", help_text="The exact name, with its layer.")
    space = CharFilter("space__key")

    def of_table(self, shares: QuerySet[Share], name: str, table: str) -> QuerySet[Share]:
        layer, _, rest = table.partition(".")
        return shares.filter(table__layer=layer, table__name=rest)


class ShareViewSet(mixins.ListModelMixin, SpaceViewSet):
    queryset = Share.objects.none()
    serializer_class = ShareSerializer
    filterset_class = ShareFilter

    def get_queryset(self) -> QuerySet[Share]:
        return sharing.shares_of(self.actor)

    @extend_schema(request=sharing.NewShares, responses={204: None})
    def create(self, request: Request, space: str) -> Response:
        """Let every member of the other space read the tables in SQL."""
        sharing.share(self.actor, self.body(sharing.NewShares))
        return Response(status=status.HTTP_204_NO_CONTENT)

    def destroy(self, request: Request, space: str, pk: str) -> Response:
        sharing.withdraw(self.actor, self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)


class SharedTableViewSet(mixins.ListModelMixin, SpaceViewSet):
    """The tables of other spaces that this one's SQL may read."""

    queryset = tables.with_full_name(Table.objects.none())
    serializer_class = SharedTableSerializer
    filterset_class = TableFilter

    def get_queryset(self) -> QuerySet[Table]:
        return sharing.shared_with(self.actor)


router = SimpleRouter()
router.register("shares", ShareViewSet)
router.register("shared-tables", SharedTableViewSet, "shared-table")
urlpatterns = router.urls
