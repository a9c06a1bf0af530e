from contextlib import contextmanager
from uuid import uuid4

import pytest

from headrace.core.cancellation import Cancellation
from headrace.warehouse.gates import open_gate
from headrace.warehouse.sessions import open_session
from headrace.warehouse.tables import find_table

ORDERS = """
headrace: 1
tables:
  - name: stg.orders
    comment: What was sold
    columns:
      id: bigint
      amount: {type: "numeric(10,2)", comment: With tax}
      note: text
    primary_key: [id]
    indexes: [[amount, id], {columns: [note], unique: true}]
"""


@pytest.fixture
def orders(actor, apply_yaml, warehouse_sql):
    """stg.orders with the ids 1, 2 and 3."""
    apply_yaml(ORDERS)
    warehouse_sql("insert into {stg}.orders values (1, 1.5, 'a'), (2, 2.25, 'b'), (3, null, null)")
    return find_table(actor, "stg.orders")


@pytest.fixture
def ids(warehouse_sql):
    return lambda: [row[0] for row in warehouse_sql("select id from {stg}.orders order by id")]


@pytest.fixture
def session_of(stores):
    @contextmanager
    def session(actor, *, read_only=False, cancellation=None, token=None):
        token = token or open_gate(uuid4(), 1).token
        with open_session(actor, token, cancellation or Cancellation(), read_only=read_only) as one:
            yield one

    return session
