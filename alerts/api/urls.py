from rest_framework.routers import SimpleRouter

from alerts.api.channels import ChannelViewSet
from alerts.api.deliveries import DeliveryViewSet
from alerts.api.rules import RuleViewSet

router = SimpleRouter()
router.register("channels", ChannelViewSet)
router.register("deliveries", DeliveryViewSet)
router.register(r"jobs/(?P<job>\d{1,18})/alerts", RuleViewSet)

urlpatterns = router.urls
