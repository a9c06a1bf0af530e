"""How fast lists, pickers and grants are in a space with thousands of tables."""

import argparse
import os
import time
from statistics import median

import django

from benchmarks.monitoring import MOST_MILLISECONDS, PAGES, PASSWORD, REST, milliseconds, signed_in
from benchmarks.stage import SPACE, print_table, staged, verdict

SINGLE_GRANTS = 1000
COLUMNS = [{"name": f"column_{number}", "type": "integer"} for number in range(20)]
PATHS = [
    f"{PAGES}tables/",
    f"{PAGES}tables/?search=table_4",
    f"{REST}tables/?writable=true",
    f"{REST}tables/?writable=true&search=table_4",
    f"{REST}sql/tables/",
    f"{REST}sql/tables/?search=column_19",
    f"{REST}sql/columns/?table=dws.table_1",
    f"{PAGES}settings/permissions/",
]
ADMINISTRATORS_PATHS = [f"{REST}grants/names/?kind=table&search=table_4"]


def fill(stage, count):
    """Copies of one real table, in both databases."""
    stage.api.post("tables/", name="dws.table_0", columns=COLUMNS)
    os.environ.clear()
    os.environ.update(stage.installation.environment, DJANGO_SETTINGS_MODULE="headrace.settings")
    django.setup()
    from django.db import connection

    from headrace.warehouse.models import Table

    fields = Table.objects.values("space_id", "layer", "stored_columns").get()
    names = [f"table_{number}" for number in range(1, count)]
    Table.objects.bulk_create(Table(name=name, **fields) for name in names)
    schema = f"{SPACE}_dws"
    for start in range(0, len(names), 250):  # a transaction can lock only so many
        batch = names[start : start + 250]
        stage.sql(";".join(f"create table {schema}.{one} (like {schema}.table_0)" for one in batch))
    connection.cursor().execute("analyze")
    stage.sql("analyze pg_class")
    return [f"dws.{name}" for name in names]


def timed(api, path, **body):
    started = time.perf_counter()
    api.request("POST", path, json=body)
    return f"{time.perf_counter() - started:.2f}"


def make_changes(api, names):
    for user in ("single", "layer"):
        api.post("members/", username=user, password=PASSWORD, role="developer")
    api.post("apply/", document="{headrace: 1, settings: {business_permissions: true}}")

    def grant(user, names):
        return timed(api, "grants/", users=[user], kind="table", names=names, right="write")

    return [
        [f"Grant {SINGLE_GRANTS:,} tables", grant("single", names[:SINGLE_GRANTS])],
        ["Grant the whole layer", grant("layer", ["dws.*"])],
        ["Grant one more table", grant("single", ["dws.table_0"])],
        ["Create a table in the layer", timed(api, "tables/", name="dws.x", columns=COLUMNS)],
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=5000)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    with staged(HEADRACE_ADMIN_PASSWORD=PASSWORD) as stage:
        changes = make_changes(stage.api, fill(stage, options.tables))
        url, times = stage.installation.url, {}
        for user in ("single", "layer", "admin"):
            session = signed_in(url, user)
            for path in PATHS + (ADMINISTRATORS_PATHS if user == "admin" else []):
                taken = (milliseconds(session, url + path) for _ in range(options.rounds))
                times.setdefault(path, {})[user] = median(taken)
    print_table(
        [f"Median ms with {options.tables:,} tables", "Single grants", "A layer's", "Owner"],
        [
            [f"`{path}`", *[""] * (3 - len(ms)), *(f"{one:.0f}" for one in ms.values())]
            for path, ms in times.items()
        ],
    )
    print_table(["Change", "Seconds"], changes)
    worst = max(max(ms.values()) for ms in times.values())
    target = f"the slowest median is {worst:.0f} ms, at most {MOST_MILLISECONDS} ms"
    raise SystemExit(not verdict(target, worst <= MOST_MILLISECONDS))


if __name__ == "__main__":
    main()
