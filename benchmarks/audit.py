"""How fast the audit log answers when very many entries are stored."""

import argparse
from datetime import UTC, datetime, timedelta
from statistics import median
from urllib.parse import urlsplit

from benchmarks.monitoring import (
    MOST_MILLISECONDS,
    PAGES,
    PASSWORD,
    REST,
    copy_row,
    milliseconds,
    signed_in,
)
from benchmarks.stage import print_table, staged, verdict
from headrace.local import postgres

# Rows are copies of one real entry, all in one space, but for the columns given here.
_ENTRIES = {
    "at": "now() - interval '365 days' * (1 - n::float / {entries})",
    "user": "'user_' || n % 50",
    "category": "case when n % 500 = 0 then 'access' when n % 3 = 0 then 'run' else 'change' end",
    "name": "'job_' || n % 1000",
    "words": "'user_' || n % 50 || ' nightly 10.0.0.' || n % 250 || ' job_' || n % 1000",
}


def fill(stage, entries):
    url = postgres.url_of(
        stage.installation.home, urlsplit(stage.warehouse_url).port, postgres.METADATA
    )

    def sql(statement):
        return stage.sql(statement, url)

    stage.api.post("jobs/", name="model")
    copy_row(sql, "audit_entry", entries - 1, _ENTRIES, entries=entries)
    sql("vacuum analyze")  # as autovacuum does to a table that grows over time
    sql("checkpoint")


def cases():
    day = datetime.now(UTC).date() - timedelta(days=200)
    page = f"{PAGES}settings/audit/"
    yield page
    for query in [
        "page=200",
        "user=user_7",
        "category=access",
        f"first={day}&last={day}",
        "search=job_777",
        "search=nowhere",
    ]:
        yield f"{page}?{query}"
    yield from (f"{REST}audit/", "/admin/audit/entry/")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    with staged(HEADRACE_ADMIN_PASSWORD=PASSWORD) as stage:
        fill(stage, options.entries)
        url = stage.installation.url
        session = signed_in(url)
        times = {
            path: [milliseconds(session, url + path) for _ in range(options.rounds)]
            for path in cases()
        }
    print_table(
        [f"With {options.entries:,} entries", "Median ms", "Slowest ms"],
        [[f"`{path}`", f"{median(ms):.0f}", f"{max(ms):.0f}"] for path, ms in times.items()],
    )
    worst = max(map(median, times.values()))
    target = f"the slowest median is {worst:.0f} ms, at most {MOST_MILLISECONDS} ms"
    raise SystemExit(not verdict(target, worst <= MOST_MILLISECONDS))


if __name__ == "__main__":
    main()
