"""The one reader of tables: files, folders, URLs, queries and frames, as batches of typed columns."""

from decision_lib.tables.batch import Batch, Labels, Partition, Wanted
from decision_lib.tables.frames import read_frame
from decision_lib.tables.names import MAX_LEVELS
from decision_lib.tables.opening import open_frame, open_source
from decision_lib.tables.table import Table
from decision_lib.tables.window import EmptyWindow, parse_duration
from decision_lib.tables.writing import write_csv

__all__ = [
    "MAX_LEVELS",
    "Batch",
    "EmptyWindow",
    "Labels",
    "Partition",
    "Table",
    "Wanted",
    "open_frame",
    "open_source",
    "parse_duration",
    "read_frame",
    "write_csv",
]
