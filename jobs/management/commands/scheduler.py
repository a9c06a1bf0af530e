import sys
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from typing import Any

from celery import signals
from django.core.management import BaseCommand
from django.db import OperationalError, connections

from headrace.celery import app
from headrace.local import release
from headrace.local.language import say
from jobs.engine.tick import TICK
from jobs.engine.wakeups import TICK_TASK
from jobs.models.machinery import SYSTEM_POOL


class Command(BaseCommand):
    help = "Run Celery beat, which sends the tick. Several may run at once."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--alive-file", type=Path, metavar="PATH", help="A file to touch at each tick it sends."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        with suppress(OperationalError):  # it needs only the broker
            if problem := release.mismatch():
                sys.exit(say(problem))
        connections.close_all()
        if alive_file := options["alive_file"]:
            signals.after_task_publish.connect(lambda **_: alive_file.touch(), weak=False)
        signals.setup_logging.connect(lambda **_: None, weak=False)  # keeps Django's logging
        delivery = {"queue": SYSTEM_POOL, "expires": 5}
        app.conf.beat_schedule = {
            "tick": {"task": TICK_TASK, "schedule": TICK, "options": delivery}
        }
        # The plain scheduler keeps no file; what was missed is known from the database.
        app.Beat(scheduler="celery.beat:Scheduler", quiet=True).run()
