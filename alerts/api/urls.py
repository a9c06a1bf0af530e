from rest_framework.routers import SimpleRouter

from alerts.api.channels import ChannelViewSet
from alerts.api.deliveries import DeliveryViewSet

router = SimpleRouter()
router.register("channels", ChannelViewSet)
router.register("deliveries", DeliveryViewSet)

urlpatterns = router.urls
