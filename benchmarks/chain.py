"""What the engine adds to each node: a chain of trivial SQL nodes."""

import argparse
from statistics import median

from benchmarks.stage import SPACE, print_table, staged, verdict

NODES = 30
MOST_MILLISECONDS = 50


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    nodes = [
        {
            "name": f"step_{number}",
            "type": "sql",
            "after": [f"step_{number - 1}"] if number else [],
            "script": f"insert into stg.steps values ({number})",
        }
        for number in range(NODES)
    ]
    with staged() as stage:
        stage.apply(
            tables=[{"name": "stg.steps", "columns": {"step": "integer"}}],
            jobs=[{"name": "chain", "nodes": nodes}],
        )
        each = [stage.run("chain") / NODES * 1000 for _ in range(options.rounds)]
        if stage.sql(f"select count(*) from {SPACE}_stg.steps") != [(NODES * options.rounds,)]:
            raise SystemExit("Not every node wrote its row exactly once.")
    middle = median(each)
    print_table(
        ["Chain", "Median ms a node", "Range ms", "First run ms"],
        [
            [
                f"{NODES} SQL nodes",
                f"{middle:.1f}",
                f"{min(each):.1f}–{max(each):.1f}",
                f"{each[0]:.1f}",
            ]
        ],
    )
    target = f"{middle:.1f} ms a node, at most {MOST_MILLISECONDS} ms"
    raise SystemExit(not verdict(target, middle <= MOST_MILLISECONDS))


if __name__ == "__main__":
    main()
