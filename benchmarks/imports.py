"""A million rows from PostgreSQL and from MySQL: Headrace against a pipe and against dlt."""

import argparse
import os
from collections import defaultdict
from statistics import median

from benchmarks import orders, peers
from benchmarks.stage import ENGINES, SPACE, print_table, staged, verdict

MOST_OF_PIPE = 1.3
LEAST_OVER_DLT = 2.5

PIPE, DLT, OVERWRITE, APPEND = "Pipe", "dlt", "Headrace, overwrite", "Headrace, append"
KEYED_PIPE, KEYED = "Pipe, into a table with a key", "Headrace, overwrite of a table with a key"


def prepare(stage, engine, rows):
    stage.fill(engine, "orders", rows)
    stage.add_import(f"{engine}_overwrite", engine, "orders", "stg.plain")
    stage.add_import(f"{engine}_append", engine, "orders", "stg.plain", mode="append")
    stage.add_import(f"{engine}_keyed", engine, "orders", "stg.keyed")


def one_round(stage, engine, expected, dlt_python):
    plain, keyed = f"{SPACE}_stg.plain", f"{SPACE}_stg.keyed"
    contenders = {
        PIPE: (plain, lambda: peers.pipe(stage, engine, plain)),
        "Pipe, after TRUNCATE in its transaction": (
            plain,
            lambda: peers.pipe(stage, engine, plain, truncating=True),
        ),
        OVERWRITE: (plain, lambda: stage.run(f"{engine}_overwrite")),
        APPEND: (plain, lambda: stage.run(f"{engine}_append")),
        KEYED_PIPE: (keyed, lambda: peers.pipe(stage, engine, keyed)),
        KEYED: (keyed, lambda: stage.run(f"{engine}_keyed")),
    }
    for name, (table, load) in contenders.items():
        stage.empty(table)
        yield name, load()
        if stage.sql(orders.checksum(table)) != expected:
            raise SystemExit(f"{name} loaded other values than the source has.")
        stage.empty(table)
    if dlt_python:
        whole, pipeline = peers.dlt(stage, engine, dlt_python)
        if stage.sql("select count(*) from peer.orders")[0][0] != expected[0][0]:
            raise SystemExit("dlt loaded another number of rows than the source has.")
        stage.sql("drop schema peer cascade")
        os.sync()
        yield DLT, whole
        yield "dlt, without starting Python and importing", pipeline


def report(engine, seconds):
    middle = {name: median(times) for name, times in seconds.items()}
    print_table(
        [f"From {ENGINES[engine]}", "Median s", "Range s", "× pipe"],
        [
            [
                name,
                f"{middle[name]:.2f}",
                f"{min(times):.2f}–{max(times):.2f}",
                f"{middle[name] / middle[KEYED_PIPE if name in (KEYED, KEYED_PIPE) else PIPE]:.2f}",
            ]
            for name, times in seconds.items()
        ],
    )
    ratio = middle[OVERWRITE] / middle[PIPE]
    met = [verdict(f"{ratio:.2f}× the pipe's time, at most {MOST_OF_PIPE}×", ratio <= MOST_OF_PIPE)]
    if DLT in middle:
        lead = middle[DLT] / middle[OVERWRITE]
        target = f"{lead:.1f}× as fast as dlt, at least {LEAST_OVER_DLT}×"
        met.append(verdict(target, lead >= LEAST_OVER_DLT))
    print()
    return all(met)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--engine", choices=ENGINES, help="default: both")
    parser.add_argument("--without-dlt", action="store_true")
    options = parser.parse_args()
    dlt_python = None if options.without_dlt else peers.install_dlt()
    met = []
    with staged() as stage:
        plain = {"name": "stg.plain", "columns": orders.TYPES}
        keyed = {"name": "stg.keyed", "columns": dict(orders.TYPES), "primary_key": ["id"]}
        stage.apply(tables=[plain, keyed])
        # PostgreSQL's table is the measure of every load's values, MySQL's too.
        prepare(stage, "postgresql", options.rows)
        expected = stage.sql(orders.checksum("orders"), stage.urls["postgresql"])
        for engine in [options.engine] if options.engine else ENGINES:
            if engine != "postgresql":
                prepare(stage, engine, options.rows)
            seconds = defaultdict(list)
            for _ in range(options.rounds):
                for name, taken in one_round(stage, engine, expected, dlt_python):
                    seconds[name].append(taken)
            met.append(report(engine, seconds))
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
