"""How backfills plug into the engine."""

from jobs.engine import tick
from jobs.signals import runs_ended
from scheduling.backfills import progress

# After the queues are looked at, so that scheduled runs have the first choice of slots.
tick.duties.insert(tick.duties.index(tick.wake_idle_processes), progress.advance_backfills)
tick.duties.append(progress.forget_old_backfills)
runs_ended.connect(progress.notice_ended)
