"""How schedules plug into the apps below them."""

from headrace.spaces.signals import zone_changed
from jobs import documents as job_documents
from jobs.engine import tick
from jobs.signals import run_taken_up
from scheduling import documents, planning, schedules

job_documents.parts.append(documents.PART)
# Before the queues are looked at, so that a run starts in the tick that makes it.
tick.duties.insert(tick.duties.index(tick.admit_queued_runs), planning.plan_due_runs)
run_taken_up.connect(planning.take_over)
zone_changed.connect(schedules.follow_zone)
