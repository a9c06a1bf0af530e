from rest_framework.routers import SimpleRouter

from jobs.api.groups import GroupViewSet
from jobs.api.jobs import JobViewSet, RevisionViewSet
from jobs.api.queues import QueueViewSet
from jobs.api.runs import RunViewSet
from jobs.api.script_versions import ScriptVersionViewSet
from jobs.api.workbench import WorkbenchViewSet

router = SimpleRouter()
router.register("", WorkbenchViewSet, "workbench")
router.register("groups", GroupViewSet, "group")
router.register("jobs", JobViewSet, "job")
router.register(r"jobs/(?P<job>\d{1,18})/revisions", RevisionViewSet, "revision")
router.register(r"jobs/(?P<job>\d{1,18})/script-versions", ScriptVersionViewSet, "script-version")
router.register("queues", QueueViewSet, "queue")
router.register("runs", RunViewSet, "run")

urlpatterns = router.urls
