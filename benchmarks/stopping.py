"""How soon the work itself is over after a run is stopped: a query, a transfer, a process tree."""

import argparse
import time
from statistics import median

import psutil

from benchmarks import orders
from benchmarks.stage import print_table, staged, verdict
from tests.support import wait_until

MOST_SECONDS = 2
ROWS = 2_000_000
ENDLESS = "select count(*) from generate_series(1, 1000000) a, generate_series(1, 1000000) b"
AT_WORK = """
    select pid, query_start from pg_stat_activity
    where state = 'active' and backend_type = 'client backend'
        and query_start < now() - interval '0.5 s'
"""
SLEEP = ["sleep", "86399"]
CHILDREN = "{0} & setsid {0} & wait".format(" ".join(SLEEP))


def sleepers(stage):
    workers = stage.installation.processes("worker")
    return {
        child
        for worker in workers
        for child in worker.children(recursive=True)
        if child.name() == SLEEP[0]
    }


def watch_statements(stage):
    at_work = wait_until(lambda: set(stage.sql(AT_WORK)))
    return lambda: not at_work & set(stage.sql(AT_WORK))


def watch_processes(stage):
    wait_until(lambda: len(sleepers(stage)) == 2)
    found = sleepers(stage)
    return lambda: not psutil.wait_procs(found, timeout=0)[1]


# Each has its node, and what waits for the work to begin and then tells whether it is over.
CASES = {
    "A query": ({"type": "sql", "script": ENDLESS}, watch_statements),
    "A table import": (
        {"type": "table_import", "source": "postgresql", "table": "orders", "target": "stg.plain"},
        watch_statements,
    ),
    "A script with children": ({"type": "shell", "script": CHILDREN}, watch_processes),
    "One that ignores the signal": (
        {"type": "shell", "script": f"trap '' TERM INT; {CHILDREN}"},
        watch_processes,
    ),
}


def stop(stage, job, watch):
    """Seconds from the request until the work is gone and the run is cancelled."""
    run = f"runs/{stage.api.post(f'jobs/{job}/runs/')['id']}/"
    is_over = watch(stage)
    asked = time.perf_counter()
    stage.api.post(f"{run}stop/")
    wait_until(lambda: is_over() and stage.api.get(run)["state"] == "cancelled")
    return time.perf_counter() - asked


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    taken = {}
    with staged() as stage:
        stage.apply(tables=[{"name": "stg.plain", "columns": orders.TYPES}])
        stage.fill("postgresql", "orders", ROWS)
        for name, (node, watch) in CASES.items():
            stage.apply(jobs=[{"name": name, "nodes": [{"name": "work"} | node]}])
            job = stage.api.job(name)["id"]
            taken[name] = [stop(stage, job, watch) for _ in range(options.rounds)]
    print_table(
        ["Stopping", "Median s", "Slowest s"],
        [[name, f"{median(all_):.2f}", f"{max(all_):.2f}"] for name, all_ in taken.items()],
    )
    slowest = max(map(max, taken.values()))
    met = verdict(f"over in {slowest:.2f} s, at most {MOST_SECONDS} s", slowest <= MOST_SECONDS)
    raise SystemExit(not met)


if __name__ == "__main__":
    main()
