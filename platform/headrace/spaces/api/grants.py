"""REST routes for permissions."""

from typing import Any, Literal

from django.db.models import QuerySet
from django_filters import CharFilter, FilterSet
from drf_spectacular.utils import OpenApiParameter, extend_schema, inline_serializer
from pydantic import Field
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from headrace.core.specs import Spec, parse
from headrace.spaces import grants, permissions
from headrace.spaces.api.base import SpaceViewSet
from headrace.spaces.language import say
from headrace.spaces.models import Grant, Right, User

_OFFERED = 200
_SWITCH = OpenApiParameter("switch", description="Only for this setting of the space.")


class GrantSerializer(serializers.ModelSerializer[Grant]):
    user = serializers.CharField()
    kind = serializers.CharField(source="resource.kind")
    name = serializers.CharField(source="resource.name")
    granted_by = serializers.CharField(allow_null=True)

    class Meta:
        model = Grant
        fields = ["id", "user", "kind", "name", "right", "granted_by", "created_at"]


class GrantKindSerializer(serializers.Serializer[Any]):
    key = serializers.CharField()
    title = serializers.SerializerMethodField()
    switch = serializers.CharField(help_text="The setting of the space that puts it in force.")
    rights = serializers.ListField(child=serializers.CharField(), help_text="From least to most.")

    def get_title(self, kind: permissions.Kind) -> str:
        return say(kind.label)


class NeedSerializer(serializers.Serializer[Any]):
    user = serializers.CharField()
    kind = serializers.CharField()
    name = serializers.CharField()
    right = serializers.ChoiceField(Right.choices)


class GrantFilter(FilterSet):  # type: ignore[misc]
    user = CharFilter("user__username")
    kind = CharFilter("resource__kind")
    name = CharFilter("resource__name")
    search = CharFilter("resource__name", "icontains", help_text="A part of the name.")
    covers = CharFilter(method="covering", help_text="A name; its layer's grants are found too.")

    def covering(self, found: QuerySet[Grant], _: str, name: str) -> QuerySet[Grant]:
        wholes = [whole for kind in permissions.kinds.values() for whole in kind.within(name)]
        return found.filter(resource__name__in=[name, *wholes])


class MissingQuery(Spec):
    switch: Literal["business_permissions", "resource_permissions"] | None = None


class GrantableQuery(Spec):
    kind: str
    search: str = Field("", max_length=300)


class GrantViewSet(mixins.ListModelMixin, SpaceViewSet):
    """An administrator is shown every member's permissions, and other members their own."""

    queryset = Grant.objects.none()
    serializer_class = GrantSerializer
    filterset_class = GrantFilter

    def get_queryset(self) -> QuerySet[Grant]:
        return grants.grants_of(self.actor)

    @extend_schema(request=grants.NewGrants, responses={204: None})
    def create(self, request: Request, space: str) -> Response:
        self.concerned = grants.give(self.actor, self.body(grants.NewGrants))
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=grants.Revocation, responses={204: None})
    @action(["POST"], detail=False)
    def revoke(self, request: Request, space: str) -> Response:
        self.concerned = grants.revoke(self.actor, self.body(grants.Revocation))
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(responses=GrantKindSerializer(many=True))
    @action(detail=False, pagination_class=None, filter_backends=[])
    def kinds(self, request: Request, space: str) -> Response:
        """What permissions can be given on."""
        return Response(GrantKindSerializer(permissions.kinds.values(), many=True).data)

    @extend_schema(
        parameters=[OpenApiParameter("kind", required=True), OpenApiParameter("search")],
        responses=inline_serializer(
            "Grantable", {"names": serializers.ListField(child=serializers.CharField())}
        ),
    )
    @action(detail=False)
    def names(self, request: Request, space: str) -> Response:
        """The first 200 names of a kind that can be granted."""
        query = self.query(GrantableQuery)
        kind = grants.kind_named(query.kind)
        return Response({"names": grants.grantable(self.actor, kind, query.search, _OFFERED)})

    @extend_schema(parameters=[_SWITCH], responses=NeedSerializer(many=True), filters=False)
    @action(detail=False)
    def missing(self, request: Request, space: str) -> Response:
        """What the space's jobs need and their run-as users lack, with both switches on."""
        needs = self.paginate_queryset(grants.missing_needs(self.actor, self._switch())) or []
        users = User.objects.in_bulk({need.user for need in needs})
        shown = [need._asdict() | {"user": users[need.user]} for need in needs]
        return self.get_paginated_response(NeedSerializer(shown, many=True).data)

    @extend_schema(
        parameters=[_SWITCH],
        request=None,
        responses=inline_serializer("Given", {"given": serializers.IntegerField()}),
    )
    @missing.mapping.post
    def give_missing(self, request: Request, space: str) -> Response:
        """Give all of those, so that switching permissions on stops no job."""
        self.concerned = grants.give_what_jobs_need(self.actor, self._switch())
        return Response({"given": len(self.concerned)})

    def _switch(self) -> str | None:
        return parse(MissingQuery, {"switch": self.request.query_params.get("switch")}).switch
