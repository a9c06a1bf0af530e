"""Attaches dependencies to jobs and flows."""

from jobs import documents as job_documents
from jobs import revisions
from jobs.signals import jobs_deleted, jobs_submitted
from workflows import canvas, flows
from workflows import documents as flow_documents
from workflows.dependencies import documents, reading, submission
from workflows.signals import flow_deleting, flow_submitting, jobs_moved

job_documents.parts.append(documents.JOB_PART)
flow_documents.parts.append(documents.FLOW_PART)
revisions.change_finders.append(reading.changed_jobs)
flows.change_finders.append(reading.flow_has_changed)
canvas.edge_finders.append(lambda flow: [edge._asdict() for edge in reading.edges_of(flow)])

flow_submitting.connect(submission.submit_flow)
jobs_submitted.connect(submission.submit_jobs)
jobs_moved.connect(submission.follow_move)
jobs_deleted.connect(submission.follow_deletion)
flow_deleting.connect(submission.guard_flow)
