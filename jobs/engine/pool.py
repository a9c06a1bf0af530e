"""One pool's Celery worker, in a process forked by the supervisor."""

import gc
import logging
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable
from multiprocessing.synchronize import Event

from celery import signals
from celery.exceptions import SecurityWarning
from django.db import Error as DatabaseError
from django.db import close_old_connections

from headrace.celery import app
from jobs.engine import execution, outages, tick
from jobs.engine.wakeups import TICK_TASK, WORK_TASK, prepare_to_wake
from jobs.models import Worker

# A transfer holds thousands of rows at a time. At the default of 700, looking for cycles among
# them took a fifth of the worker's time.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000

logger = logging.getLogger(__name__)


def settle_in() -> None:
    """The first step of a process that the supervisor has forked."""
    os.setpgid(0, 0)  # so that the worker and all its processes can be ended at once
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.SIG_DFL)
    threading.Thread(target=_end_with_supervisor, daemon=True).start()
    outages.bound_every_transaction()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def serve(worker: Worker, ready: Event, closed: Callable[[], bool]) -> None:
    settle_in()
    # Or Celery makes a folder for files that it unlinks at once, and each kill leaves that behind.
    vars(multiprocessing.current_process())["_config"]["tempdir"] = tempfile.gettempdir()
    signals.worker_ready.connect(lambda **_: ready.set(), weak=False)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # keeps Django's logging
    # Its warning against running as root is about pickled messages, which are not accepted here.
    warnings.filterwarnings("ignore", category=SecurityWarning)

    @app.task(name=WORK_TASK)
    def work() -> None:
        _work(worker, closed)

    app.task(name=TICK_TASK)(_tick)
    prepare_to_wake()
    gc.freeze()  # or a collection in each forked process would copy every page that it shares
    # Not through Celery's command line, whose shell would add 8 MB to every process.
    celery = app.Worker(
        queues=[worker.pool],
        concurrency=worker.processes,
        hostname=f"{worker.pool}.{worker.pk}@{worker.host}",
        quiet=True,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    celery.start()
    sys.exit(celery.exitcode)


def _work(worker: Worker, closed: Callable[[], bool]) -> None:
    close_old_connections()
    try:
        execution.work(worker, closed)
    except BaseException:
        # The process may hold an attempt, whose lease is renewed for as long as it lives.
        logger.exception("Ending this process, so that its attempt is given to another")
        os._exit(os.EX_SOFTWARE)


def _tick() -> None:
    close_old_connections()
    try:
        tick.tick()
    except DatabaseError as error:
        logger.warning("The tick cannot reach the database: %s", error)


def _end_with_supervisor() -> None:
    """Nobody would renew the leases of an orphan's attempts."""
    supervisor = multiprocessing.parent_process()
    assert supervisor is not None
    supervisor.join()
    os.killpg(0, signal.SIGKILL)
