"""A policy's calibrator: one for all rows, and perhaps one for each group."""

from collections.abc import Sequence

import numpy as np

from decision_lib.core.arrays import Ints
from decision_lib.core.cached import cached_property
from decision_lib.core.value import Value
from decision_lib.methods.calibration.base import Unchanged
from decision_lib.methods.calibration.choosing import Calibrator
from decision_lib.methods.forecasts.base import Forecast
from decision_lib.spec.columns import GroupBy, NamedGroup
from decision_lib.tables.batch import Batch
from decision_lib.tables.groups import GroupCodes, by_group, group_cells, in_named_group, rows_by_code


def calibration_cells(by: Sequence[GroupBy], batch: Batch) -> GroupCodes:
    """The columns are crossed. A named group is one cell, whatever their levels, and the first to hold a row has it."""
    cells = group_cells([group for group in by if not isinstance(group, NamedGroup)], batch)
    for group in (group for group in reversed(by) if isinstance(group, NamedGroup)):
        codes = np.where(in_named_group(group, batch), len(cells.keys), cells.codes)
        cells = GroupCodes(codes, (*cells.keys, key_within(group)))
    return cells


def key_within(group: NamedGroup) -> str:
    return f"Within {group.name}"  # no level's key has a capital


class Recalibration(Value):
    pooled: Calibrator = Unchanged()
    by: tuple[GroupBy, ...] = ()
    groups: dict[str, Calibrator] = {}
    """By the group's key. A thin or unseen group is not here, and uses the pooled calibrator."""

    def apply(self, raw: Forecast, batch: Batch) -> Forecast:
        if not self.groups or not len(batch):
            return self.pooled.apply(raw)
        return self.apply_by(self.choice(batch), raw)

    def apply_by(self, choice: Ints, raw: Forecast) -> Forecast:
        calibrators, rows = [self.pooled, *self.groups.values()], rows_by_code(choice)
        parts = [calibrators[code].apply(raw.take(own)) for code, own in rows.items()]
        return parts[0].stitch(parts, list(rows.values()))

    @cached_property
    def places(self) -> dict[str, int]:
        """Each group's calibrator, counted from 1. The pooled one is 0."""
        return {key: index for index, key in enumerate(self.groups, 1)}

    def choice(self, batch: Batch) -> Ints:
        """Return the place of each row's calibrator."""
        place, named = self.places, [group for group in self.by if isinstance(group, NamedGroup)]
        crossed = {key: index for key, index in place.items() if key not in map(key_within, named)}
        choice = by_group([group for group in self.by if group not in named], batch, crossed, 0)
        for group in reversed(named):
            choice = np.where(in_named_group(group, batch), place.get(key_within(group), 0), choice)
        return choice
