from typing import Any

from celery import signals
from django.core.management import BaseCommand

from headrace.celery import app
from jobs.engine.tick import TICK
from jobs.engine.wakeups import TICK_TASK
from jobs.models.machinery import SYSTEM_POOL


class Command(BaseCommand):
    help = "Run Celery beat, which sends the tick. Several may run at once."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        signals.setup_logging.connect(lambda **_: None, weak=False)  # keeps Django's logging
        delivery = {"queue": SYSTEM_POOL, "expires": 5}
        app.conf.beat_schedule = {
            "tick": {"task": TICK_TASK, "schedule": TICK, "options": delivery}
        }
        # The plain scheduler keeps no file; what was missed is known from the database.
        app.start(["--quiet", "beat", "--scheduler=celery.beat:Scheduler"])
