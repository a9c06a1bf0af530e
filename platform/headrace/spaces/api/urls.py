from django.urls import path
from rest_framework.routers import SimpleRouter

from headrace.spaces.api.me import MeViewSet, SpacesViewSet, TokenViewSet

router = SimpleRouter()
router.register("tokens", TokenViewSet, "token")
router.register("spaces", SpacesViewSet, "space")

urlpatterns = [
    path("me/", MeViewSet.as_view({"get": "retrieve", "patch": "partial_update"}), name="me"),
    path("me/password/", MeViewSet.as_view({"post": "password"}), name="me-password"),
    *router.urls,
]
