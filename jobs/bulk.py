"""One action on several runs. Each is taken on its own, so one refusal holds up no other."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from headrace.spaces.access import Action, Actor
from jobs import runs
from jobs.models import Run
from jobs.states import State

MAX_RUNS = 100


class BulkRequest(runs.Repetition):
    action: Literal["stop", "rerun", "resume", "mark-succeeded"]
    runs: list[Annotated[int, Field(ge=1, le=2**63 - 1)]] = Field(min_length=1, max_length=MAX_RUNS)


@dataclass(frozen=True)
class Outcome:
    id: int
    problem: Message | None = None
    new_run: int | None = None


def act(actor: Actor, request: BulkRequest) -> list[Outcome]:
    """The outcomes are in the order of the request."""
    actor.require(Action.OPERATE)
    found = runs.visible_runs(actor).filter(pk__in=request.runs).select_related("job")
    # The first to be queued starts at once, so it must be the earliest.
    in_order = list(found.order_by("plan_time", "pk"))
    if request.action == "stop":
        # Or the end of a running one would start a queued one.
        in_order.sort(key=lambda run: run.state == State.RUNNING)
    outcomes = {run.pk: _act_on(actor, run, request) for run in in_order}
    return [outcomes.get(pk) or _missing(pk) for pk in dict.fromkeys(request.runs)]


def _act_on(actor: Actor, run: Run, request: BulkRequest) -> Outcome:
    try:
        match request.action:
            case "rerun":
                return Outcome(run.pk, new_run=runs.rerun(actor, run, request).pk)
            case "resume":
                runs.resume(actor, run, request)
            case "stop":
                runs.stop(actor, run)
            case "mark-succeeded":
                runs.mark_succeeded(actor, run)
    except HeadraceError as error:
        return Outcome(run.pk, error.message)
    except Run.DoesNotExist:  # deleted meanwhile
        return _missing(run.pk)
    return Outcome(run.pk)


def _missing(pk: int) -> Outcome:
    return Outcome(pk, Message("There is no run %(run)s.", run=pk))
