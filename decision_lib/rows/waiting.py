"""Which hidden rows count as still waiting for an outcome.

A hidden row needs none. Yet it must wait as often as the others of its group and day do, or it would be
over-represented wherever outcomes are still to come.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from decision_lib.core.arrays import Floats, Hashes, Mask
from decision_lib.core.hashing import draw
from decision_lib.rows.wanted import for_groups, for_identity, named, union
from decision_lib.spec import Spec
from decision_lib.spec.columns import GroupBy
from decision_lib.tables.batch import Batch, Wanted
from decision_lib.tables.groups import group_cells, grouping_named
from decision_lib.tables.rows import Rows

DAY_BITS = 22


@dataclass(frozen=True)
class Strata:
    """The finest cells that the record reports on."""

    groups: tuple[GroupBy, ...]
    time: str | None
    wanted: Wanted

    @classmethod
    def of(cls, spec: Spec) -> Self:
        columns = spec.columns
        groupings = (*columns.groups, *(grouping_named(gate.by, columns) for gate in spec.gates))
        groups = tuple(dict.fromkeys(group for grouping in groupings for group in grouping))
        wanted = union(for_groups(groups), for_identity(columns), Wanted(times=named(columns.time)))
        return cls(groups, columns.time, wanted)

    def keys(self, batch: Batch) -> Hashes:
        """The nearest key is that of the same groups, on the nearest day."""
        cells = group_cells(self.groups, batch)
        days = batch.times[self.time].astype("M8[D]").astype(np.uint64) if self.time else np.uint64(0)
        return np.asarray(cells.hashes[cells.codes] << DAY_BITS | (days + 2 ** (DAY_BITS - 1)) % 2**DAY_BITS)


@dataclass(frozen=True)
class Arrivals:
    strata: Strata
    keys: Hashes  # sorted
    shares: Floats  # that have an outcome, of the rows that were left alone and are old enough for one

    @classmethod
    def among(cls, due: Iterable[Rows], strata: Strata) -> Self:
        parts = [(strata.keys(rows.batch), rows.labelled) for rows in due if len(rows)]
        each, arrived = map(np.concatenate, zip(*parts, strict=True))
        keys, cell = np.unique(each, return_inverse=True)
        return cls(strata, keys, np.bincount(cell, arrived) / np.bincount(cell))

    def reached(self, rows: Rows) -> Mask:
        """Return the rows whose outcome would be in by now. A cell in which none could be seen follows the nearest."""
        borders = self.keys[:-1] + np.diff(self.keys) // 2
        share = self.shares[np.searchsorted(borders, self.strata.keys(rows.batch))]
        return np.asarray(draw(rows.units, "waiting") < share)
