"""What a trivial shell node costs, and what a script that prints 1 GB does to worker and page."""

import argparse
import time
from statistics import median

from benchmarks.stage import print_table, staged, verdict

NODES = 30
MOST_MILLISECONDS = 100
MOST_GROWTH_MB = 50
MOST_WATCH_SECONDS = 1
FLOOD = "yes 'a line of output that is forty-two bytes.' | head -c 1G"


def largest_worker_mb(stage):
    return max(one.memory_info().rss for one in stage.installation.processes("worker")) / 2**20


def flood(stage):
    """Follow the run as its page does. Gives seconds, growth in MB, and the slowest poll."""
    before = peak = largest_worker_mb(stage)
    started, slowest, cursor = time.monotonic(), 0, 0
    run = stage.api.post(f"jobs/{stage.api.job('flood')['id']}/runs/")
    while not run["finished"]:
        asked = time.monotonic()
        watched = stage.api.get(f"runs/{run['id']}/watch/?after={cursor}")
        slowest = max(slowest, time.monotonic() - asked)
        cursor = watched["logs"][-1]["id"] if watched["logs"] else cursor
        run, peak = watched["run"], max(peak, largest_worker_mb(stage))
        time.sleep(0.1)
    if run["state"] != "succeeded":
        raise SystemExit(f"The script did not succeed: {run}")
    return time.monotonic() - started, peak - before, slowest


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    chain = [
        {"name": f"n{n}", "type": "shell", "script": "true", "after": [f"n{n - 1}"] if n else []}
        for n in range(NODES)
    ]
    loud = [{"name": "loud", "type": "shell", "script": FLOOD}]
    with staged() as stage:
        stage.apply(jobs=[{"name": "chain", "nodes": chain}, {"name": "flood", "nodes": loud}])
        each = median(stage.run("chain") / NODES * 1000 for _ in range(options.rounds))
        seconds, growth, slowest = flood(stage)
    print_table(
        ["Median ms a shell node", "1 GB printed in s", "Worker grew by MB", "Slowest poll s"],
        [[f"{each:.0f}", f"{seconds:.1f}", f"{growth:.0f}", f"{slowest:.2f}"]],
    )
    met = [
        verdict(f"at most {MOST_MILLISECONDS} ms a node", each <= MOST_MILLISECONDS),
        verdict(f"the worker grows by at most {MOST_GROWTH_MB} MB", growth <= MOST_GROWTH_MB),
        verdict(f"no poll takes over {MOST_WATCH_SECONDS} s", slowest <= MOST_WATCH_SECONDS),
    ]
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
