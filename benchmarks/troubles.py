"""Imports under trouble: scattered bad rows, a distant source, and a watermark's boundary."""

import argparse
from statistics import median

from benchmarks import orders
from benchmarks.distance import ROUND_TRIP_SECONDS, WINDOW_BYTES, distant
from benchmarks.stage import SPACE, print_table, staged, verdict

BAD_ROWS = 100
MOST_OF_CLEAN = 2.0
STREAMS = (1, 2, 5, 15)
# The distant source sends this part of the table, or one stream would take minutes.
DISTANT_PART = 5


def columns(**changed):
    return {
        name: {"type": spelled} | changed.get(name, {})
        for name, spelled in (orders.TYPES | {"status": "varchar(32)"}).items()
    }


def timed(stage, job, rows, rounds):
    """The median seconds of a job that loads the table of its own name."""
    table, times = f"{SPACE}_stg.{job}", []
    for _ in range(rounds):
        stage.empty(table)
        times.append(stage.run(job))
        if stage.sql(f"select count(*) from {table}") != [(rows,)]:
            raise SystemExit(f"{job} did not load {rows} rows.")
    stage.empty(table)
    return median(times)


def add(stage, job, target_columns, source="postgresql", table="orders", **config):
    stage.apply(tables=[{"name": f"stg.{job}", "columns": target_columns}])
    stage.add_import(job, source, table, f"stg.{job}", **config)


def bad_rows(stage, rows, rounds):
    """Each fault is loaded into a table that takes it and into one that does not."""
    faults = {
        "NULL, in binary rows": (columns(), columns(customer_id={"nullable": False})),
        "Too long, in text rows": (
            columns(status={"type": "varchar(20)"}),
            columns(status={"type": "varchar(16)"}),
        ),
    }
    lines, ratios = [], []
    for number, (fault, (lenient, strict)) in enumerate(faults.items()):
        add(stage, f"clean{number}", lenient)
        add(stage, f"bad{number}", strict, max_bad_rows=BAD_ROWS)
        clean = timed(stage, f"clean{number}", rows, rounds)
        bad = timed(stage, f"bad{number}", rows - BAD_ROWS, rounds)
        ratios.append(bad / clean)
        lines.append([fault, f"{clean:.2f}", f"{bad:.2f}", f"{ratios[-1]:.2f}"])
    print_table(["Fault", "Clean s", f"With {BAD_ROWS} bad rows s", "× clean"], lines)
    target = f"{max(ratios):.2f}× the clean time, at most {MOST_OF_CLEAN}×"
    return verdict(target, max(ratios) <= MOST_OF_CLEAN)


def latency(stage, rows, rounds):
    rows //= DISTANT_PART
    stage.fill("postgresql", "far", rows)
    seconds = {}
    with distant(stage.urls["postgresql"]) as url:
        stage.apply(sources=[{"name": "far", "url": url}])
        for streams in STREAMS:
            target = columns(status={"type": orders.TYPES["status"]})
            add(stage, f"far{streams}", target, "far", "far", concurrency=streams)
            seconds[streams] = timed(stage, f"far{streams}", rows, rounds)
    line = f"{ROUND_TRIP_SECONDS * 1000:.0f} ms round trip, {WINDOW_BYTES // 1024} kB window"
    print_table(
        [f"Streams for {rows:,} rows, {line}", "Median s", "× as fast as one"],
        [[str(n), f"{taken:.2f}", f"{seconds[1] / taken:.1f}"] for n, taken in seconds.items()],
    )


def watermark(stage, rows):
    stage.sql("create index on orders (created_at)", stage.urls["postgresql"])
    add(stage, "plain", columns(), mode="append")
    add(stage, "marked", columns(), mode="append", watermark="created_at", look_back="1d")
    seconds = {
        "Append": timed(stage, "plain", rows, 1),
        "First load with a watermark": timed(stage, "marked", rows, 1),
        "Next run, with no new row": timed(stage, "marked", 0, 1),
    }
    print_table(["Load", "s"], [[name, f"{taken:.2f}"] for name, taken in seconds.items()])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=["bad-rows", "latency", "watermark"])
    options = parser.parse_args()
    met = True
    with staged() as stage:
        stage.fill("postgresql", "orders", options.rows)
        step = options.rows // BAD_ROWS
        for statement in [
            "alter table orders alter status type varchar(32), alter customer_id drop not null",
            "update orders set customer_id = null, status = repeat('x', 18) "
            f"where id % {step} = {step // 2} and id <= {step * BAD_ROWS}",
            "cluster orders using orders_pkey",
            "vacuum (freeze, analyze) orders",
        ]:
            stage.sql(statement, stage.urls["postgresql"])
        if options.only in (None, "bad-rows"):
            met = bad_rows(stage, options.rows, options.rounds)
            print()
        if options.only in (None, "latency"):
            latency(stage, options.rows, options.rounds)
        if options.only in (None, "watermark"):
            watermark(stage, options.rows)
    raise SystemExit(not met)


if __name__ == "__main__":
    main()
