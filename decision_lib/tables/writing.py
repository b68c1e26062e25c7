"""A CSV file that is safe to open in a spreadsheet."""

from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from decision_lib.tables.cells import decoded, is_text
from decision_lib.tables.grid import one_array

_FORMULA = r"^[\s\p{Z}]*[-=+@＝＋－＠]|^[\t\r\n]"
_NUMBER = r"^[-+]?\d+(\.\d+)?([eE][-+]?\d+)?$"


def write_csv(batches: Iterable[pa.Table], path: str | Path) -> None:
    """Write tables of the same columns as one file. Text that would start a formula gets an apostrophe before it."""
    with Path(path).open("wb") as file:
        for number, batch in enumerate(batches):
            names = _defused(pa.array(batch.column_names, pa.string())).to_pylist()
            table = pa.table([_defused(decoded(one_array(column))) for column in batch.columns], names=names)
            csv.write_csv(table, file, csv.WriteOptions(include_header=number == 0))


def _defused(column: pa.Array) -> pa.Array:
    if pa.types.is_floating(column.type):
        return pc.if_else(pc.is_nan(column), pa.scalar(None, column.type), column)
    if not is_text(column.type):
        return column
    text = column.cast(pa.string())
    formula = pc.match_substring_regex(text, _FORMULA)
    if not formula.true_count:
        return text
    formula = pc.and_not(formula, pc.match_substring_regex(text, _NUMBER))
    return pc.if_else(formula, pc.binary_join_element_wise("'", text, ""), text)
