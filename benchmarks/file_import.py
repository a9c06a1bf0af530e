"""A CSV file of a million rows into a table: Headrace against psql's \\copy."""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from benchmarks import orders, peers
from benchmarks.scale import MOST_MEGABYTES, run_watched
from benchmarks.stage import SHOP, SPACE, print_table, staged, verdict

MOST_OF_PSQL = 2
TARGET = f"{SPACE}_stg.orders"
PSQL, OVERWRITE, APPEND = "psql \\copy", "Headrace, overwrite", "Headrace, append"
# What is exported into each file. Only the first is given to psql.
FILES = {
    "clean": "*",
    "reordered": ", ".join(reversed(orders.TYPES)),
    "respelled": ", ".join(orders.TYPES).replace(
        "order_date", """to_char(order_date, 'YYYY"年"FMMM"月"FMDD"日"') as order_date"""
    ),
}
JOBS = {
    OVERWRITE: ("clean", "overwrite"),
    APPEND: ("clean", "append"),
    "Headrace, overwrite, columns in another order": ("reordered", "overwrite"),
    "Headrace, overwrite, dates as 2026年3月1日": ("respelled", "overwrite"),
}


def prepare(stage, folder, rows):
    stage.fill("postgresql", "orders", rows)
    stage.apply(folders=["inbox"], tables=[{"name": "stg.orders", "columns": orders.TYPES}])
    for name, values in FILES.items():
        path = folder / f"{name}.csv"
        peers.psql(stage, f"\\copy (select {values} from orders) to '{path}' csv header", SHOP)
        stage.installation.command("files", "put", str(path), "inbox")
    for name, mode in JOBS.values():
        node = {"name": "load", "type": "file_import", "folder": "inbox", "mode": mode}
        node |= {"pattern": f"{name}.csv", "target": "stg.orders"}
        stage.apply(jobs=[{"name": f"{name}_{mode}", "nodes": [node]}])


def one_round(stage, clean, expected):
    """Each contender's name, seconds, and a worker's peak megabytes."""
    for name in (PSQL, *JOBS):
        stage.empty(TARGET)
        if name == PSQL:
            yield name, peers.psql(stage, f"\\copy {TARGET} from '{clean}' csv header"), 0
        else:
            yield name, *run_watched(stage, "_".join(JOBS[name]))
        if stage.sql(orders.checksum(TARGET)) != expected:
            raise SystemExit(f"{name} loaded other values than the file has.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    seconds, peak = defaultdict(list), 0
    with tempfile.TemporaryDirectory(prefix="headrace-benchmark-") as folder, staged() as stage:
        prepare(stage, Path(folder), options.rows)
        clean = Path(folder, "clean.csv")
        print(f"{options.rows:,} rows, {clean.stat().st_size / 1e6:.0f} MB.", end="\n\n")
        expected = stage.sql(orders.checksum("orders"), stage.urls["postgresql"])
        for _ in range(options.rounds):
            for name, taken, megabytes in one_round(stage, clean, expected):
                seconds[name].append(taken)
                peak = max(peak, megabytes)
    ratios = {name: median(times) / median(seconds[PSQL]) for name, times in seconds.items()}
    print_table(
        ["CSV into a table", "Median s", "Range s", "× psql"],
        [
            [name, f"{median(s):.2f}", f"{min(s):.2f}–{max(s):.2f}", f"{ratios[name]:.2f}"]
            for name, s in seconds.items()
        ],
    )
    worst = max(ratios[OVERWRITE], ratios[APPEND])
    met = [
        verdict(f"{worst:.2f}× psql's time, at most {MOST_OF_PSQL}×", worst <= MOST_OF_PSQL),
        verdict(f"{peak:.0f} MB in a worker, under {MOST_MEGABYTES} MB", peak < MOST_MEGABYTES),
    ]
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
