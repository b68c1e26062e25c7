"""How much less rows say when they come in clusters: of one subject, or of one day."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import special

from decision_lib.core.arrays import Floats, Mask
from decision_lib.stats.adding import Adder
from decision_lib.stats.bounds import PowerSums

MANY_HOLDERS, MOST_HOLDERS = 10, 0.75  # a number of subjects, and a share of them
# A sure sign is asked of few periods, since they widen an interval much. Of many, a hint is enough: waiting for more
# would leave moderate effects unseen, and their intervals too narrow.
SIGNS = {2: 0.005, 5: 0.05, np.inf: 0.25}  # the p-value asked of up to so many periods
MOST_IN_ONE = 0.9  # with more of the weight in one period, the others are a few strays


class DesignEffect(NamedTuple):
    """For each cell: the variance of its mean over that of independent units, and how well that is known."""

    ratio: Floats
    df: Floats

    @staticmethod
    def none(cells: int) -> DesignEffect:
        return DesignEffect(np.ones(cells), np.full(cells, np.inf))

    @staticmethod
    @np.errstate(divide="ignore", invalid="ignore")
    def of(add: Adder, w: Floats, wx: Floats, independent: PowerSums) -> DesignEffect:
        """`w` and `wx` are the clusters' sums. Their scatter and its df follow Bell and McCaffrey (2002).

        A cluster's own variance is taken to grow with its weight, and with its square as far as the rows are alike.
        """
        share, mean = w / add(w)[add.codes], (add(wx) / add(w))[add.codes]
        ratio = add((wx - mean * w) ** 2 / (1 - share)) / independent.scatter
        known = (independent.scatter > 1e-12 * independent.w2x2) & (add(w > 0) > 1) & np.isfinite(ratio)
        variance = share + ((ratio - 1).clip(min=0) / add(share**2))[add.codes] * share**2
        df = (add(variance) ** 2 / add(variance**2) - 1).clip(min=1)
        return DesignEffect(ratio.clip(min=1e-6), df).where(known)

    @staticmethod
    def of_periods(add: Adder, w: Floats, wx: Floats, independent: PowerSums) -> DesignEffect:
        return DesignEffect.of(add, w, wx, independent).where(add.peak(w) <= MOST_IN_ONE * add(w))._where_shown()

    def where(self, cells: Mask) -> DesignEffect:
        return DesignEffect(*np.where(cells, self, self.none(len(cells))))

    def _where_shown(self) -> DesignEffect:
        """Return the effect of periods in the cells where they differ by more than chance would readily give."""
        df = np.nan_to_num(self.df)
        asked = np.select([df + 1 < periods + 0.5 for periods in SIGNS], list(SIGNS.values()))
        return self.where(special.chdtrc(df, self.ratio * df) < asked)

    @property
    def applies(self) -> Mask:
        return np.isfinite(self.df)

    @np.errstate(divide="ignore")
    def crossed(self, other: DesignEffect) -> DesignEffect:
        """Return the effect of two clusterings at once: their excesses add up, with Satterthwaite's df."""
        ratio = np.maximum(
            self.ratio + other.ratio - 1, np.maximum(*(own.ratio * own.applies for own in (self, other)))
        )
        df = np.maximum(ratio**2 / (self.ratio**2 / self.df + other.ratio**2 / other.df), np.minimum(self.df, other.df))
        return DesignEffect(ratio, df)

    def inflation(self, tail: float) -> Floats:
        """Return how many rows count as one, for a bound that is wrong `tail` of the time (Korn and Graubard 1998).

        Examples
        --------
        >>> DesignEffect(ratio=np.array([4, 0.5]), df=np.array([29, 29])).inflation(0.025).round(2).tolist()
        [4.36, 1.0]
        """
        return np.asarray(np.maximum(self.ratio * np.where(self.applies, stretch(np.nan_to_num(self.df), tail), 1), 1))


def stretch(freedom: Floats | float, tail: float) -> Floats:
    """Return (t / z)², by which a normal bound allows for an estimated variance."""
    return np.asarray((special.stdtrit(freedom, tail) / special.ndtri(tail)) ** 2)


def few_hold(holders: Floats, subjects: Floats) -> Mask:
    """Return where so few subjects have a dear row that the next may be wholly unlike those seen."""
    return np.asarray((holders < np.minimum(MANY_HOLDERS, MOST_HOLDERS * subjects)) | (subjects < 2))
