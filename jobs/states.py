"""The states of jobs, of runs, of the nodes in them, and of attempts."""

from django.db import models
from django.utils.translation import gettext_lazy as _


class Status(models.TextChoices):
    """Whether a job's schedule fires."""

    OFFLINE = "offline", _("Offline")
    ONLINE = "online", _("Online")
    FROZEN = "frozen", _("Frozen")  # its planned times are recorded, and not run


class State(models.TextChoices):
    WAITING = "waiting", _("Waiting")  # a node for upstream nodes, a run for its `Wait`s
    QUEUED = "queued", _("Queued")  # for a slot, a free process or the pause before a retry
    RUNNING = "running", _("Running")
    SUCCEEDED = "succeeded", _("Succeeded")
    FAILED = "failed", _("Failed")
    CANCELLED = "cancelled", _("Cancelled")
    TIMED_OUT = "timed_out", _("Timed out")
    IGNORED = "ignored", _("Ignored")  # a run only: its schedule passed it over
    FROZEN = "frozen", _("Frozen")  # a run only: its job was frozen
    SKIPPED = "skipped", _("Skipped")  # a node only
    BRANCH_SKIPPED = "branch_skipped", _("Branch skipped")  # a node only
    UPSTREAM_FAILED = "upstream_failed", _("Upstream failed")  # a node only
    LOST = "lost", _("Lost")  # an attempt only: its worker was given up on


ACTIVE = (State.QUEUED, State.RUNNING)
UNFINISHED = (State.WAITING, *ACTIVE)
PASSED = (State.SUCCEEDED, State.SKIPPED, State.BRANCH_SKIPPED)
FAILURES = (State.FAILED, State.TIMED_OUT)
UNSUCCESSFUL = (*FAILURES, State.CANCELLED, State.IGNORED, State.FROZEN)
FINISHED = (State.SUCCEEDED, *UNSUCCESSFUL)
RUN_STATES = (*UNFINISHED, *FINISHED)
