"""How large a fault has to be for the search to find it, and for other rows to confirm it."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from decision_lib.core.arrays import Floats
from decision_lib.core.confidence import TAIL

POWER = 0.8
SHARES = (0.01, 0.05, 0.2)  # of the rows, in the slice
_FACTORS = np.array([1.1, 1.2, 1.3, 1.4, 1.5, 1.75, 2, 2.5, 3, 3.5, 4, 5, 6, 8, 10, 15, 20])
_CHOICES_A_COLUMN = 10


@dataclass(frozen=True)
class Reach:
    """Some typical rows, and what each is worth as evidence."""

    chance: Floats
    stakes: tuple[Floats, Floats] | None  # of two actions: what acting wastes without the event, and saves with it
    worth: float  # 1, but for weights, subjects and outcomes that were seen by lot
    searched: int
    columns: int

    def least_odds(self, share: float, confirming: int) -> float | None:
        """Return the factor on the odds, in a slice of typical rows, at which both steps succeed with `POWER`.

        The search must beat the best that noise gives two conditions. Then the saving must be significant.
        """
        odds = _FACTORS[:, None] * self.chance / (1 - self.chance)
        true = odds / (1 + odds)
        divergence = special.rel_entr(true, self.chance) + special.rel_entr(1 - true, 1 - self.chance)
        z_of_one_row = np.sqrt(2 * divergence.mean(axis=1))
        noise = np.sqrt(2 * min(self.columns, 2) * np.log(_CHOICES_A_COLUMN * self.columns))
        found = special.ndtr(z_of_one_row * np.sqrt(share * self.worth * self.searched) - noise)
        rows = share * self.worth * confirming
        # A cost that is smooth in the forecast shows half as clearly as the fault itself.
        z = self._z_of_saving(true, rows) if self.stakes else z_of_one_row * np.sqrt(rows) / 2
        enough = found * special.ndtr(z + special.ndtri(TAIL)) >= POWER
        return float(_FACTORS[enough][0]) if enough.any() else None

    def _z_of_saving(self, true: Floats, rows: float) -> Floats:
        assert self.stakes
        waste, benefit = self.stakes
        gain, promised = (chance * benefit - (1 - chance) * waste for chance in (true, self.chance))
        changed = (gain > 0) != (promised > 0)
        mean = (np.abs(gain) * changed).mean(axis=1)
        square = ((true * benefit**2 + (1 - true) * waste**2) * changed).mean(axis=1)
        worst = np.maximum(np.abs(waste), np.abs(benefit)).mean()  # an interval allows for one more row, at its worst
        return np.asarray((rows * mean - worst) / np.sqrt(rows * (square - mean**2) + worst**2))
