from rest_framework.routers import SimpleRouter

from headrace.spaces.api.contents import ContentsViewSet
from headrace.spaces.api.members import MemberViewSet

router = SimpleRouter()
router.register("", ContentsViewSet, "contents")
router.register("members", MemberViewSet, "member")

urlpatterns = router.urls
