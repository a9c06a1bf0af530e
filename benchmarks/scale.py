"""Ten times the rows: how the import's time and the worker's memory grow."""

import argparse
from concurrent.futures import ThreadPoolExecutor, wait
from statistics import median

from benchmarks import orders
from benchmarks.stage import ENGINES, SPACE, print_table, staged, verdict

GROWTH = 10
MOST_TIMES_SLOWER = 11
MOST_MEGABYTES = 200
# What two peaks may differ by and still count as the same.
MOST_MEMORY_GROWTH = 1.15
_SAMPLE_SECONDS = 0.02


def run_watched(stage, job):
    """The run's seconds, and the most resident megabytes that any one worker process had."""
    workers = stage.installation.processes("worker")
    peak = 0
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(stage.run, job)
        while wait([run], _SAMPLE_SECONDS).not_done:
            peak = max(peak, *(worker.memory_info().rss for worker in workers))
    return run.result(), peak / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the smaller table")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--engine", choices=ENGINES, default="postgresql")
    options = parser.parse_args()
    sizes = {"small": options.rows, "large": options.rows * GROWTH}
    runs = {name: [] for name in sizes}
    target = f"{SPACE}_stg.plain"
    with staged() as stage:
        stage.apply(tables=[{"name": "stg.plain", "columns": orders.TYPES}])
        for name, rows in sizes.items():
            stage.fill(options.engine, name, rows)
            stage.add_import(name, options.engine, name, "stg.plain")
        # The small table goes first: a process keeps memory that a larger load made it take.
        for name, rows in sizes.items():
            for _ in range(options.rounds):
                stage.empty(target)
                runs[name].append(run_watched(stage, name))
                if stage.sql(f"select count(*) from {target}") != [(rows,)]:
                    raise SystemExit("The load has another number of rows than the source.")
    seconds = {name: median(taken for taken, _ in runs[name]) for name in sizes}
    peaks = {name: max(peak for _, peak in runs[name]) for name in sizes}
    print_table(
        [f"Rows from {ENGINES[options.engine]}", "Median s", "Rows a second", "Worker's peak MB"],
        [
            [f"{rows:,}", f"{seconds[n]:.2f}", f"{rows / seconds[n]:,.0f}", f"{peaks[n]:.0f}"]
            for n, rows in sizes.items()
        ],
    )
    slower, peak = seconds["large"] / seconds["small"], peaks["large"]
    larger = peak / peaks["small"]
    targets = {
        f"{slower:.1f}× the time, at most {MOST_TIMES_SLOWER}×": slower <= MOST_TIMES_SLOWER,
        f"{larger:.2f}× the memory, at most {MOST_MEMORY_GROWTH}×": larger <= MOST_MEMORY_GROWTH,
        f"{peak:.0f} MB, under {MOST_MEGABYTES} MB": peak < MOST_MEGABYTES,
    }
    met = [verdict(*target) for target in targets.items()]
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
