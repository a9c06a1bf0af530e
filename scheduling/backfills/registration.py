"""How backfills plug into the engine."""

from jobs.engine import holding, tick, transitions
from jobs.signals import runs_ended
from scheduling.backfills import holds, progress
from scheduling.upstream import matching

# After the queues are looked at, so that scheduled runs have the first choice of slots.
tick.duties.insert(tick.duties.index(tick.wake_idle_processes), progress.advance_backfills)
tick.duties.append(progress.forget_old_backfills)
runs_ended.connect(progress.notice_ended)
transitions.holders.append(holds.first_waits)
matching.last_checks.append(holds.last_check)
# A run that has given way is matched afresh, since the backfill may have replaced what it needs.
holding.examiners.update(dict.fromkeys(holds.KINDS, matching.examine))
