"""What the reader hands to the rest of the library: typed columns, and where each row came from."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Protocol

import numpy as np
import pyarrow as pa

from decision_lib.core.arrays import Array, Floats, Ints, Mask, looked_up
from decision_lib.core.cached import cached_property
from decision_lib.core.errors import InputError
from decision_lib.core.labels import label_key
from decision_lib.core.rounding import rounded_label
from decision_lib.tables.bad_rows import BadRows, Fault


@dataclass(frozen=True)
class Wanted:
    """The columns to read, by how to read them. One column may be wanted in several ways."""

    numbers: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    identifiers: tuple[str, ...] = ()
    times: tuple[str, ...] = ()
    optional: frozenset[str] = frozenset()  # left out of the batch, instead of refused, where the table lacks them
    lists: tuple[str, ...] = ()
    logarithms: frozenset[str] = frozenset()  # the numbers and lists that may be infinite
    lenient: bool = False  # a bad cell is read as empty, and listed under the batch's `faults`

    @property
    def names(self) -> tuple[str, ...]:
        return *self.numbers, *self.labels, *self.identifiers, *self.times, *self.lists


@dataclass(frozen=True)
class Labels:
    """A column of names. A code indexes `levels`, and -1 is an empty cell.

    Levels are tidied spellings. Several may share a key, and some may not occur in any row.
    """

    codes: Ints
    levels: tuple[str, ...]

    @cached_property
    def keys(self) -> tuple[str, ...]:
        return tuple(map(label_key, self.levels))

    def look_up(self, by_key: Mapping[str, float], *, unknown: float, empty: float) -> Array:
        """Return for each row what its label maps to."""
        return looked_up([*(by_key.get(key, unknown) for key in self.keys), empty], self.codes)

    @property
    def empty(self) -> Mask:
        return self.codes < 0

    def rounded(self) -> Labels:
        """Return them with fractions that differ only in their last bits spelled alike."""
        levels = tuple(map(rounded_label, self.levels))
        return self if levels == self.levels else Labels(self.codes, levels)

    def without_unused(self) -> Labels:
        used = np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:] > 0
        return Labels(np.append(np.cumsum(used) - 1, -1)[self.codes], tuple(compress(self.levels, used)))

    def take(self, index: Ints | Mask) -> Labels:
        return Labels(self.codes[index], self.levels)

    @staticmethod
    def concatenate(parts: Sequence[Labels]) -> Labels:
        index: dict[str, int] = {}
        codes = [
            np.array([*(index.setdefault(level, len(index)) for level in part.levels), -1], np.int32)[part.codes]
            for part in parts
        ]
        return Labels(np.concatenate(codes), tuple(index))


@dataclass(frozen=True)
class Batch:
    """Some rows of one file, with columns under the names that they were wanted by."""

    origin: str  # the file's name, for messages
    position: Ints  # each row's index among the file's data rows, from 0, before any filter; empty rows have none
    first_row: int = 1  # the number that a spreadsheet shows for position 0
    numbers: Mapping[str, Floats] = field(default_factory=dict)  # float64, finite but for logarithms; NaN is empty
    labels: Mapping[str, Labels] = field(default_factory=dict)
    identifiers: Mapping[str, pa.Array] = field(default_factory=dict)  # text as typed; null is an empty cell
    times: Mapping[str, Array] = field(default_factory=dict)  # datetime64[us] in UTC; NaT is an empty cell
    passed_over: Ints | None = None  # how many empty or skipped rows lie above each row, where there are any
    lists: Mapping[str, pa.Array] = field(default_factory=dict)  # of numbers; null is empty, in whole or in part
    faults: tuple[BadRows, ...] = ()

    def __len__(self) -> int:
        return len(self.position)

    def holds(self, wanted: Wanted) -> bool:
        kinds = ("numbers", "labels", "identifiers", "times", "lists")
        return all(name in getattr(self, kind) for kind in kinds for name in getattr(wanted, kind))

    @staticmethod
    def empty(origin: str, wanted: Wanted) -> Batch:
        return Batch(
            origin,
            np.arange(0),
            numbers=dict.fromkeys(wanted.numbers, np.empty(0)),
            labels=dict.fromkeys(wanted.labels, Labels(np.empty(0, np.int32), ())),
            identifiers=dict.fromkeys(wanted.identifiers, pa.array([], pa.string())),
            times=dict.fromkeys(wanted.times, np.empty(0, "M8[us]")),
            lists=dict.fromkeys(wanted.lists, pa.array([], pa.large_list(pa.float64()))),
        )

    def with_days(self, dates: Sequence[str]) -> Batch:
        """Return the rows with these columns of times as numbers too: the days since 1970."""
        days = {name: (self.times[name] - np.datetime64(0, "us")) / np.timedelta64(1, "D") for name in dates}
        return replace(self, numbers={**self.numbers, **days}) if days else self

    def row_number(self, index: int) -> int:
        """Return the number that a spreadsheet shows for one of these rows."""
        passed_over = 0 if self.passed_over is None else int(self.passed_over[index])
        return int(self.position[index]) + self.first_row + passed_over

    def finds(self, wrong: Mask) -> bool:
        """Return whether a check finds any wrong row. A traced batch notes the check instead."""
        return bool(wrong.any())

    def refusal(
        self, wrong: Mask, column: str, complaint: str, mend: str = "", *, fault: Fault | None = None
    ) -> InputError:
        """Return the error for the first of some wrong rows; `complaint` is about that row's value.

        With a `fault`, the other rows can be decided without them.
        """
        row = self.row_number(int(np.argmax(wrong)))
        count = int(np.count_nonzero(wrong))
        others = f" ({count:,} such rows)" if count > 1 else ""
        message = f'{self.origin}, row {row}, column "{column}": {complaint}{others}.\n{mend}'.rstrip()
        return InputError(message) if fault is None else BadRows(message, self.position[wrong], column, fault)

    def take(self, index: Ints | Mask) -> Batch:
        index = np.flatnonzero(index) if index.dtype == bool else index
        return replace(
            self,
            position=self.position[index],
            passed_over=None if self.passed_over is None else self.passed_over[index],
            numbers={name: column[index] for name, column in self.numbers.items()},
            labels={name: column.take(index) for name, column in self.labels.items()},
            identifiers={name: column.take(index) for name, column in self.identifiers.items()},
            times={name: column[index] for name, column in self.times.items()},
            lists={name: column.take(index) for name, column in self.lists.items()},
        )

    @staticmethod
    def concatenate(parts: Sequence[Batch]) -> Batch:
        """Join batches that have been checked: the result no longer knows each row's file."""
        first = parts[0]
        return replace(
            first,
            position=np.concatenate([part.position for part in parts]),
            passed_over=_join_passed_over(parts),
            faults=tuple(fault for part in parts for fault in part.faults),
            numbers={name: np.concatenate([part.numbers[name] for part in parts]) for name in first.numbers},
            labels={name: Labels.concatenate([part.labels[name] for part in parts]) for name in first.labels},
            identifiers={
                name: pa.concat_arrays([part.identifiers[name] for part in parts]) for name in first.identifiers
            },
            times={name: np.concatenate([part.times[name] for part in parts]) for name in first.times},
            lists={name: pa.concat_arrays([part.lists[name] for part in parts]) for name in first.lists},
        )


def _join_passed_over(parts: Sequence[Batch]) -> Ints | None:
    if all(part.passed_over is None for part in parts):
        return None
    return np.concatenate([np.zeros(len(p), int) if p.passed_over is None else p.passed_over for p in parts])


class Partition(Protocol):
    """One file, frame or query result. It is small to pickle, and any process can read it again."""

    @property
    def name(self) -> str:
        """The file's name relative to its source: the same wherever the folder is moved."""

    @property
    def identity(self) -> str:
        """Equal for two partitions exactly when equal positions are the same rows: a resolved path, a query."""

    def batches(self, wanted: Wanted) -> Iterator[Batch]:
        """Yield the rows that pass the source's `where` and `window`, in order, and never an empty batch."""
