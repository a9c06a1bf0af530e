"""A million rows to PostgreSQL and to MySQL: Headrace against a pipe and a bare LOAD DATA."""

import argparse
import os
import tempfile
import time
from collections import defaultdict
from statistics import median

import psycopg

from benchmarks import orders, peers
from benchmarks.scale import MOST_MEGABYTES, run_watched
from benchmarks.stage import ENGINES, SHOP, SPACE, print_table, staged, verdict
from tests.support import mysql

TABLE = f"{SPACE}_dws.orders"
MOST_OF_BARE = {"postgresql": 1.3, "mysql": 1.5}
BARE = {"postgresql": "Pipe", "mysql": "LOAD DATA of a file that is ready"}
INSERT = "Headrace, insert"


def in_mysql(stage, statements):
    connection = mysql.connect(stage.mysql_port, database=SHOP, local_infile=True)
    return mysql.run_on_mysql(connection, statements)


def write_file(stage, file):
    columns = ", ".join(f"{name}::int" if name == "is_paid" else name for name in orders.TYPES)
    with (
        psycopg.connect(stage.warehouse_url) as connection,
        connection.cursor().copy(f"copy (select {columns} from {TABLE}) to stdout") as rows,
    ):
        file.writelines(rows)
    file.flush()


def load_data(stage, path):
    started = time.perf_counter()
    in_mysql(stage, f"load data local infile '{path}' into table orders character set utf8mb4")
    return time.perf_counter() - started


def contenders(stage, engine, path, peaks):
    def run(job, local_infile=1):
        if engine == "mysql":
            in_mysql(stage, f"set global local_infile = {local_infile}")
        seconds, peak = run_watched(stage, f"{engine}_{job}")
        peaks.append(peak)
        return seconds

    if engine == "postgresql":
        yield BARE[engine], lambda: peers.pipe_out(stage, TABLE, "orders")
    else:
        in_mysql(stage, "set global local_infile = 1")
        yield BARE[engine], lambda: load_data(stage, path)
        yield "Headrace, where LOAD DATA is forbidden", lambda: run("insert", local_infile=0)
    yield INSERT, lambda: run("insert")
    yield "Headrace, overwrite", lambda: run("overwrite")


def checksum_and_empty(stage, engine):
    if engine == "mysql":
        found = in_mysql(stage, "checksum table orders")
        in_mysql(stage, "truncate orders")
    else:
        found = stage.sql(orders.checksum("orders"), stage.urls[engine])
        stage.sql("truncate orders", stage.urls[engine])
    stage.sql("checkpoint")
    os.sync()
    return found


def compare(stage, engine, path, rounds):
    stage.fill(engine, "orders", 1)
    checksum_and_empty(stage, engine)
    node = {"name": "push", "type": "table_export", "table": "dws.orders", "target": "orders"}
    for mode in ("insert", "overwrite"):
        nodes = [node | {"source": engine, "mode": mode}]
        stage.apply(jobs=[{"name": f"{engine}_{mode}", "nodes": nodes}])
    seconds, peaks, expected = defaultdict(list), [], None
    for _ in range(rounds):
        for name, export in contenders(stage, engine, path, peaks):
            seconds[name].append(export())
            found = checksum_and_empty(stage, engine)
            if found != (expected := expected or found):
                raise SystemExit(f"{name} wrote other values than {BARE[engine]}.")
    ratios = {
        name: median(times) / median(seconds[BARE[engine]]) for name, times in seconds.items()
    }
    print_table(
        [f"To {ENGINES[engine]}", "Median s", "Range s", "× the first"],
        [
            [
                name,
                f"{median(times):.2f}",
                f"{min(times):.2f}–{max(times):.2f}",
                f"{ratios[name]:.2f}",
            ]
            for name, times in seconds.items()
        ],
    )
    ratio, most, peak = ratios[INSERT], MOST_OF_BARE[engine], max(peaks)
    return [
        verdict(f"{ratio:.2f}× the bare time, at most {most}×", ratio <= most),
        verdict(f"worker at {peak:.0f} MB, under {MOST_MEGABYTES} MB", peak < MOST_MEGABYTES),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--engine", choices=ENGINES, help="default: both")
    options = parser.parse_args()
    met = []
    with staged() as stage, tempfile.NamedTemporaryFile() as file:
        stage.apply(tables=[{"name": "dws.orders", "columns": orders.TYPES, "primary_key": ["id"]}])
        stage.sql(orders.in_postgresql(TABLE, options.rows)[1])
        stage.sql(f"vacuum (freeze, analyze) {TABLE}")
        write_file(stage, file)
        for engine in [options.engine] if options.engine else ENGINES:
            met += compare(stage, engine, file.name, options.rounds)
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
