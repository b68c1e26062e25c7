"""How large a fault has to be for the search to find it, and for other rows to confirm it."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from decision_lib.core.arrays import Floats
from decision_lib.core.confidence import TAIL

POWER = 0.8
SHARES = (0.01, 0.05, 0.2)  # of the rows, in the slice
_FACTORS = (1.1, 1.2, 1.3, 1.4, 1.5, 1.8, 2.0, 2.5, 3.0, 3.5, 4.0, 5.0, 6.0, 8.0, 10.0, 15.0, 20.0)
_CHOICES_A_COLUMN = 15


@dataclass(frozen=True)
class Reach:
    """Some typical rows, and what each is worth as evidence."""

    chances: Floats  # by state and row; the fault is in the odds of the last state
    costs: Floats | None  # by action, state and row; None where the action is an amount
    worth: float  # 1, but for weights, subjects and outcomes that were seen by lot
    searched: int
    columns: int

    def least_odds(self, share: float, confirming: int) -> float | None:
        """Return the least factor on the odds, in a slice of typical rows, that is found with `POWER`."""
        return next((odds for odds in _FACTORS if self._power(odds, share, confirming) >= POWER), None)

    def _power(self, odds: float, share: float, confirming: int) -> float:
        """The search must beat the best that noise gives two conditions. Then the saving must be significant."""
        true = self.chances.copy()
        true[-1] *= odds
        true /= true.sum(axis=0)
        z_of_one_row = np.sqrt(2 * special.rel_entr(true, self.chances).sum(axis=0).mean())
        noise = np.sqrt(2 * min(self.columns, 2) * np.log(_CHOICES_A_COLUMN * self.columns))
        found = special.ndtr(z_of_one_row * np.sqrt(share * self.worth * self.searched) - noise)
        rows = share * self.worth * confirming
        # An amount's cost is smooth in the forecast, and so shows half as clearly as the fault itself.
        z = z_of_one_row * np.sqrt(rows) / 2 if self.costs is None else self._z_of_saving(self.costs, true, rows)
        return float(found * special.ndtr(z + special.ndtri(TAIL)))

    def _z_of_saving(self, costs: Floats, true: Floats, rows: float) -> float:
        before, after = (
            np.take_along_axis(costs, np.einsum("asr,sr->ar", costs, own).argmin(axis=0)[None, None], axis=0)[0]
            for own in (self.chances, true)
        )
        mean, square = ((true * (before - after) ** power).sum(axis=0).mean() for power in (1, 2))
        worst = np.ptp(costs, axis=0).max(axis=0).mean()  # an interval allows for one more row, at its worst
        return float((rows * mean - worst) / np.sqrt(rows * (square - mean**2) + worst**2))
