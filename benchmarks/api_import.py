"""A million records from a paged API on loopback: Headrace against dlt's REST source."""

import argparse
import json

from benchmarks import peers
from benchmarks.scale import MOST_MEGABYTES, run_watched
from benchmarks.stage import SPACE, print_table, staged, verdict
from tests.support.apis import serving

PAGE_RECORDS = 1000
TYPES = {
    "id": "bigint",
    "buyer": "text",
    "amount": "numeric",
    "paid": "boolean",
    "note": "text",
    "created_at": "timestamptz",
}


def page_of(numbers):
    records = [
        {
            "id": number,
            "buyer": f"buyer {number % 9973}",
            "amount": number % 10_000 / 4,
            "paid": number % 3 == 0,
            "note": None if number % 5 else "加急",
            "created_at": f"2026-03-{number % 28 + 1:02}T01:30:00Z",
        }
        for number in numbers
    ]
    return json.dumps({"data": records}).encode()


def prepare(stage, url):
    source = {
        "name": "orders",
        "url": f"{url}/orders",
        "records": "$.data[*]",
        "paging": {"type": "page"},
        "fields": {name: {"path": f"$.{name}", "type": kind} for name, kind in TYPES.items()},
    }
    node = {"name": "pull", "type": "api_import", "source": "orders", "target": "stg.orders"}
    stage.apply(
        sources=[source],
        tables=[{"name": "stg.orders", "columns": TYPES}],
        jobs=[{"name": "pull", "nodes": [node]}],
    )
    stage.urls["api"] = url


def require_all(stage, table, rows):
    if stage.sql(f"select count(*), sum(id) from {table}") != [(rows, sum(range(rows)))]:
        raise SystemExit(f"{table} holds other records than the API has.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--without-dlt", action="store_true")
    options = parser.parse_args()
    dlt_python = None if options.without_dlt else peers.install_dlt()
    numbers = range(options.rows)
    pages = [page_of(numbers[start : start + PAGE_RECORDS]) for start in numbers[::PAGE_RECORDS]]

    def answer(request):
        index = int(request.query["page"]) - 1
        return pages[index] if index < len(pages) else page_of([])

    with serving(answer) as server, staged() as stage:
        prepare(stage, server.url)
        seconds, megabytes = run_watched(stage, "pull")
        require_all(stage, f"{SPACE}_stg.orders", options.rows)
        print_table(["Headrace, s", "Worker, peak MB"], [[f"{seconds:.1f}", f"{megabytes:.0f}"]])
        met = [
            verdict(f"{megabytes:.0f} MB, under {MOST_MEGABYTES} MB", megabytes < MOST_MEGABYTES)
        ]
        if dlt_python:
            _, peer = peers.dlt(stage, "api", dlt_python, "dlt_api_import.py")
            require_all(stage, "peer.orders", options.rows)
            met.append(verdict(f"{seconds:.1f} s, at most dlt's {peer:.1f} s", seconds <= peer))
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
