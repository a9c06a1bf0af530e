"""One import from MongoDB by dlt. Runs in dlt's own environment.

dlt's MongoDB source is not in its package. This resource takes the faster of that source's two
routes: PyMongoArrow, with ObjectIds and decimals as text, then Parquet and ADBC.
"""

import os
import time

import dlt
import pyarrow
from pymongo import MongoClient
from pymongoarrow.context import PyMongoArrowContext

BATCH_DOCUMENTS = 10_000


@dlt.resource
def orders():
    collection = MongoClient(os.environ["SOURCE_URL"]).get_default_database().orders
    for batch in collection.find_raw_batches(batch_size=BATCH_DOCUMENTS):
        context = PyMongoArrowContext(None, codec_options=collection.codec_options)
        context.process_bson_stream(batch)
        table = context.finish()
        texts = {name: list(map(str, table[name].to_pylist())) for name in ("_id", "amount")}
        yield pyarrow.table({name: table[name] for name in table.column_names} | texts)


started = time.perf_counter()
destination = dlt.destinations.postgres(os.environ["TARGET_URL"], create_indexes=False)
pipeline = dlt.pipeline("orders", destination=destination, dataset_name="peer")
pipeline.run(orders, loader_file_format="parquet")
print(time.perf_counter() - started)
