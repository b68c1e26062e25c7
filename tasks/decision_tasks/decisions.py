"""Writing a policy's decisions on new rows to a file, and counting them on the way."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from decision_lib.errors import InputError
from decision_lib.tables import Table, write_csv
from decision_tasks.files import replacing


@dataclass
class Counts:
    rows: int = 0
    actions: Counter[str] = field(default_factory=Counter)
    expected_gain: float | None = None

    def add(self, decisions: pa.Table) -> pa.Table:
        self.rows += len(decisions)
        for pair in pc.value_counts(decisions["action"].cast(pa.string())).to_pylist():
            self.actions[pair["values"] or "without a decision"] += pair["counts"]
        if "expected_gain" in decisions.column_names:
            self.expected_gain = (self.expected_gain or 0) + (pc.sum(decisions["expected_gain"]).as_py() or 0)
        return decisions

    def in_words(self) -> str:
        actions = ", ".join(f"{count:,} {action}" for action, count in self.actions.most_common())
        gain = "" if self.expected_gain is None else f" Expected gain: {self.expected_gain:,.6g}."
        return f"{self.rows:,} {'row' if self.rows == 1 else 'rows'}: {actions}.{gain}"


def write_decisions(decisions: Iterator[pa.Table], table: Table, path: Path) -> Counts:
    """Write the file whole or not at all, as CSV or Parquet by its name."""
    write = {".csv": write_csv, ".parquet": _write_parquet}.get(path.suffix.lower())
    if write is None:
        raise InputError(f"{path}: decisions are written as CSV or Parquet. End the name in .csv or .parquet.")
    first = next(decisions, None)
    if first is None:
        raise table.no_rows()
    counts = Counts()
    with replacing(path) as draft:
        write(map(counts.add, chain([first], decisions)), draft)
        table.check_unchanged()
    return counts


def _write_parquet(batches: Iterable[pa.Table], path: Path) -> None:
    batches = iter(batches)
    first = next(batches)
    with pq.ParquetWriter(path, first.schema) as writer:
        for batch in chain([first], batches):
            writer.write_table(batch)
