"""One import by dlt's REST source, through Parquet and ADBC. Runs in dlt's own environment.

Prints the seconds that the pipeline took, which leave out starting Python and importing dlt.
"""

import os
import time

import dlt
from dlt.sources.rest_api import rest_api_source

started = time.perf_counter()
paginator = {"type": "page_number", "base_page": 1, "total_path": None}
endpoint = {"path": "orders", "data_selector": "data", "paginator": paginator}
source = rest_api_source(
    {
        "client": {"base_url": os.environ["SOURCE_URL"]},
        "resources": [{"name": "orders", "endpoint": endpoint}],
    }
)
destination = dlt.destinations.postgres(os.environ["TARGET_URL"], create_indexes=False)
pipeline = dlt.pipeline("orders", destination=destination, dataset_name="peer")
pipeline.run(source, loader_file_format="parquet")
print(time.perf_counter() - started)
