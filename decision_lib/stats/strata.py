"""Under `prevalence`, each class was sampled apart: how many rows it has is no matter of chance."""

import numpy as np

from decision_lib.core.arrays import Floats
from decision_lib.stats.bounds import PowerSums, PseudoUnit
from decision_lib.stats.ends import Ends
from decision_lib.stats.support import Support


@np.errstate(divide="ignore", invalid="ignore")
def class_shifts(sums: PowerSums, portion: Floats) -> Floats:
    """Return what to take from each class's values, so that their scatter is that of a stratified sample.

    All is by class, then cell. A cell that holds the `portion` f of a class's rows does so by chance, so the share
    1 − f of the variance between the classes remains (Cochran 1977, 5A.14). The cell's mean stays as it is.

    Examples
    --------
    Where every positive costs 100 and no negative costs anything, no scatter is left:

    >>> sums = PowerSums.unweighted(*np.array([[[90.0], [10]], [[0], [1e3]], [[0], [1e5]], [[0], [1e7]]]))
    >>> class_shifts(sums, portion=np.ones((2, 1))).ravel().tolist()
    [-10.0, 90.0]
    """
    weight = sums.w.sum(axis=0)
    gap = np.where(sums.w > 0, sums.wx / sums.w - sums.wx.sum(axis=0) / weight, 0)
    shifts = gap * (1 - np.sqrt(np.round(1 - portion, 9).clip(min=0)))
    return np.asarray(np.nan_to_num(shifts - (sums.w * shifts).sum(axis=0) / weight))


def class_pseudo_units(
    support: Support, ends: Ends, mean: Floats, shifts: Floats, weights: Floats
) -> tuple[PseudoUnit, PseudoUnit]:
    """Return the lowest and the highest pseudo-row, each of the class in which it pulls hardest.

    A row of the class that stands for many cannot have the cost of an error that only the other class can make.
    """
    possible = np.array([own.low <= own.high for own in support.by_class]) & (weights > 0)

    def hardest(sign: int) -> PseudoUnit:
        values = np.array([np.clip(own[sign > 0], *ends) for own in support.by_class]) - shifts
        chosen = np.where(possible[:, None], sign * weights[:, None] * (values - mean), -np.inf).argmax(axis=0)
        return PseudoUnit(weights[chosen], np.choose(chosen, values), np.ones(len(mean)))

    return hardest(-1), hardest(1)
