"""How alert rules plug into the apps below them."""

from alerts.delivery.dispatch import start_senders
from alerts.events import deadlines, runs, telling
from alerts.rules import documents, recipients
from headrace.spaces.signals import duties_ending, zone_changed
from jobs import documents as job_documents
from jobs.engine import tick
from jobs.signals import node_succeeded, runs_ended

job_documents.parts.append(documents.PART)
# Before the senders are started, so that an alert leaves in the tick that notices it.
for duty in deadlines.notice_missed_deadlines, runs.notice_late_and_long_runs, telling.tell_events:
    tick.duties.insert(tick.duties.index(start_senders), duty)
runs_ended.connect(runs.notice_endings)
node_succeeded.connect(runs.notice_row_count)
zone_changed.connect(deadlines.follow_zone)
duties_ending.connect(recipients.hand_over)
