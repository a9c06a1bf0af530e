"""The Celery application. A message carries no state: it only tells a worker to look for work."""

import os

from celery import Celery
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "headrace.settings")

app = Celery("headrace", fixups=[])
app.add_defaults(
    lambda: {
        "broker_url": settings.BROKER_URL,
        "broker_connection_retry_on_startup": True,
        "broker_connection_max_retries": None,
        "broker_transport_options": {"socket_connect_timeout": 1, "socket_timeout": 5},
        "task_ignore_result": True,
        "task_publish_retry": False,  # the tick makes up for a wake-up that could not be sent
        # Touches only tasks that are acknowledged late, which ours are not; off, Celery warns.
        "worker_cancel_long_running_tasks_on_connection_loss": True,
        "worker_enable_remote_control": False,
        "worker_hijack_root_logger": False,
        "worker_prefetch_multiplier": 1,
    }
)
