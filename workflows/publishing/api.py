"""REST routes for packages, in the space they come from, and releases, in the one they go to."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from headrace.spaces.api.base import SpaceViewSet
from headrace.spaces.api.filters import NameFilter
from workflows.publishing import packages, releases
from workflows.publishing.models import Package, Release
from workflows.publishing.serializers import (
    PackageDetailSerializer,
    PackageSerializer,
    PublishableSerializer,
    ReleaseDetailSerializer,
    ReleaseOutcomeSerializer,
    ReleaseSerializer,
    ReleaseTargetSerializer,
)


class PackageViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, SpaceViewSet):
    queryset = Package.objects.none()
    filterset_class = NameFilter

    def get_queryset(self) -> QuerySet[Package]:
        if getattr(self, "swagger_fake_view", False):
            return Package.objects.none()
        return packages.packages_of(self.actor)

    def get_serializer_class(self) -> type[PackageSerializer]:
        return PackageSerializer if self.action == "list" else PackageDetailSerializer

    @extend_schema(request=packages.NewPackage)
    def create(self, request: Request, **_: Any) -> Response:
        """Pack the latest revisions of flows and jobs, with what they need."""
        package = packages.create_package(self.actor, self.body(packages.NewPackage))
        return Response(self.get_serializer(package).data, status.HTTP_201_CREATED)

    def destroy(self, request: Request, **_: Any) -> Response:
        """Its releases stay, and can still be rolled back."""
        packages.delete_package(self.actor, self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(responses=PublishableSerializer)
    @action(detail=False, pagination_class=None, filter_backends=[])
    def candidates(self, request: Request, **_: Any) -> Response:
        """The jobs that have a revision, and the flows."""
        return Response(PublishableSerializer(packages.candidates(self.actor)).data)

    @extend_schema(responses=ReleaseTargetSerializer(many=True))
    @action(detail=True, pagination_class=None, filter_backends=[])
    def targets(self, request: Request, **_: Any) -> Response:
        """The spaces that the caller may publish it to, each with what has to be mapped."""
        found = releases.targets(self.actor, self.get_object())
        return Response(ReleaseTargetSerializer(found, many=True).data)


class ReleaseViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, SpaceViewSet):
    queryset = Release.objects.none()
    filterset_class = NameFilter

    def get_queryset(self) -> QuerySet[Release]:
        if getattr(self, "swagger_fake_view", False):
            return Release.objects.none()
        return releases.releases_of(self.actor)

    def get_serializer_class(self) -> type[ReleaseSerializer]:
        return ReleaseSerializer if self.action == "list" else ReleaseDetailSerializer

    def get_serializer_context(self) -> dict[str, Any]:
        return {**super().get_serializer_context(), "actor": getattr(self, "actor", None)}

    @extend_schema(request=releases.Publication)
    def create(self, request: Request, **_: Any) -> Response:
        """Publish a package of another space into this one, all or nothing."""
        release = releases.publish(self.actor, self.body(releases.Publication))
        return Response(self.get_serializer(release).data, status.HTTP_201_CREATED)

    @extend_schema(request=releases.Proposal, responses=ReleaseOutcomeSerializer)
    @action(["POST"], detail=False)
    def preview(self, request: Request, **_: Any) -> Response:
        """What publishing would change. It is refused for the same causes."""
        outcome = releases.preview(self.actor, self.body(releases.Proposal))
        return Response(ReleaseOutcomeSerializer(outcome).data)

    @extend_schema(request=releases.Confirmation, responses=ReleaseOutcomeSerializer)
    @action(["POST"], detail=True)
    def rollback(self, request: Request, **_: Any) -> Response:
        """Put back what the release replaced, and delete the jobs that it made."""
        confirmation = self.body(releases.Confirmation)
        outcome = releases.roll_back(self.actor, self.get_object(), confirmation)
        return Response(ReleaseOutcomeSerializer(outcome).data)

    @extend_schema(
        operation_id="releases_rollback_preview", request=None, responses=ReleaseOutcomeSerializer
    )
    @action(["POST"], detail=True, url_path="rollback/preview")
    def rollback_preview(self, request: Request, **_: Any) -> Response:
        """What a rollback would change."""
        outcome = releases.preview_rollback(self.actor, self.get_object())
        return Response(ReleaseOutcomeSerializer(outcome).data)


router = SimpleRouter()
router.register("packages", PackageViewSet)
router.register("releases", ReleaseViewSet)
urlpatterns = router.urls
