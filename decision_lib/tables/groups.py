"""Which group each row is in."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise

import numpy as np

from decision_lib.core.arrays import Array, Hashes, Ints, Mask
from decision_lib.core.cached import cached_property
from decision_lib.core.errors import InputError
from decision_lib.core.hashing import hash_text
from decision_lib.formulas.traced import Traced
from decision_lib.spec.columns import INSIDE, OUTSIDE, Columns, GroupBy, GroupColumn, NamedGroup
from decision_lib.tables.batch import Batch, Labels
from decision_lib.tables.names import MAX_LEVELS
from decision_lib.tables.selection import conditions_of
from decision_lib.tables.traced import TracedBatch, look_up_together

_MOST_TO_COUNT = 1_000_000  # higher codes are sorted
_BETWEEN = "\x1f"  # joins the keys of an intersection's levels; an empty cell's key is ""


@dataclass(frozen=True)
class GroupCodes:
    """A partition of some rows. A code indexes `keys`; a cell may be empty."""

    codes: Ints
    keys: tuple[str, ...]

    @cached_property
    def hashes(self) -> Hashes:
        return np.array([hash_text(key) for key in self.keys], np.uint64)

    @property
    def present(self) -> list[str]:
        return [self.keys[code] for code in np.flatnonzero(np.bincount(self.codes))]

    def look_up(self, by_key: Mapping[str, float], otherwise: float) -> Array:
        return np.array([by_key.get(key, otherwise) for key in self.keys])[self.codes]

    @staticmethod
    def whole(rows: int, key: str = "") -> GroupCodes:
        return GroupCodes(np.zeros(rows, np.intp), (key,))

    @staticmethod
    def of(labels: Labels) -> GroupCodes:
        index: dict[str, int] = {}
        codes = np.array([index.setdefault(key, len(index)) for key in (*labels.keys, "")], np.intp)
        return GroupCodes(codes[labels.codes], tuple(index))

    def crossed(self, other: GroupCodes) -> GroupCodes:
        width = len(other.keys)
        present, codes = occurring(self.codes * width + other.codes)
        keys = (self.keys[pair // width] + _BETWEEN + other.keys[pair % width] for pair in present.tolist())
        return GroupCodes(codes, tuple(keys))


def occurring(codes: Ints) -> tuple[Ints, Ints]:
    """Return the codes that occur, and each row's place among them."""
    if codes.max(initial=0) > _MOST_TO_COUNT:
        return np.unique(codes, return_inverse=True)
    occurs = np.bincount(codes) > 0  # counting is much quicker than sorting
    return np.flatnonzero(occurs), (np.cumsum(occurs) - 1)[codes]


def one_of_each(codes: Ints) -> Ints:
    """Return one row of each code that occurs."""
    if (most := codes.max(initial=0)) > _MOST_TO_COUNT:
        return np.unique(codes, return_index=True)[1]
    rows = np.full(most + 1, -1)
    rows[codes] = np.arange(len(codes))
    return rows[rows >= 0]


def level_keys(key: str) -> list[str]:
    return key.split(_BETWEEN)


def bin_names(edges: Sequence[float]) -> tuple[str, ...]:
    """
    >>> bin_names([40, 65])
    ('< 40', '[40, 65)', '≥ 65')
    """
    shown = [f"{edge:.12g}" for edge in edges]
    return (f"< {shown[0]}", *(f"[{low}, {high})" for low, high in pairwise(shown)), f"≥ {shown[-1]}")


def in_named_group(group: NamedGroup, batch: Batch) -> Mask:
    return reduce(np.logical_and, [condition.holds(batch) for condition in conditions_of(group.where)])


def group_labels(group: GroupBy, batch: Batch) -> Labels:
    if isinstance(group, NamedGroup):
        return Labels(in_named_group(group, batch).view(np.int8), (OUTSIDE, INSIDE))
    if not group.bins:
        return batch.labels[group.column]
    values = batch.numbers[group.column]
    return Labels(np.where(np.isnan(values), -1, group.bin_of(values)), bin_names(group.bins))


def group_cells(grouping: Sequence[GroupBy], batch: Batch) -> GroupCodes:
    if not grouping:
        return GroupCodes.whole(len(batch))
    cells, *others = (GroupCodes.of(group_labels(group, batch)) for group in grouping)
    for other in others:
        cells = cells.crossed(other)
    return cells


def by_group(grouping: Sequence[GroupBy], batch: Batch, by_key: Mapping[str, float], otherwise: float) -> Array:
    """Return for each row what its group's key maps to."""
    if isinstance(batch, TracedBatch):
        labels = [group_labels(group, batch) for group in grouping]
        return look_up_together(labels, {tuple(level_keys(key)): value for key, value in by_key.items()}, otherwise)
    return group_cells(grouping, batch).look_up(by_key, otherwise)


def grouping_named(names: str | Sequence[str] | None, columns: Columns) -> tuple[GroupBy, ...]:
    """Return the grouping that a `by` means: what `columns.groups` bins or names is so here too."""
    listed = {group.column: group for grouping in reversed(columns.groups) for group in grouping}
    names = (names,) if isinstance(names, str) else names or ()
    return tuple(listed.get(name) or GroupColumn(column=name) for name in names)


def check_levels(grouping: Sequence[GroupBy], levels: int, rows: int | None = None) -> None:
    """Refuse a grouping that is really an identifier. `rows` is given once all have been counted."""
    nearly_unique = rows is not None and len(grouping) == 1 and levels > 100 and levels >= 0.9 * rows
    if levels > MAX_LEVELS or nearly_unique:
        columns = " by ".join(f'"{group.column}"' for group in grouping)
        size = f"{levels:,} levels in {rows:,} rows" if nearly_unique else f"more than {MAX_LEVELS:,} levels"
        raise InputError(
            f"The grouping {columns} has {size}, so it is an identifier rather than a group.\n"
            "Name it as `columns.id` or `columns.subject`; or, if it holds numbers, give it `bins`."
        )


def rows_by_code(codes: Ints) -> dict[int, Ints]:
    """Return the rows of each code that occurs."""
    if isinstance(codes, Traced):
        return dict(codes.cases())
    counts = np.bincount(codes)
    order = np.argsort(codes.astype(np.uint16) if len(counts) < 2**16 else codes, kind="stable")  # a radix sort
    return {code: rows for code, rows in enumerate(np.split(order, np.cumsum(counts)[:-1])) if len(rows)}
