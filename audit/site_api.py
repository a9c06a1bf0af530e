from rest_framework.routers import SimpleRouter

from audit.api import AllEntries

router = SimpleRouter()
router.register("audit", AllEntries, "whole-audit")
urlpatterns = router.urls
