"""How debug runs plug into the engine, the SQL node and flows."""

from jobs import signals as job_signals
from jobs.engine import tick, transitions
from nodes.sql import node as sql_node
from workflows import signals
from workflows.debugging import holds, services

transitions.holders.append(holds.on_resuming)
tick.duties.append(holds.tend_debug_runs)
job_signals.runs_ended.connect(holds.notice_runs)
job_signals.runs_held.connect(holds.notice_runs)
signals.jobs_moved.connect(services.forget_moved)
sql_node.row_keepers.append(services.keeps_rows)
