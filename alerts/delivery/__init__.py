"""Getting messages out.

`enqueue` stores a delivery in the transaction that notices the event. The tick only starts a
thread for each outlet that has something due, so it never waits for a server.
"""

from alerts.delivery.notices import Notice, enqueue
from alerts.delivery.trying import send_test

__all__ = ["Notice", "enqueue", "send_test"]
