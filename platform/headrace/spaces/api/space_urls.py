from rest_framework.routers import SimpleRouter

from headrace.spaces.api.contents import ContentsViewSet
from headrace.spaces.api.grants import GrantViewSet
from headrace.spaces.api.members import MemberViewSet

router = SimpleRouter()
router.register("", ContentsViewSet, "contents")
router.register("members", MemberViewSet, "member")
router.register("grants", GrantViewSet)

urlpatterns = router.urls
