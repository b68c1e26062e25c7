"""Tests that hold far into the tails, where many groups push them."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from decision_lib.core.arrays import Floats, Ints
from decision_lib.stats.means import Means


def chance_not_positive(values: Floats, counts: Floats) -> float:
    """Return P(Σ values · Gamma(counts) ≤ 0), by Barndorff-Nielsen's saddlepoint approximation.

    The sum has the cumulant function K(t) = −Σ counts · ln(1 − t · values). At the t where K′(t) = 0, let
    w = −√(−2K(t)) and u = t√K″(t); the chance is about Φ(w + ln(u / w) / w). Normalised, such Gamma variables are the
    Dirichlet weights of Gaffke's bound.

    Examples
    --------
    With zeros and ones this is a binomial tail, here of 8 or more in 100 at 2%, which is 0.00093:

    >>> round(chance_not_positive(np.array([0.98, -0.02]), np.array([8.0, 93])), 5)
    0.00093
    """
    if values.max() <= 0 or values.min() >= 0:
        return float(values.max() <= 0)
    values = values / -values.min()
    if counts @ values <= 0:
        return 1.0  # at least a half, and no test cares how much more

    def slope(t: float) -> float:
        return float(counts @ (values / (1 - t * values)))

    t = optimize.brentq(slope, -1 + 1e-15, 0, xtol=1e-15)
    w = -np.sqrt(max(2 * counts @ np.log1p(-t * values), 0))
    u = t * np.sqrt(counts @ (values / (1 - t * values)) ** 2)
    return float(special.ndtr(w + np.log(u / w) / w)) if w < -1e-3 else 0.5


@dataclass(frozen=True)
class UnitBins:
    """The independent units of one cell, in bins of units that are alike.

    Each unit has a weight w and a weighted total s; a bin keeps their first and second moments.
    """

    count: Floats
    w: Floats
    s: Floats
    ww: Floats
    ws: Floats
    ss: Floats
    stratum: Ints  # the class, under `prevalence`; else 0
    means: Means  # of this cell alone

    def p_above(self, limit: float) -> float:
        """Return the p-value for a mean above the limit: the level at which Gaffke's lower bound reaches it."""
        return self._p_value(limit, 1)

    def p_below(self, limit: float) -> float:
        return self._p_value(limit, -1)

    def _p_value(self, limit: float, sign: int) -> float:
        """In clusters, the units count for less by the design effect, which is itself unsure: hence Student's t."""
        weight, total, means = self.w.sum(), self.s.sum(), self.means
        if weight > 0 and means.unseen:  # a breach must hold whatever the blind rows were
            limit = means.unseen.to_reach(limit, weight, upper=sign < 0).item()
        if weight <= 0 or sign * (total - limit * weight) <= 0:
            return 1.0
        independent, (ratio, df) = self._chance(limit, sign, 1.0), means.basis.effect
        if np.isinf(df):
            return independent
        z = special.ndtri(max(self._chance(limit, sign, 1 / ratio.item()), 1e-300))
        return max(independent, special.stdtr(df.item(), z))

    def _chance(self, limit: float, sign: int, worth: float) -> float:
        """Return the p-value if each unit were `worth` so many independent ones."""
        if self.means.counted:
            weight, total = self.w.sum() * worth, self.s.sum() * worth
            hits, chance = (total, limit) if sign > 0 else (weight - total, 1 - limit)
            return float(special.betainc(hits, weight - hits + 1, np.clip(chance, 0, 1)))
        # A bin becomes two halves, one sd to each side of its mean, which keeps both its moments.
        level = limit + self.means.basis.shifts[self.stratum, 0]
        mean = (self.s - level * self.w) / self.count
        square = (self.ss - 2 * level * self.ws + level**2 * self.ww) / self.count
        sd = np.sqrt(np.maximum(square - mean**2, 0)) * (self.count > 1)
        pseudo = self.means.basis.lowest if sign > 0 else self.means.basis.highest
        values = sign * np.concatenate([mean - sd, mean + sd, pseudo.weight * (pseudo.value - limit * pseudo.size)])
        return chance_not_positive(values, np.concatenate([*[self.count * worth / 2] * 2, [1.0]]))
