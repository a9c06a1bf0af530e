"""Working out what a scheduled or backfill run still waits for.

It is worked out afresh each time, so a changed schedule or dependency, and a rerun of something
that had succeeded, all count. A run has one wait for each dependency that is not met, on the
planned time that most needs attention.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from zoneinfo import ZoneInfo

from django.db.models import OuterRef, Q, Subquery

from headrace.core.messages import Message
from jobs.models import Job, Kind, Run, State, Wait
from jobs.models.runs import PLANNED_KINDS
from jobs.models.waits import UNEXAMINED
from jobs.states import UNFINISHED
from scheduling.models import Dependency, ForgottenTime, PlannedTime, Schedule
from scheduling.specs import INSTANT, ScheduleSpec
from scheduling.upstream import periods
from scheduling.upstream.periods import Match

# A planned time's run and its state. The run is None once it has been deleted.
Outcome = tuple[int | None, str]

# Higher apps add their own. Given the waits of runs that are now free, each may hold them again.
last_checks: list[Callable[[Sequence[Wait]], Iterable[Wait]]] = []


@dataclass
class _Job:
    pk: int
    name: str
    zone: ZoneInfo
    spec: ScheduleSpec | None = None
    due_at: datetime | None = None
    changed_at: datetime | None = None
    outcomes: dict[datetime, Outcome] = field(default_factory=dict)
    planned: list[datetime] = field(default_factory=list)  # the keys of `outcomes`, in order


@dataclass(frozen=True)
class _Hold:
    reason: Message
    stuck: bool
    plan_time: datetime | None = None
    run_id: int | None = None


def first_waits(runs: Sequence[Run]) -> Iterator[Wait]:
    """They are examined after the commit, when runs made together all stand for their times."""
    planned = [run for run in runs if run.kind in PLANNED_KINDS]
    dependencies = Dependency.objects.filter(job__in={run.job_id for run in planned})
    dependent = set(dependencies.values_list("job", flat=True).distinct())
    for run in planned:
        if run.job_id in dependent:
            yield Wait(run=run, kind=Wait.PLANNED_TIME, reason=UNEXAMINED.to_json())


def examine(waits: Sequence[Wait]) -> list[Wait]:
    left = list(_on_dependencies(waits))
    held = {wait.run_id for wait in left}
    if met := [wait for wait in waits if wait.run_id not in held]:
        left += [wait for check in last_checks for wait in check(met)]
    return left


def _on_dependencies(waits: Sequence[Wait]) -> Iterator[Wait]:
    runs = {wait.run_id: wait.run for wait in waits}.values()
    links = defaultdict(list)
    rows = Dependency.objects.filter(job__in={run.job_id for run in runs}).order_by("id")
    for job_id, upstream_id, rule in rows.values_list("job", "upstream", "rule"):
        links[job_id].append((upstream_id, rule))
    jobs = _jobs({*links, *(upstream for found in links.values() for upstream, _ in found)})
    needs, after_themselves = [], {}
    for run in runs:
        for upstream_id, rule in links.get(run.job_id, ()):
            if upstream_id == run.job_id:
                after_themselves[run.pk] = run
            elif upstream := jobs.get(upstream_id):  # unless it was deleted just now
                own = jobs[run.job_id]
                theirs = upstream.spec
                if theirs and run.kind == Kind.BACKFILL:
                    theirs = theirs.timeless
                match = periods.match(rule, run.plan_time, own.spec, theirs, own.zone)
                needs.append((run, upstream, match))
    spans = [(job.pk, min((one.start, *one.times[:1])), one.end) for _, job, one in needs]
    _read_outcomes(jobs, spans)
    holds: dict[tuple[object, ...], _Hold | None] = {}
    for run, upstream, match in needs:
        key = upstream.pk, match.start, match.end, match.only_latest, run.kind
        if key not in holds:
            holds[key] = _hold(upstream, match, backfilling=run.kind == Kind.BACKFILL)
        if hold := holds[key]:
            yield _wait(run, upstream, hold)
    for run_id, planned, outcome in _previous_runs(list(after_themselves)):
        run = after_themselves[run_id]
        if outcome[1] != State.SUCCEEDED:
            yield _wait(run, jobs[run.job_id], _unmet(jobs[run.job_id], planned, outcome))


def examine_chosen_times(waits: Sequence[Wait]) -> Iterator[Wait]:
    """Waits on a time that a higher app has chosen. One on a deleted job is over."""
    jobs = _jobs({wait.on_job_id for wait in waits if wait.on_job_id})
    chosen = [
        (wait.run, jobs[wait.on_job_id], wait.plan_time)
        for wait in waits
        if wait.on_job_id in jobs and wait.plan_time
    ]
    _read_outcomes(jobs, [(job.pk, planned, planned + INSTANT) for _, job, planned in chosen])
    for run, job, planned in chosen:
        outcome = job.outcomes.get(planned)
        if outcome is None or outcome[1] != State.SUCCEEDED:
            yield _wait(run, job, _unmet(job, planned, outcome), Wait.CHOSEN_TIME)


def _wait(run: Run, upstream: _Job, hold: _Hold, kind: str = Wait.PLANNED_TIME) -> Wait:
    return Wait(
        run=run,
        kind=kind,
        on_job_id=upstream.pk,
        on_run_id=hold.run_id,
        plan_time=hold.plan_time,
        reason=hold.reason.to_json(),
        stuck=hold.stuck,
    )


def _jobs(ids: set[int]) -> dict[int, _Job]:
    rows = Job.objects.filter(pk__in=ids).values_list("pk", "name", "space__time_zone")
    jobs = {pk: _Job(pk, name, ZoneInfo(zone)) for pk, name, zone in rows}
    for schedule in Schedule.objects.filter(job__in=jobs):
        job = jobs[schedule.job_id]
        job.spec, job.changed_at = schedule.parsed, schedule.changed_at
        job.due_at = schedule.due_at
    return jobs


def _read_outcomes(jobs: dict[int, _Job], needed: Iterable[tuple[int, datetime, datetime]]) -> None:
    """After the schedules, so that a time planned in between is not taken for one passed over."""
    spans = defaultdict(set)
    for job_id, start, end in needed:
        spans[job_id].add((start, end))
    jobs_by_span = defaultdict(list)
    for job_id, own in spans.items():
        for span in _merged(own):
            jobs_by_span[span].append(job_id)
    if not jobs_by_span:
        return
    wanted = Q()
    for (start, end), ids in jobs_by_span.items():
        wanted |= Q(job__in=ids, plan_time__gte=start, plan_time__lt=end)
    current = PlannedTime.objects.filter(wanted)
    for job_id, planned, run_id, state in current.values_list(
        "job", "plan_time", "run", "run__state"
    ):
        jobs[job_id].outcomes[planned] = run_id, state
    forgotten = ForgottenTime.objects.filter(wanted)
    for job_id, planned, state in forgotten.values_list("job", "plan_time", "state"):
        jobs[job_id].outcomes.setdefault(planned, (None, state))
    for job in jobs.values():
        job.planned = sorted(job.outcomes)


def _merged(spans: Iterable[tuple[datetime, datetime]]) -> list[tuple[datetime, datetime]]:
    merged: list[tuple[datetime, datetime]] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _previous_runs(run_ids: list[int]) -> Iterator[tuple[int, datetime, Outcome]]:
    """A job's first run has none, and a time that its schedule ignored does not count."""
    earlier = Q(job=OuterRef("job"), plan_time__lt=OuterRef("plan_time"))
    kept = PlannedTime.objects.filter(earlier).exclude(run__state=State.IGNORED)
    gone = ForgottenTime.objects.filter(earlier).exclude(state=State.IGNORED)
    last_kept, last_gone = kept.order_by("-plan_time")[:1], gone.order_by("-plan_time")[:1]
    found = Run.objects.filter(pk__in=run_ids).values_list(
        "pk",
        *(Subquery(last_kept.values(name)) for name in ("plan_time", "run", "run__state")),
        *(Subquery(last_gone.values(name)) for name in ("plan_time", "state")),
    )
    for run_id, kept_time, previous, state, gone_time, gone_state in found:
        if gone_time and (kept_time is None or gone_time > kept_time):
            yield run_id, gone_time, (None, gone_state)
        elif kept_time:
            yield run_id, kept_time, (previous, state)


def _hold(job: _Job, match: Match, *, backfilling: bool) -> _Hold | None:
    times = _times_meant(job, match)
    if backfilling:  # its dates may lie before the upstream job existed
        return _hold_on(job, [one for one in times if one in job.outcomes or _is_coming(job, one)])
    if not times and job.spec is None:
        reason = Message(
            "%(job)s has no schedule, and no run for this period. Schedule or backfill it.",
            job=job.name,
        )
        return _Hold(reason, stuck=True)
    end = job.spec.end(job.zone) if job.spec else None
    # Or its last run would stand in for every later period, and nobody would notice.
    if not times or (match.only_latest and end and end <= match.start):
        reason = Message("The schedule of %(job)s is not valid in this period.", job=job.name)
        return _Hold(reason, stuck=True)
    return _hold_on(job, times)


def _hold_on(job: _Job, times: Sequence[datetime]) -> _Hold | None:
    unmet = [one for one in times if job.outcomes.get(one, (None, ""))[1] != State.SUCCEEDED]
    if not unmet:
        return None
    planned = next((one for one in unmet if not _is_coming(job, one)), unmet[0])
    return _unmet(job, planned, job.outcomes.get(planned))


def _times_meant(job: _Job, match: Match) -> Sequence[datetime]:
    """Where an earlier schedule was in force, the runs that it planned stand in."""
    first, last = (bisect_left(job.planned, edge) for edge in (match.start, match.end))
    made = job.planned[first:last]
    if job.spec is None:
        return made[-1:] if match.only_latest else made
    since = job.changed_at
    if since is None or all(one in job.outcomes for one in match.times if one <= since):
        return match.times
    earlier = [one for one in made if one <= since]
    if not earlier:
        return match.times
    times = [*earlier, *(one for one in match.times if one > since)]
    return times[-1:] if match.only_latest else times


def _is_coming(job: _Job, planned: datetime) -> bool:
    if outcome := job.outcomes.get(planned):
        return outcome[1] in UNFINISHED
    return job.due_at is not None and planned >= job.due_at


def _unmet(job: _Job, planned: datetime, outcome: Outcome | None) -> _Hold:
    run_id, state = outcome or (None, None)
    named = {"job": job.name, "time": f"{planned.astimezone(job.zone):%Y-%m-%d %H:%M}"}
    if state in UNFINISHED or (state is None and _is_coming(job, planned)):
        reason = Message("It waits for the run of %(job)s planned for %(time)s.", **named)
        return _Hold(reason, False, planned, run_id)
    if state is None and job.due_at is None:
        reason = Message(
            "%(job)s is offline and has no run for %(time)s. Put it online, or backfill that time.",
            **named,
        )
    elif state is None:
        reason = Message(
            "%(job)s has no run for %(time)s, and will not plan one. Backfill that time.", **named
        )
    elif run_id is None:
        reason = Message(
            "The run of %(job)s for %(time)s did not succeed, and has been deleted. "
            "Backfill that time.",
            **named,
        )
    elif state == State.FROZEN:
        reason = Message(
            "The run of %(job)s for %(time)s was frozen. Resume it, or mark it as succeeded.",
            **named,
        )
    elif state == State.IGNORED:
        reason = Message(
            "The run of %(job)s for %(time)s was ignored. Rerun it, or mark it as succeeded.",
            **named,
        )
    else:
        reason = Message(
            "The run of %(job)s for %(time)s did not succeed. Rerun it, or mark it as succeeded.",
            **named,
        )
    return _Hold(reason, True, planned, run_id)
