"""Confidence bounds. Every function takes one value for each cell of a table."""

from collections.abc import Callable
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from scipy import special

from decision_lib.core.arrays import Floats

SumByCell: TypeAlias = Callable[..., Floats]  # of a column of the units, or of the product of two


class PowerSums(NamedTuple):
    """Sums over independent units, each with a weight w and a value x: `w2x` is Σw²x."""

    w: Floats
    w2: Floats
    w3: Floats
    wx: Floats
    w2x: Floats
    w2x2: Floats
    w3x: Floats
    w3x2: Floats
    w3x3: Floats

    @classmethod
    def of_units(cls, add: SumByCell, w: Floats, wx: Floats) -> Self:
        w2, w2x2 = w * w, wx * wx
        terms = {"w": (w,), "w2": (w2,), "w3": (w2, w), "wx": (wx,), "w2x": (w, wx), "w2x2": (w2x2,)}
        terms |= {"w3x": (w2, wx), "w3x2": (w, w2x2), "w3x3": (w2x2, wx)}
        return cls(**{name: add(*factors) for name, factors in terms.items()})

    @classmethod
    def unweighted(cls, n: Floats, x: Floats, x2: Floats, x3: Floats) -> Self:
        """Where every w is 1, the nine sums are only four: n, Σx, Σx² and Σx³."""
        return cls(w=n, w2=n, w3=n, wx=x, w2x=x, w3x=x, w2x2=x2, w3x2=x2, w3x3=x3)

    @property
    def scatter(self) -> Floats:
        """Σw²(x − μ)², which is the variance of the total."""
        mean = self.wx / np.where(self.w > 0, self.w, np.inf)  # an estimated weight may be negative
        return self.w2x2 - 2 * mean * self.w2x + mean**2 * self.w2

    @property
    @np.errstate(divide="ignore", invalid="ignore")
    def skewness(self) -> Floats:
        """That of the mean, within ±1."""
        cubes = self.shifted(self.wx / self.w).w3x3
        return np.asarray(np.nan_to_num(cubes / self.scatter**1.5).clip(-1, 1))

    def shifted(self, by: Floats) -> "PowerSums":
        """Return the sums of the values less `by`."""
        return self._replace(
            wx=self.wx - by * self.w,
            w2x=self.w2x - by * self.w2,
            w3x=self.w3x - by * self.w3,
            w2x2=self.w2x2 - 2 * by * self.w2x + by**2 * self.w2,
            w3x2=self.w3x2 - 2 * by * self.w3x + by**2 * self.w3,
            w3x3=self.w3x3 - 3 * by * self.w3x2 + 3 * by**2 * self.w3x - by**3 * self.w3,
        )

    def times(self, factor: Floats | float) -> "PowerSums":
        return PowerSums(*(column * factor for column in self))

    @property
    def pseudo_weight(self) -> Floats:
        """A dear unit not yet seen may be a heavy one, and Σw³/Σw² is near the heaviest weight."""
        return self.w3 / self.w2


class PseudoUnit(NamedTuple):
    """The most extreme unit that there could be."""

    weight: Floats
    value: Floats
    size: Floats  # its part in the denominator, which is 1 unless that is estimated too


def clopper_pearson(count: Floats, n: Floats, tail: float) -> tuple[Floats, Floats]:
    """Return the exact bounds of a rate, each wrong with a chance of at most `tail`.

    With k of n, they are the `tail` quantile of Beta(k, n − k + 1) and the 1 − `tail` quantile of Beta(k + 1, n − k).

    Examples
    --------
    >>> [round(float(bound), 2) for bound in clopper_pearson(np.array(0), np.array(3), tail=0.025)]
    [0.0, 0.71]
    """
    low = np.where(count > 0, special.betaincinv(count, n - count + 1, tail), 0.0)
    high = np.where(count < n, special.betaincinv(count + 1, n - count, 1 - tail), 1.0)
    return low, high


def gaffke(sums: PowerSums, extreme: Floats | float, level: float, weight: Floats | None = None) -> Floats:
    """Return a quantile of the Dirichlet-weighted mean of the units and one pseudo-unit at `extreme` (Gaffke 2005).

    With the highest possible value and a high level that is an upper bound of the mean, and the reverse a lower one.
    The quantile is that of a Pearson III distribution with the same three moments. With m − 1 effective units, W the
    total weight and μ the mean, the pseudo-unit included in both:

        variance     = Σw²(x − μ)² / W² · m / (m + 1)
        third moment = Σw³(x − μ)³ / W³ · 2m² / ((m + 1)(m + 2))

    Examples
    --------
    No cost in 50 rows, where a row could have cost 100:

    >>> round(float(gaffke(PowerSums.unweighted(*np.array([50.0, 0, 0, 0])), extreme=100, level=0.975)), 1)
    7.1
    """
    s, pseudo = sums, sums.pseudo_weight if weight is None else weight
    total = s.w + pseudo
    mean = (s.wx + pseudo * extreme) / total
    pull = pseudo * (extreme - mean)
    squares = s.w2x2 - 2 * mean * s.w2x + mean**2 * s.w2 + pull**2
    cubes = s.w3x3 - 3 * mean * s.w3x2 + 3 * mean**2 * s.w3x - mean**3 * s.w3 + pull**3
    m = total**2 / (s.w2 + pseudo**2)  # n + 1, for equal weights
    variance = np.maximum(squares, 0) / total**2 * m / (m + 1)
    third_moment = 2 * cubes / total**3 * m**2 / ((m + 1) * (m + 2))
    skewness = np.nan_to_num(third_moment / variance**1.5).clip(-2, 2)
    return np.asarray(mean + np.sqrt(variance) * pearson3_quantile(level, skewness))


def fieller(sums: PowerSums, pseudo_total: Floats, pseudo_weight: Floats, level: float) -> Floats:
    """Return `gaffke`'s quantile for a share whose denominator is itself unsure: a few units may carry most of it.

    As in Fieller's interval, it is the share L at which the quantile of Σ G · (wx − L · w) is 0, over the units and the
    pseudo-unit, with each G exponential. For the terms d = wx − L · w, that sum has the cumulants Σd, Σd² and 2Σd³.

    Examples
    --------
    With equal weights it is close to Clopper and Pearson's bound, here 0.29 for 20 of 100:

    >>> round(float(fieller(PowerSums.unweighted(*np.array([100.0, 20, 20, 20])), np.ones(()), np.ones(()), 0.975)), 2)
    0.29
    """
    s, z = sums, float(special.ndtri(level))
    low, high = np.zeros_like(s.w), np.ones_like(s.w)
    for _ in range(24):
        share = (low + high) / 2
        pull = pseudo_total - share * pseudo_weight
        sd = np.sqrt(np.abs(s.w2x2 + share * (share * s.w2 - 2 * s.w2x) + pull**2)) + 1e-100
        cubes = s.w3x3 - share * (3 * s.w3x2 - share * (3 * s.w3x - share * s.w3)) + pull**3
        # Wilson and Hilferty's form of `pearson3_quantile`, which is far quicker; k is a sixth of the skewness.
        k = np.minimum(np.maximum(cubes / sd**3, -1), 1) / 3
        higher = s.wx - share * s.w + pull + sd * (z - k) * (1 + k * (z - k) + (k * (z - k)) ** 2 / 3) > 0
        low, high = np.where(higher, share, low), np.where(higher, high, share)
    return high if level > 0.5 else low


def pearson3_quantile(level: float, skewness: Floats) -> Floats:
    """Return the quantile of a gamma distribution with mean 0, variance 1 and this skewness."""
    shape = 4 / np.maximum(skewness**2, 1e-4)
    rising = skewness > 0
    skewed = (special.gammaincinv(shape, np.where(rising, level, 1 - level)) - shape) / np.sqrt(shape)
    z = float(special.ndtri(level))
    return np.where(np.abs(skewness) < 0.01, z + (z * z - 1) * skewness / 6, np.where(rising, skewed, -skewed))
