"""Each is sent inside the transaction that makes the change, with the space locked.

A receiver may object by raising Refused or Conflict.
"""

from django.dispatch import Signal

# actor: Actor, jobs: Sequence[Job], source: Flow | None, target: Flow | None. They have moved.
jobs_moved = Signal()

# actor: Actor, flow: Flow, already marked as submitted. Its jobs are submitted next.
flow_submitting = Signal()

# actor: Actor, flow: Flow, which still has its jobs
flow_deleting = Signal()
