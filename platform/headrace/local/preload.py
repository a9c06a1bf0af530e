"""What web server, workers and scheduler all need, loaded once before `up` forks them."""

import gc
from importlib import import_module

import django

_MODULES = [
    "jobs.engine.supervisor",
    # Celery imports these by name as each worker starts.
    "celery.apps.worker",
    "celery.concurrency.prefork",
    "celery.worker.autoscale",
    "celery.worker.components",
    "celery.worker.consumer",
    "celery.worker.strategy",
    "kombu.transport.redis",
]


def load() -> None:
    """It opens no connection, and starts no thread."""
    gc.disable()  # nearly all that is made now stays, so looking for garbage is wasted time
    django.setup()
    for name in _MODULES:
        import_module(name)
    gc.freeze()  # or a collection in each forked process would copy every page that it shares
    gc.enable()
