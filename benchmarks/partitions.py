"""Imports into partitioned tables against one into a plain table, with a reader alongside."""

import argparse
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg

from benchmarks.stage import SPACE, print_table, staged

LIKE = {"source": "postgresql", "table": "orders"}
BY_DATE = {"primary_key": ["id", "order_date"], "partition_by": "order_date"}
SNAPSHOTS = {"columns": {"taken": "date"}, "primary_key": ["id", "taken"], "partition_by": "taken"}
TABLES = {
    "plain": {"primary_key": ["id", "order_date"]},
    "snapshots": SNAPSHOTS,
    "overwritten": BY_DATE,
    "appended": BY_DATE,
}
DAY = "2020-01-02"
LOADS = [
    ("Overwrite of a plain table", "plain", {}),
    ("All rows as one partition", "snapshots", {"partition": DAY}),
    ("Append, to 365 new days", "appended", {"mode": "append"}),
    ("Overwrite, to 365 new days", "overwritten", {}),
    ("Overwrite of those 365 days", "overwritten", {}),
    ("One day of the 365", "overwritten", {"partition": DAY, "filter": f"order_date = '{DAY}'"}),
]


def longest_read(stage, table, stopped):
    """Seconds, of a query that reads next to nothing."""
    longest = 0.0
    with psycopg.connect(stage.warehouse_url, autocommit=True) as connection:
        while not stopped.wait(0.1):
            started = time.monotonic()
            connection.execute(f"select from {table} where false")
            longest = max(longest, time.monotonic() - started)
    return longest


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    results = []
    with staged() as stage, ThreadPoolExecutor(1) as pool:
        stage.fill("postgresql", "orders", rows)
        # The orders span five years. These are made to span one.
        days = "date '2020-01-01' + (id % 365)::integer"
        stage.sql(f"update orders set order_date = {days}", stage.urls["postgresql"])
        stage.sql("vacuum full analyze orders", stage.urls["postgresql"])
        stage.apply(tables=[{"name": f"stg.{n}", "like": LIKE} | t for n, t in TABLES.items()])
        for title, name, config in LOADS:
            table, stopped = f"{SPACE}_stg.{name}", threading.Event()
            stage.add_import("load", "postgresql", "orders", f"stg.{name}", **config)
            reader = pool.submit(longest_read, stage, table, stopped)
            try:
                seconds = stage.run("load")
            finally:
                stopped.set()
            if stage.sql(f"select count(*) from {table}") != [(rows,)]:
                raise SystemExit(f"{table} holds other rows than the source.")
            [(parts,)] = stage.sql(f"select count(day) from headrace.partitions_of('{table}')")
            results.append([title, f"{seconds:.2f}", f"{reader.result():.2f}", str(parts)])
    print_table(["Load", "Seconds", "A reader's longest wait, s", "Partitions"], results)


if __name__ == "__main__":
    main()
