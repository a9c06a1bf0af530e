"""A million documents to MongoDB and back: Headrace's import against dlt's."""

import argparse
from collections import defaultdict
from statistics import median

from benchmarks import orders, peers
from benchmarks.scale import MOST_MEGABYTES, run_watched
from benchmarks.stage import SHOP, SPACE, print_table, staged, verdict
from headrace.local.processes import LOOPBACK
from tests.support.mongod import mongod

LEAST_OVER_DLT = 2
DLT_PACKAGES = ["pymongo==4.20.3", "pymongoarrow==1.15.0", "pyarrow==25.0.1"]
TYPES = orders.TYPES | dict.fromkeys(["order_date", "created_at"], "timestamptz(3)")
SENT, BACK = f"{SPACE}_stg.sent", f"{SPACE}_stg.back"
EXPORT, IMPORT, DLT = "Headrace, export", "Headrace, import", "dlt, import"


def checksum(stage, table):
    return stage.sql(orders.checksum(f"(select {', '.join(TYPES)} from {table})"))


def export(stage, rows):
    """Fills the collection, whose documents get an ObjectId each."""
    source = {"name": "mongodb", "url": stage.urls["mongodb"]}
    stage.apply(sources=[source], tables=[{"name": "stg.sent", "columns": TYPES}])
    for statement in orders.in_postgresql("public.orders", rows):
        stage.sql(statement)
    stage.sql(f"insert into {SENT} select * from public.orders; drop table public.orders")
    node = {"name": "push", "type": "table_export", "table": "stg.sent", "source": "mongodb"}
    node |= {"target": "orders", "split_column": "id"}
    stage.apply(jobs=[{"name": "push", "nodes": [node]}])
    return run_watched(stage, "push")


def measure(stage, options):
    dlt_python = None if options.without_dlt else peers.install_dlt("dlt-mongodb", DLT_PACKAGES)
    seconds, peaks = defaultdict(list), defaultdict(list)

    def note(name, taken, peak):
        seconds[name].append(taken)
        peaks[name].append(peak)

    note(EXPORT, *export(stage, options.rows))
    like = {"source": "mongodb", "table": "orders"}
    stage.apply(tables=[{"name": "stg.back", "like": like, "primary_key": []}])
    stage.add_import("pull", "mongodb", "orders", "stg.back")
    for _ in range(options.rounds):
        stage.empty(BACK)
        note(IMPORT, *run_watched(stage, "pull"))
        if checksum(stage, BACK) != checksum(stage, SENT):
            raise SystemExit("Other values came back than were sent.")
        if dlt_python:
            stage.empty(BACK)
            whole, pipeline = peers.dlt(stage, "mongodb", dlt_python, "dlt_mongodb_import.py")
            if stage.sql("select count(*) from peer.orders") != [(options.rows,)]:
                raise SystemExit("dlt loaded another number of rows than the source has.")
            stage.sql("drop schema peer cascade")
            seconds[DLT].append(whole)
            seconds["dlt, without starting Python and importing"].append(pipeline)
    return seconds, {name: max(found) for name, found in peaks.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--without-dlt", action="store_true")
    options = parser.parse_args()
    with staged() as stage, mongod(stage.installation.home, "--wiredTigerCacheSizeGB=1") as port:
        stage.urls["mongodb"] = f"mongodb://{LOOPBACK}:{port}/{SHOP}"
        seconds, peaks = measure(stage, options)
    print_table(
        ["MongoDB", "Median s", "Range s", "Worker's peak MB"],
        [
            [
                name,
                f"{median(times):.2f}",
                f"{min(times):.2f}–{max(times):.2f}",
                f"{peaks[name]:.0f}" if name in peaks else "",
            ]
            for name, times in seconds.items()
        ],
    )
    peak = max(peaks.values())
    met = [verdict(f"worker at {peak:.0f} MB, under {MOST_MEGABYTES} MB", peak < MOST_MEGABYTES)]
    if DLT in seconds:
        lead = median(seconds[DLT]) / median(seconds[IMPORT])
        target = f"{lead:.1f}× as fast as dlt, at least {LEAST_OVER_DLT}×"
        met.append(verdict(target, lead >= LEAST_OVER_DLT))
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
