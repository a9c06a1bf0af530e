"""How a flow's debug runs stand, read in two queries however many there are."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from headrace.core.messages import Message
from headrace.warehouse.sql.rules.services import Finding
from jobs.models import Wait
from jobs.states import UNFINISHED, UNSUCCESSFUL, State
from workflows.debugging.holds import BLOCK
from workflows.models import Flow


@dataclass
class Progress:
    """`held_by` names the job, however far upstream, without which it cannot go on."""

    run: int
    job: int
    name: str
    state: str
    started_at: datetime | None
    finished_at: datetime | None
    keeps_rows: bool
    stopping: bool
    findings: list[dict[str, Any]]
    reason: Message | None
    blocked: bool = False
    held_by: str | None = None
    waits_on: list[int] = field(default_factory=list)

    @property
    def finished(self) -> bool:
        return self.state not in UNFINISHED

    @property
    def going(self) -> bool:
        return not (self.finished or self.blocked or self.held_by)


def progress_of(flow: Flow) -> list[Progress]:
    """Upstream first, since runs are made in that order."""
    rows = flow.debug_steps.values_list(
        *("run_id", "job_id", "job__name", "run__state", "run__started_at", "run__finished_at"),
        *("keeps_rows", "run__stop_requested_at", "findings", "run__waiting_for", "run__error"),
    )
    steps = {}
    for row in rows:
        run, job, name, state, started, finished, keeps, stopped, findings, waiting_for, error = row
        stored = waiting_for or error
        steps[run] = Progress(
            *(run, job, name, state, started, finished, keeps),
            stopping=stopped is not None and state in UNFINISHED,
            findings=[one | {"message": _message_of(**one)} for one in findings],
            reason=Message.from_json(stored) if stored else None,
        )
    waiting = [step for step in steps.values() if step.state == State.WAITING]
    waits = defaultdict(list)
    found = Wait.objects.filter(run__in=[step.run for step in waiting])
    for run, kind, on_run, stuck in found.values_list("run_id", "kind", "on_run_id", "stuck"):
        waits[run].append((kind, on_run, stuck))
    for step in waiting:
        step.blocked = any(kind == BLOCK for kind, _, _ in waits[step.run])
        for _, on_run, stuck in waits[step.run]:
            if on_run is not None:
                step.waits_on.append(on_run)
                if not (step.blocked or step.held_by):
                    _hold_behind(step, steps.get(on_run), on_run, stuck)
    return list(steps.values())


def _message_of(node: str, **finding: Any) -> Message:
    return Finding(**finding).message


def _hold_behind(step: Progress, upstream: Progress | None, run: int, stuck: bool) -> None:
    if upstream is None:  # its job has left the flow
        step.held_by = f"#{run}" if stuck else None
    elif upstream.held_by:
        step.held_by, step.reason = upstream.held_by, upstream.reason
    elif upstream.blocked:
        step.held_by = upstream.name
        step.reason = Message("It is held because a SQL rule blocks %(job)s.", job=upstream.name)
    elif upstream.state in UNSUCCESSFUL:
        step.held_by = upstream.name
        step.reason = Message("It is held because %(job)s did not succeed.", job=upstream.name)
