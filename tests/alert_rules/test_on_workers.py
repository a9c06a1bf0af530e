"""A real import, on real workers, alerting through the real tick."""

import pytest

from tests.support import wait_until

pytestmark = pytest.mark.slow

DOCUMENT = """
headrace: 1
sources:
  - {name: shop, url: "URL", password_env: PASSWORD}
tables:
  - {name: stg.orders, columns: {id: integer}}
jobs:
  - name: orders
    nodes:
      - {name: pull, type: table_import, source: shop, table: orders, target: stg.orders}
    alerts:
      - {when: row_count, node: pull, comparison: "=", rows: 0, manual_runs: true, channel: webhook}
"""


def test_an_import_of_no_rows_alerts(postgres_source, new_channel, chat, apply_yaml, run_job):
    new_channel("webhook")
    postgres_source.execute("create table orders as select 1 as id")
    apply_yaml(DOCUMENT.replace("URL", postgres_source.url), PASSWORD=postgres_source.password)
    run_job("orders")
    postgres_source.execute("delete from orders")
    run_job("orders")
    (message,) = wait_until(lambda: chat.messages)
    assert b"Rows written by pull: 0." in message.raw
