"""What a release changed, told as differences between YAML entries."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypedDict

from pydantic import BaseModel

from headrace.core import yaml_text
from headrace.core.messages import Message
from headrace.spaces import registry
from headrace.spaces.access import Actor
from jobs import revisions
from jobs.models import Status
from workflows.publishing.cargo import carriers
from workflows.publishing.contents import Entry
from workflows.publishing.plans import Plan

# By section, then by the id of a job or flow or the name of anything else.
State = dict[tuple[str, int | str], Entry]

# Changing one of these in the target is running it, not editing what was published.
_LOCAL_KEYS = {"owner", "run_as", "status", "alerts"}


class Change(TypedDict):
    section: str
    name: str
    action: str
    diff: str


@dataclass(frozen=True)
class Outcome:
    changes: list[Change]
    warnings: list[Message]

    @property
    def digest(self) -> str:
        return _digest([self.changes, [str(warning) for warning in self.warnings]])


class Footprint(BaseModel):
    """What a rollback needs besides the backup. Jobs and flows are names by their ids.

    `left` has a digest of each job, flow and overwritten file that the release touched, by
    section and name, and None for one that it deleted.
    """

    made_jobs: dict[int, str] = {}
    made_flows: dict[int, str] = {}
    put_online: dict[int, str] = {}
    left: dict[str, dict[str, str | None]] = {}


def observe(target: Actor, plan: Plan) -> State:
    """All that the plan concerns, as it is now."""
    state: State = {}
    flow_ids = [flow.pk for flow in (*plan.flows.values(), *plan.doomed_flows)]
    flows = _exported(target, "flows")
    for flow in target.space.flows.filter(pk__in=flow_ids):
        state["flows", flow.pk] = flows[flow.name] | (
            {} if flow.submitted else {"submitted": False}
        )
    job_ids = [job.pk for job in (*plan.jobs.values(), *plan.doomed_jobs)]
    jobs = list(target.space.jobs.filter(pk__in=job_ids).order_by("name"))
    entries, edited = _exported(target, "jobs"), revisions.unsubmitted(jobs)
    for job in jobs:
        status = {} if job.status == Status.OFFLINE else {"status": str(job.status)}
        submitted = {"submitted": False} if job.pk in edited else {}
        state["jobs", job.pk] = {"name": job.name} | status | submitted | entries[job.name]
    for carrier in carriers:
        names = {entry["name"] for entry in plan.contents.cargo.get(carrier.section, [])}
        for entry in carrier.entries(target, names) if names else ():
            state[carrier.section, entry["name"]] = entry
    return state


def _exported(actor: Actor, key: str) -> dict[str, Entry]:
    [section] = (one for one in registry.sections if one.key == key)
    return {entry["name"]: entry for entry in section.export(actor)}


def changes(before: State, after: State) -> list[Change]:
    found = []
    for key in {**after, **before}:
        old, new = before.get(key), after.get(key)
        action = "updated" if old and new else "created" if new else "deleted"
        found.append(
            Change(
                section=key[0],
                name=(new or before[key])["name"],
                action="unchanged" if old == new else action,
                diff="" if old == new else yaml_text.diff(old, new),
            )
        )
    return found


def marks(before: State, after: State) -> dict[str, dict[str, str | None]]:
    """For `Footprint.left`."""
    sections = ["flows", "jobs", *(one.section for one in carriers if one.overwrites)]
    left: dict[str, dict[str, str | None]] = {section: {} for section in sections}
    for state, mark in ((before, lambda entry: None), (after, mark_of)):
        for (section, _), entry in state.items():
            if section in left:
                left[section][entry["name"]] = mark(entry)
    return left


def mark_of(entry: Mapping[str, Any]) -> str:
    return _digest({key: value for key, value in entry.items() if key not in _LOCAL_KEYS})


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()
