"""A policy's calibrator: one for all rows, and perhaps one for each group."""

import numpy as np

from decision_lib.core.arrays import Ints
from decision_lib.core.value import Value
from decision_lib.methods.calibration.base import Unchanged
from decision_lib.methods.calibration.choosing import Calibrator
from decision_lib.methods.forecasts.base import Forecast
from decision_lib.spec.columns import GroupBy
from decision_lib.tables.batch import Batch
from decision_lib.tables.groups import GroupCodes, group_cells, rows_by_code


class Recalibration(Value):
    pooled: Calibrator = Unchanged()
    by: tuple[GroupBy, ...] = ()
    groups: dict[str, Calibrator] = {}
    """By the group's key. A thin or unseen group is not here, and uses the pooled calibrator."""

    def apply(self, raw: Forecast, batch: Batch) -> Forecast:
        if not self.groups or not len(batch):
            return self.pooled.apply(raw)
        return self.apply_by(self.choice(group_cells(self.by, batch)), raw)

    def apply_by(self, choice: Ints, raw: Forecast) -> Forecast:
        calibrators, rows = [self.pooled, *self.groups.values()], rows_by_code(choice)
        parts = [calibrators[code].apply(raw.take(own)) for code, own in rows.items()]
        return parts[0].stitch(parts, list(rows.values()))

    def choice(self, cells: GroupCodes) -> Ints:
        """Return each row's calibrator: 0 for the pooled one, else its group's place from 1."""
        place = {key: index for index, key in enumerate(self.groups, 1)}
        return np.array([place.get(key, 0) for key in cells.keys])[cells.codes]
