from jobs.models.definitions import Group, Job, Reference, Revision, Snapshot
from jobs.models.machinery import Heartbeat, Queue, Worker
from jobs.models.runs import Attempt, Kind, LogLine, NodeRun, RejectedRow, Run
from jobs.states import State

__all__ = [
    "Attempt",
    "Group",
    "Heartbeat",
    "Job",
    "Kind",
    "LogLine",
    "NodeRun",
    "Queue",
    "Reference",
    "RejectedRow",
    "Revision",
    "Run",
    "Snapshot",
    "State",
    "Worker",
]
