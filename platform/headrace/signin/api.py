"""Providers, for superusers, and the caller's own linked identities."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from headrace.core.errors import Forbidden
from headrace.core.messages import Message
from headrace.core.specs import parse
from headrace.signin import identities, providers
from headrace.signin.models import Identity, Provider
from headrace.signin.providers import ProviderSpec
from headrace.spaces.api.me import CallerViewSet


class ProviderSerializer(serializers.ModelSerializer[Provider]):
    callback_path = serializers.CharField()

    class Meta:
        model = Provider
        fields = [
            "id",
            "key",
            "name",
            "issuer",
            "client_id",
            "posts_secret",
            "enabled",
            "makes_accounts",
            "callback_path",
        ]


class ProviderViewSet(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, CallerViewSet
):
    queryset = Provider.objects.all()
    serializer_class = ProviderSerializer
    lookup_value_regex = r"\d{1,18}"

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.require_whole_account()
        if not self.user.is_superuser:
            raise Forbidden(Message("Only a superuser may set up OpenID providers."))

    @extend_schema(request=ProviderSpec)
    def create(self, request: Request) -> Response:
        provider = providers.save(Provider(), parse(ProviderSpec, request.data))
        return Response(ProviderSerializer(provider).data, status.HTTP_201_CREATED)

    @extend_schema(request=ProviderSpec)
    def update(self, request: Request, pk: str) -> Response:
        provider = providers.save(self.get_object(), parse(ProviderSpec, request.data))
        return Response(ProviderSerializer(provider).data)


class IdentitySerializer(serializers.ModelSerializer[Identity]):
    provider = serializers.CharField(source="provider.key")

    class Meta:
        model = Identity
        fields = ["id", "provider", "subject", "label", "created_at", "last_used_at"]


class IdentityViewSet(mixins.ListModelMixin, mixins.DestroyModelMixin, CallerViewSet):
    queryset = Identity.objects.none()
    serializer_class = IdentitySerializer
    lookup_value_regex = r"\d{1,18}"

    def get_queryset(self) -> QuerySet[Identity]:
        self.require_whole_account()
        return self.user.identities.select_related("provider")

    def perform_destroy(self, instance: Identity) -> None:
        identities.unlink(instance)


router = SimpleRouter()
router.register("openid-providers", ProviderViewSet, "openid-provider")
router.register("identities", IdentityViewSet, "identity")
urlpatterns = router.urls
