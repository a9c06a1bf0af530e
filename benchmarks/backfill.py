"""Planning a backfill of 365 days for 20 jobs, and starting a scheduled run while it works."""

import argparse
import time
from datetime import UTC, datetime, timedelta

from benchmarks.stage import print_table, staged, verdict

NODES = [
    {"name": "one", "type": "sql", "script": "select count(*) from generate_series(1, 500000)"}
]


def tree(count):
    """Each job has two that depend on it, so that many can run at once."""
    for number in range(count):
        job = {"name": f"job {number}", "schedule": {"cron": ["30 1 * * *"]}, "nodes": NODES}
        yield job | ({"depends_on": [{"job": f"job {(number - 1) // 2}"}]} if number else {})


def timed(call, *arguments, **body):
    started = time.perf_counter()
    return call(*arguments, **body), time.perf_counter() - started


def delay_of_a_scheduled_run(api):
    job = api.job("punctual")["id"]
    api.post(f"jobs/{job}/online/")
    while not (runs := api.get("runs/", job=job, state="succeeded")["results"]):
        time.sleep(0.5)
    planned, ended = (datetime.fromisoformat(runs[-1][key]) for key in ("plan_time", "finished_at"))
    return (ended - planned).total_seconds()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--jobs", type=int, default=20)
    options = parser.parse_args()
    last = datetime.now(UTC).date() - timedelta(days=2)
    with staged() as stage:
        api, jobs = stage.api, list(tree(options.jobs))
        quick = [NODES[0] | {"script": "select 1"}]
        punctual = {"name": "punctual", "schedule": {"cron": ["* * * * *"]}, "nodes": quick}
        stage.apply(jobs=[*jobs, punctual])
        for job in jobs:
            api.post(f"jobs/{api.job(job['name'])['id']}/submit/")
        request = {
            "jobs": [api.job("job 0")["id"]],
            "first_day": str(last - timedelta(days=options.days - 1)),
            "last_day": str(last),
            "downstream": True,
            "at_once": 32,
        }
        _, previewing = timed(api.post, "backfills/preview/", **request)
        backfill, planning = timed(api.post, "backfills/", **request)
        delay = delay_of_a_scheduled_run(api)
        backfill = api.get(f"backfills/{backfill['id']}/")
    print_table(
        [f"{options.days} days of {options.jobs} jobs", "Seconds"],
        [
            ["Previewed", f"{previewing:.2f}"],
            [f"{backfill['total']:,} runs planned, and the first started", f"{planning:.2f}"],
            ["A scheduled run beside it: from its time to its end", f"{delay:.2f}"],
        ],
    )
    met = [
        verdict("planned within 5 s", planning <= 5),
        verdict("the backfill was at work meanwhile", backfill["state"] == "running"),
        verdict("a scheduled run is done within 3 s", delay <= 3),
    ]
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
