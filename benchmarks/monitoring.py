"""How fast the overview and the list of runs answer when very many runs are stored."""

import argparse
import time
from datetime import UTC, datetime, timedelta
from statistics import median
from urllib.parse import urlsplit

import requests

from benchmarks.stage import SPACE, print_table, staged, verdict
from headrace.local import postgres

MOST_MILLISECONDS = 300
PASSWORD = "only for this benchmark"
PAGES, REST = f"/s/{SPACE}/", f"/api/v1/spaces/{SPACE}/"

# Rows are copies of the one real job, run and node, but for the columns given here.
_JOBS = {"name": "'job_' || n"}
_RUNS = {
    "job_id": "(select min(id) from jobs_job) + n % {jobs}",
    "kind": "case when n % 20 = 0 then 'manual' else 'scheduled' end",
    "state": "case when n % 31 = 0 then 'failed' when n % 199 = 0 then 'timed_out' "
    "when n % 211 = 0 then 'cancelled' else 'succeeded' end",
    **dict.fromkeys(["plan_time", "created_at", "queued_at", "started_at"], "{planned}"),
    "finished_at": "{planned} + (1 + n % {jobs} % 60) * (1 + n % 97 / 97.0) * interval '1 s'",
}
_NODES = {"run_id": "(select min(id) from jobs_run) + n", "receipt_key": "gen_random_uuid()"}


def copy_row(sql, table, count, changed, **values):
    names = sql(
        "select column_name from information_schema.columns "
        f"where table_name = '{table}' and column_name <> 'id'"
    )
    columns = {f'"{name}"': changed.get(name, f'"{name}"').format(**values) for (name,) in names}
    sql(
        "set session_replication_role = replica; "  # checking the foreign keys would take minutes
        f"insert into {table} ({', '.join(columns)}) select {', '.join(columns.values())} "
        f"from generate_series(1, {count}) n, (select * from {table} limit 1) model order by n"
    )


def fill(stage, runs, jobs, days):
    port = urlsplit(stage.warehouse_url).port
    url = postgres.url_of(stage.installation.home, port, postgres.METADATA)

    def sql(statement):
        return stage.sql(statement, url)

    node = {"name": "total", "type": "sql", "script": "select 1"}
    stage.apply(settings={"keep_runs_days": None, "keep_logs_days": None})
    stage.apply(jobs=[{"name": "model", "nodes": [node]}])
    stage.run("model")
    planned = f"now() - interval '3 min' - ({runs} - n) * interval '{days} days' / {runs}"
    copy_row(sql, "jobs_job", jobs - 1, _JOBS)
    copy_row(sql, "jobs_run", runs - 1, _RUNS, jobs=jobs, planned=planned)
    copy_row(sql, "jobs_noderun", runs - 1, _NODES)
    sql("vacuum analyze")  # as autovacuum does to a table that grows over time
    sql("checkpoint")


def signed_in(url, user="admin"):
    session = requests.Session()
    session.trust_env = False
    session.get(f"{url}/sign-in/")
    form = {"username": user, "password": PASSWORD}
    session.post(f"{url}/sign-in/", form | {"csrfmiddlewaretoken": session.cookies["csrftoken"]})
    return session


def cases(job, runs):
    last_week = datetime.now(UTC).date() - timedelta(days=7)
    middle = runs // 100
    yield from (f"{REST}overview/?period={period}" for period in ("today", "24h", "7d", "30d"))
    yield from (PAGES, f"{PAGES}overview/", f"{PAGES}runs/", f"{REST}runs/")
    for query in [
        f"job={job}",
        "state=failed,timed_out",
        "state=succeeded",
        "state=succeeded&ended=7d",
        f"kind=manual&first={last_week}",
        *(f"sort={key}" for key in ("job", "state", "-date", "-started", "-duration")),
        "state=cancelled&sort=duration",
        f"page={middle}",
        f"page={middle}&sort=-duration",
        f"page={middle}&sort=job",
    ]:
        yield f"{PAGES}runs/?{query}"


def milliseconds(session, url):
    started = time.perf_counter()
    reply = session.get(url, allow_redirects=False)
    if reply.status_code != 200:
        raise SystemExit(f"{url} answered {reply.status_code}.")
    return (time.perf_counter() - started) * 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1_000_000)
    parser.add_argument("--jobs", type=int, default=1000)
    parser.add_argument("--days", type=int, default=100, help="that the runs are spread over")
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    with staged(HEADRACE_ADMIN_PASSWORD=PASSWORD) as stage:
        fill(stage, options.runs, options.jobs, options.days)
        url = stage.installation.url
        session = signed_in(url)
        times = {
            path: [milliseconds(session, url + path) for _ in range(options.rounds)]
            for path in cases(stage.api.job("model")["id"], options.runs)
        }
    print_table(
        [f"With {options.runs:,} runs of {options.jobs:,} jobs", "Median ms", "Slowest ms"],
        [[f"`{path}`", f"{median(ms):.0f}", f"{max(ms):.0f}"] for path, ms in times.items()],
    )
    worst = max(map(median, times.values()))
    target = f"the slowest median is {worst:.0f} ms, at most {MOST_MILLISECONDS} ms"
    raise SystemExit(not verdict(target, worst <= MOST_MILLISECONDS))


if __name__ == "__main__":
    main()
