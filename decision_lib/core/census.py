"""Who is in which of the sets of rows that a record has figures for. It is counted for redaction, and never stored."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from decision_lib.core.arrays import Ints

Key: TypeAlias = frozenset[tuple[str, str | None]]
"""A group: its columns, each with its level. A period, a side or a band of distance is a level of its own column."""
PERIOD, SIDE, BAND = "\0period", "\0side", "\0band"

Sparse: TypeAlias = Any  # an array of `scipy.sparse`

Chart: TypeAlias = Literal["reliability", "histogram", "curve", "coverage"]
Split: TypeAlias = tuple[Literal["policy", "pair", "step", "overruled", "logged", "slice", "chart"], *tuple[str, ...]]
"""A way to divide the rows, other than into groups: its kind, and then the names of its policies, step or chart."""


@dataclass(frozen=True)
class Census:
    """The sets cut the rows into cells, so that each set is a sum of cells."""

    keys: list[Key]
    members: Sparse  # 1 where a set holds a cell; by set, then cell
    rows: Ints  # by cell
    subjects: Sparse | None = None  # rows by cell, then subject

    def people(self, cells: Sparse) -> Ints:
        """Return how many subjects, or else rows, lie in the cells for which each line of `cells` is not 0."""
        used = (cells != 0).astype(np.int64)
        return np.asarray(used @ self.rows if self.subjects is None else ((used @ self.subjects) != 0).sum(axis=1))

    @property
    def people_by_cell(self) -> Ints:
        return self.rows if self.subjects is None else np.diff(self.subjects.indptr)


@dataclass(frozen=True)
class Overlaps:
    """Only `everyone` counts the rows whose outcome is not known."""

    everyone: Census  # of the groups, periods and sides
    known: Census
    groups: Census  # of the groups alone, which have fewer cells
    splits: Mapping[Split, Sparse]  # rows by cell of `groups`, then part
    people_by_action: Mapping[str, int]
    with_bands: tuple[Census, ...] = ()  # `everyone` and `known` again, with the bands of distance among the sets
