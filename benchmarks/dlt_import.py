"""One import by dlt's fastest route: connectorx, Parquet and ADBC. Runs in dlt's own environment.

Prints the seconds that the pipeline took, which leave out starting Python and importing dlt.
"""

import os
import time

import dlt
from dlt.sources.sql_database import sql_table

started = time.perf_counter()
source = os.environ["SOURCE_URL"]
orders = sql_table(
    source.replace("mysql:", "mysql+pymysql:").replace("postgresql:", "postgresql+psycopg2:"),
    table="orders",
    backend="connectorx",
    backend_kwargs={"conn": source},
)
orders.apply_hints(primary_key=[])
destination = dlt.destinations.postgres(os.environ["TARGET_URL"], create_indexes=False)
pipeline = dlt.pipeline("orders", destination=destination, dataset_name="peer")
pipeline.run(orders, loader_file_format="parquet")
print(time.perf_counter() - started)
