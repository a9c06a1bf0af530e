from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from headrace.core.specs import Spec
from headrace.spaces.api.base import SpaceViewSet
from workflows.dependencies import declared, drawing, listing, meaning, reading
from workflows.dependencies.models import Dependency
from workflows.dependencies.serializers import (
    CandidatesSerializer,
    CanvasEdgeSerializer,
    DependenciesSerializer,
    DependencyGraphSerializer,
    DependencySerializer,
    MeaningSerializer,
)
from workflows.models import Flow


def _parameters(spec: type[Spec]) -> list[OpenApiParameter]:
    return [
        OpenApiParameter(
            name, str if name in ("search", "rule") else int, description=field.description or ""
        )
        for name, field in spec.model_fields.items()
    ]


class DependencyViewSet(SpaceViewSet):
    """The draft dependencies of a job or a flow. Submitting it puts them in force."""

    queryset = Dependency.objects.none()
    serializer_class = DependencySerializer
    filter_backends = []
    pagination_class = None

    def get_queryset(self) -> QuerySet[Dependency]:
        return self.actor.space.dependencies.filter(submitted=False)

    @extend_schema(parameters=_parameters(declared.Dependant), responses=DependenciesSerializer)
    def list(self, request: Request, space: str) -> Response:
        query = self.query(declared.Dependant)
        owner = declared.find(self.actor, query.job, query.flow)
        return Response(DependenciesSerializer(listing.listing(self.actor, owner)).data)

    @extend_schema(
        request=declared.NewDependencies, responses={201: DependencySerializer(many=True)}
    )
    def create(self, request: Request, space: str) -> Response:
        self.concerned = added = declared.add(self.actor, self.body(declared.NewDependencies))
        rows = listing.rows_of(added[0].owner, added)
        return Response(DependencySerializer(rows, many=True).data, status.HTTP_201_CREATED)

    @extend_schema(request=declared.RuleChange)
    def partial_update(self, request: Request, space: str, pk: str) -> Response:
        dependency = self.get_object()
        declared.change(self.actor, dependency, self.body(declared.RuleChange).rule)
        self.concerned = [dependency]
        [row] = listing.rows_of(dependency.owner, [dependency])
        return Response(DependencySerializer(row).data)

    def destroy(self, request: Request, space: str, pk: str) -> Response:
        self.concerned = [self.get_object()]
        declared.remove(self.actor, self.concerned[0])
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(parameters=_parameters(listing.CandidateQuery), responses=CandidatesSerializer)
    @action(["GET"], detail=False)
    def candidates(self, request: Request, space: str) -> Response:
        """What a job or a flow may yet depend on."""
        offered = listing.candidates(self.actor, self.query(listing.CandidateQuery))
        return Response(CandidatesSerializer(offered).data)

    @extend_schema(parameters=_parameters(meaning.MeaningQuery), responses=MeaningSerializer)
    @action(["GET"], detail=False)
    def meaning(self, request: Request, space: str) -> Response:
        """Which runs a dependency would wait for. Nothing is stored."""
        meant = meaning.meaning(self.actor, self.query(meaning.MeaningQuery))
        return Response(MeaningSerializer(meant).data)

    @extend_schema(parameters=_parameters(drawing.GraphQuery), responses=DependencyGraphSerializer)
    @action(["GET"], detail=False)
    def graph(self, request: Request, space: str) -> Response:
        """What lies upstream and downstream, with a frame for each flow."""
        drawn = drawing.graph(self.actor, self.query(drawing.GraphQuery))
        return Response(DependencyGraphSerializer(drawn).data)


@extend_schema(parameters=[OpenApiParameter("flow", int, OpenApiParameter.PATH)])
class EdgeViewSet(mixins.ListModelMixin, SpaceViewSet):
    """The draft dependencies between the jobs of one flow."""

    queryset = Dependency.objects.none()
    serializer_class = CanvasEdgeSerializer
    filter_backends = []
    pagination_class = None

    def get_queryset(self) -> QuerySet[Dependency]:
        return reading.on_canvas(self._flow().pk)

    @extend_schema(request=declared.NewEdge)
    def create(self, request: Request, space: str, flow: str) -> Response:
        edge = declared.connect(self.actor, self._flow(), self.body(declared.NewEdge))
        self.concerned = [edge]
        return Response(CanvasEdgeSerializer(edge).data, status.HTTP_201_CREATED)

    @extend_schema(request=declared.RuleChange)
    def partial_update(self, request: Request, space: str, flow: str, pk: str) -> Response:
        edge = self.get_object()
        declared.change(self.actor, edge, self.body(declared.RuleChange).rule, on_canvas=True)
        self.concerned = [edge]
        return Response(CanvasEdgeSerializer(edge).data)

    def destroy(self, request: Request, space: str, flow: str, pk: str) -> Response:
        self.concerned = [self.get_object()]
        declared.remove(self.actor, self.concerned[0], on_canvas=True)
        return Response(status=status.HTTP_204_NO_CONTENT)

    def _flow(self) -> Flow:
        return get_object_or_404(self.actor.space.flows, pk=self.kwargs["flow"])


router = SimpleRouter()
router.register("dependencies", DependencyViewSet, "dependency")
router.register(r"flows/(?P<flow>\d{1,18})/edges", EdgeViewSet, "flow-edge")
urlpatterns = router.urls
