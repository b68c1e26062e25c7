"""Checked rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from decision_lib.core.arrays import Floats, Hashes, Ints, Mask
from decision_lib.core.cached import cached_property
from decision_lib.tables.batch import Batch


@dataclass(frozen=True)
class Rows:
    batch: Batch
    outcome: Floats  # a class's index or a number; NaN where it is not known
    units: Hashes  # of the seed and the subject, else the id, else the position: every split draws on these
    places: Hashes  # of the file and the position in it
    weight: Floats | None = None
    cases: Hashes | None = None
    subjects: Hashes | None = None
    too_young: Mask | None = None
    portion: Floats | None = None  # under `prevalence`: 1 over the number of rows that its class has in the source
    # Under `logged`. The outcome is then what happens to a row that is left alone.
    chance: Floats | None = None  # that the outcome was left to be seen
    unseen: Mask | None = None  # it was not, and never will be
    after_acting: Floats | None = None  # what happened instead, where acting prevents events; else NaN
    effectiveness: Floats | None = None  # the share of them that it is stated to prevent
    # In a sample of the validation rows, which favours the rare ones.
    stands_for: Floats | None = None  # so many rows of the table; `weight` includes it
    lot: Floats | None = None  # it was kept because this is below 1 / `stands_for`

    def __len__(self) -> int:
        return len(self.outcome)

    @cached_property
    def labelled(self) -> Mask:
        return np.asarray(~np.isnan(self.outcome))

    @cached_property
    def settled(self) -> Mask:
        """The rows that wait for no outcome: they have one, or never will."""
        return self.labelled if self.unseen is None else self.labelled | self.unseen

    @cached_property
    def weights(self) -> Floats:
        return np.ones(len(self)) if self.weight is None else self.weight

    @property
    def own_weights(self) -> Floats:
        """The weights that the rows have in their table."""
        return self.weights if self.stands_for is None else self.weights / self.stands_for

    @cached_property
    def even(self) -> Mask:
        """The rows that would have been kept even with the least chance that any of these had."""
        if self.lot is None or self.stands_for is None:
            return np.ones(len(self), bool)
        return np.asarray(self.lot * self.stands_for.max(initial=1) < 1)

    def evenly(self) -> Rows:
        """Return rows that are like the whole table's as they stand, for whatever counts rows or allows no weights."""
        if self.lot is None:
            return self
        return replace(self, weight=self.own_weights, stands_for=None, lot=None).take(self.even)

    def take(self, index: Ints | Mask) -> Rows:
        if index.dtype == bool and index.all():
            return self
        index = np.flatnonzero(index) if index.dtype == bool else index
        columns = {name: None if (own := getattr(self, name)) is None else own[index] for name in _COLUMNS}
        return Rows(self.batch.take(index), **columns)  # type: ignore[arg-type]

    @staticmethod
    def concatenate(parts: Sequence[Rows]) -> Rows:
        present = [name for name in _COLUMNS if getattr(parts[0], name) is not None]
        columns = {name: np.concatenate([getattr(part, name) for part in parts]) for name in present}
        return Rows(Batch.concatenate([part.batch for part in parts]), **columns)


_COLUMNS = tuple(field.name for field in fields(Rows))[1:]
