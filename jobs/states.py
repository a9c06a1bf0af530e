"""The states of runs, of the nodes in them, and of attempts."""

from django.db import models
from django.utils.translation import gettext_lazy as _


class State(models.TextChoices):
    WAITING = "waiting", _("Waiting")  # for upstream nodes
    QUEUED = "queued", _("Queued")  # for a slot, a free process or the pause before a retry
    RUNNING = "running", _("Running")
    SUCCEEDED = "succeeded", _("Succeeded")
    FAILED = "failed", _("Failed")
    CANCELLED = "cancelled", _("Cancelled")
    SKIPPED = "skipped", _("Skipped")  # a node only
    UPSTREAM_FAILED = "upstream_failed", _("Upstream failed")  # a node only
    LOST = "lost", _("Lost")  # an attempt only: its worker was given up on


ACTIVE = (State.QUEUED, State.RUNNING)
UNFINISHED = (State.WAITING, *ACTIVE)
PASSED = (State.SUCCEEDED, State.SKIPPED)
RUN_STATES = (*ACTIVE, State.SUCCEEDED, State.FAILED, State.CANCELLED)
