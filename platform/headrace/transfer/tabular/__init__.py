"""Files of rows: CSV, Excel, JSON Lines and Parquet, described or read for loading."""

from headrace.transfer.tabular.describing import Description, describe
from headrace.transfer.tabular.headers import column_name
from headrace.transfer.tabular.options import ENCODINGS, FileOptions
from headrace.transfer.tabular.reader import Reader

__all__ = ["ENCODINGS", "Description", "FileOptions", "Reader", "column_name", "describe"]
