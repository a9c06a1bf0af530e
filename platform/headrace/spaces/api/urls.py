from django.urls import path
from rest_framework.routers import SimpleRouter

from headrace.spaces.api.me import MeViewSet, SpacesViewSet, TokenViewSet

router = SimpleRouter()
router.register("me", MeViewSet, "me")
router.register("tokens", TokenViewSet, "token")
router.register("spaces", SpacesViewSet, "space")

urlpatterns = [path("me/", MeViewSet.as_view({"get": "retrieve"}), name="me"), *router.urls]
