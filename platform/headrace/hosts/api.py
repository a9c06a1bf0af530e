"""REST routes for hosts."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from headrace.hosts import services
from headrace.hosts.models import Host
from headrace.hosts.specs import HostChanges, HostLogin, HostSpec
from headrace.spaces.api.base import SpaceViewSet
from headrace.spaces.api.contents import FoundSerializer
from headrace.spaces.api.filters import NameFilter


class HostSerializer(serializers.ModelSerializer[Host]):
    login = serializers.CharField(help_text="password or key.")
    endpoint = serializers.CharField()
    fingerprint = serializers.CharField()

    class Meta:
        model = Host
        fields = [
            *["id", "name", "description", "host", "port", "endpoint", "user", "login"],
            *["host_key", "fingerprint", "created_at", "updated_at"],
        ]


class SshServerSerializer(serializers.Serializer[Any]):
    version = serializers.CharField()
    host_key = serializers.CharField()
    fingerprint = serializers.CharField()


class HostViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, SpaceViewSet):
    queryset = Host.objects.none()
    serializer_class = HostSerializer
    filterset_class = NameFilter

    def get_queryset(self) -> QuerySet[Host]:
        if getattr(self, "swagger_fake_view", False):
            return Host.objects.none()
        return services.visible_hosts(self.actor)

    def get_object(self) -> Host:
        return services.host_or_404(self.actor, self.kwargs["pk"])

    @extend_schema(request=HostSpec)
    def create(self, request: Request, **_: Any) -> Response:
        """Register a host. Without `host_key` it must be reachable, to have its key pinned."""
        host = services.create_host(self.actor, self.body(HostSpec))
        return Response(self.get_serializer(host).data, status.HTTP_201_CREATED)

    @extend_schema(request=HostChanges)
    def partial_update(self, request: Request, **_: Any) -> Response:
        """Another server, host key or user needs the password or private key again."""
        host = services.update_host(self.actor, self.get_object(), self.body(HostChanges))
        return Response(self.get_serializer(host).data)

    def destroy(self, request: Request, **_: Any) -> Response:
        """Refused while a job uses the host."""
        services.delete_host(self.actor, self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(
        operation_id="hosts_test_unsaved", request=HostLogin, responses=SshServerSerializer
    )
    @action(["POST"], detail=False, url_path="test")
    def test_unsaved(self, request: Request, **_: Any) -> Response:
        """Log in to a server without saving anything."""
        return Response(services.try_login(self.actor, self.body(HostLogin)))

    @extend_schema(request=HostLogin, responses=SshServerSerializer)
    @action(["POST"], detail=True)
    def test(self, request: Request, **_: Any) -> Response:
        """Log in to the host. Fields in the body are tried in place of the saved ones."""
        return Response(services.try_login(self.actor, self.body(HostLogin), self.get_object()))

    @extend_schema(responses=FoundSerializer(many=True))
    @action(detail=True, pagination_class=None, filter_backends=[])
    def usage(self, request: Request, **_: Any) -> Response:
        """The jobs that use the host."""
        return Response(FoundSerializer(services.users_of(self.get_object()), many=True).data)


router = SimpleRouter()
router.register("hosts", HostViewSet)
urlpatterns = router.urls
