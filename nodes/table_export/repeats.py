"""Keeping a second attempt from doubling the rows that an earlier one left in the target."""

import re
import threading

from django.db import connections

from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from headrace.warehouse.errors import GateClosed
from jobs.context import NodeContext
from jobs.models import Attempt
from jobs.states import State
from nodes.table_export.plan import Plan

_CLEARS = re.compile(
    r"(alter\b.*\b)?(delete|truncate|drop)\b|db\.getCollection\(\S+\)\.deleteMany\(", re.I | re.S
)


class Repeats:
    def __init__(self, context: NodeContext) -> None:
        self._context = context
        self._attempt = Attempt.objects.filter(pk=context.attempt_id)
        self._thread = threading.current_thread()

    def require_safe(self, plan: Plan) -> None:
        attempt = self._attempt.select_related("node__run").get()
        earlier = attempt.node.attempts.filter(pk__lt=attempt.pk)
        last = earlier.filter(left_rows=True).last()
        if last is None or plan.exporter.repeatable(plan.order):
            return
        refusal = Message(
            "An earlier attempt may have left rows in %(target)s, and sending them again "
            "would double them. Remove them, then resume the run. With overwrite by key, "
            "or a pre-SQL that deletes them, this node can be retried.",
            target=plan.order.target.name,
        )
        # An attempt that failed for another reason has told nobody about those rows.
        held = earlier.filter(pk__gt=last.pk, error__template=refusal.template)
        if any(map(_CLEARS.match, plan.order.pre_sql)):
            warning = Message(
                "An earlier attempt may have left rows in the target. They are doubled unless "
                "the pre-SQL removes them."
            )
        elif held.filter(finished_at__lt=attempt.node.run.queued_at).exists():
            # It was held back, and somebody has resumed the run since.
            warning = Message(
                "An earlier attempt may have left rows in the target. They are doubled unless "
                "they were removed."
            )
        else:
            raise HeadraceError(refusal)
        self._context.report.log(warning, "warning")

    def mark(self) -> None:
        """Stored before the rows leave, so that it holds even if the worker is killed."""
        try:
            if not self._attempt.filter(state=State.RUNNING).update(left_rows=True):
                raise GateClosed
        finally:
            if threading.current_thread() is not self._thread:
                connections.close_all()

    def unmark(self) -> None:
        self._attempt.update(left_rows=False)
