"""How schedules plug into the apps below them."""

from headrace.spaces.signals import zone_changed
from jobs import documents as job_documents
from jobs.engine import holding, tick, transitions
from jobs.models import Wait
from jobs.signals import job_deleting, run_taken_up, runs_forgetting
from scheduling import documents, planning, schedules
from scheduling.upstream import graph, matching, memory

job_documents.parts.append(documents.PART)
# Before the queues are looked at, so that a run starts in the tick that makes it.
tick.duties.insert(tick.duties.index(tick.admit_queued_runs), planning.plan_due_runs)
run_taken_up.connect(planning.take_over)
zone_changed.connect(schedules.follow_zone)
transitions.holders.append(matching.first_waits)
holding.examiners[Wait.PLANNED_TIME] = matching.examine
holding.examiners[Wait.CHOSEN_TIME] = matching.examine_chosen_times
job_deleting.connect(graph.require_unneeded)
runs_forgetting.connect(memory.remember)
