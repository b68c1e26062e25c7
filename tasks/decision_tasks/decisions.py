"""Writing a policy's decisions on new rows to a file, and counting them on the way."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from decision_lib.core.errors import InputError
from decision_lib.policy.output import NOT_CHECKED
from decision_lib.tables import Table, write_csv
from decision_lib.text.words import Words
from decision_tasks.archive.files import replacing

_ACTING = ("act", "go")
_UNDECIDED = {"no_prediction": "without a prediction", "bad_row": "bad"}


@dataclass
class Counts:
    rows: int = 0
    actions: Counter[str] = field(default_factory=Counter)
    expected_gain: float = 0.0
    """Of the rows acted on, against leaving them."""
    quantity: float | None = None
    held_out: int | None = None
    """None where the policy has no holdout."""
    bad: Counter[str] = field(default_factory=Counter)
    """By reason."""
    absent_feature: str | None = None
    """For want of which the domain was not checked."""

    def add(self, decisions: pa.Table) -> pa.Table:
        self.rows += len(decisions)
        self._note_the_gaps(decisions)
        actions = decisions["action"]
        if not pa.types.is_dictionary(actions.type):  # quantities are summed, and their rows counted by status
            self.quantity = (self.quantity or 0) + _total(actions)
            actions = decisions["status"]
        actions = actions.cast(pa.string())
        self.actions += _counted(pc.coalesce(actions, decisions["status"].cast(pa.string())))
        if "expected_gain" in decisions.column_names:
            self.expected_gain += _total(decisions["expected_gain"].filter(pc.is_in(actions, pa.array(_ACTING))))
        if "chance_seen" in decisions.column_names:
            held = pc.equal(decisions["reason"].cast(pa.string()), "holdout")
            self.held_out = (self.held_out or 0) + int(_total(held))
        return decisions

    def _note_the_gaps(self, decisions: pa.Table) -> None:
        self.bad += _counted(decisions["reason"].filter(pc.equal(decisions["status"].cast(pa.string()), "bad_row")))
        if "outside_domain" in decisions.column_names:
            for flags in _counted(decisions["domain_flags"].filter(decisions["outside_domain"].is_null()).drop_null()):
                self.absent_feature = flags.removeprefix(f"{NOT_CHECKED}: ")

    def in_words(self) -> str:
        say = Words({}).say
        named = ((_UNDECIDED.get(action, action), n) for action, n in self.actions.most_common())
        actions = ", ".join(say("{n:,} {action}", n=n, action=action) for action, n in named)
        sentences = [say("{n:rows}: {actions}.", n=self.rows, actions=actions)]
        if self.bad:
            reasons = "; ".join(say("{reason} ({n:,})", reason=reason, n=n) for reason, n in self.bad.most_common())
            sentences.append(say("A bad row gets no action. The reasons are {reasons}.", reasons=reasons))
        if self.absent_feature:
            sentences.append(say("The domain was not checked: there is no column “{name}”.", name=self.absent_feature))
        if self.held_out is not None:
            sentences.append(
                say("Held out at random: {n:rows}; keep “chance_seen” for the next audit.", n=self.held_out)
            )
        if self.quantity is not None:
            sentences.append(say("Total quantity: {total:,.10g}.", total=self.quantity))
        if self.expected_gain:
            sentences.append(say("Expected gain on the rows acted on: {gain:number}.", gain=self.expected_gain))
        return " ".join(sentences)


def _counted(column: pa.ChunkedArray) -> Counter[str]:
    return Counter({pair["values"]: pair["counts"] for pair in pc.value_counts(column.cast(pa.string())).to_pylist()})


def _total(column: pa.ChunkedArray) -> float:
    return float(pc.sum(column).as_py() or 0)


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
