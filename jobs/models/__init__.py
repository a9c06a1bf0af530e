from jobs.models.definitions import Group, Job, Reference, Revision, ScriptVersion, Snapshot
from jobs.models.machinery import Heartbeat, Priority, Queue, Worker
from jobs.models.runs import Attempt, Kind, LogLine, NodeRun, RejectedRow, Run
from jobs.models.waits import Wait
from jobs.states import State, Status

__all__ = [
    "Attempt",
    "Group",
    "Heartbeat",
    "Job",
    "Kind",
    "LogLine",
    "NodeRun",
    "Priority",
    "Queue",
    "Reference",
    "RejectedRow",
    "Revision",
    "Run",
    "ScriptVersion",
    "Snapshot",
    "State",
    "Status",
    "Wait",
    "Worker",
]
