"""One rate over another."""

import numpy as np

from decision_lib.core.arrays import Floats
from decision_lib.core.confidence import TAIL
from decision_lib.record.figures import Estimate, Undefined
from decision_lib.stats.means import Means


@np.errstate(divide="ignore", invalid="ignore")
def ratio_bounds(
    value: Floats, low: Floats, high: Floats, over: Floats, over_low: Floats, over_high: Floats
) -> tuple[Floats, Floats, Floats]:
    """Return one rate over another, and bounds that join their intervals on the log scale (Zou and Donner 2008).

    For r in (l, u) over R in (L, U), the log of the ratio reaches √(ln²(r / l) + ln²(U / R)) down and
    √(ln²(u / r) + ln²(R / L)) up.

    Examples
    --------
    20 of 100 over 40 of 100:

    >>> [round(float(each), 2) for each in ratio_bounds(*np.array([0.2, 0.127, 0.292, 0.4, 0.303, 0.503]))]
    [0.5, 0.3, 0.8]
    """
    ratio = value / over
    lower = ratio / np.exp(np.hypot(np.log(value / low), np.log(over_high / over)))
    upper = ratio * np.exp(np.hypot(np.log(high / value), np.log(over / over_low)))
    return ratio, np.where(value > 0, lower, 0), np.where(value > 0, upper, high / over_low)


def relative_rates(rates: Means) -> list[Estimate]:
    """Return each rate over the highest.

    The highest of many is so partly by luck, so an upper bound allows for every other group that might have been. The
    highest may in truth be second, so its own lower bound is that over the runner-up.
    """
    value = rates.value
    if not np.nan_to_num(value).any():
        return [Estimate(n=round(n), reason=Undefined.NONE_ACTED_ON) for n in rates.n]
    *_, runner_up, top = np.lexsort((rates.n, np.nan_to_num(value)))[[0, *range(len(value))]]
    over, others = np.where(np.arange(len(value)) == top, runner_up, top), max(np.isfinite(value).sum() - 1, 1)
    own, picked = (np.array([value, *rates.bounds(tail)]) for tail in (TAIL, TAIL / others))
    with np.errstate(divide="ignore", invalid="ignore"):
        lower = np.where(value[over] > 0, ratio_bounds(*own, *own[:, over])[1], own[1] / own[2, over])
    upper = ratio_bounds(*picked, *picked[:, over])[2]
    lower, upper = np.fmin(np.where(over == np.arange(len(value)), 1, lower), 1), np.fmin(upper, 1)
    counts = [round(count) if rates.support.is_rate else None for count in rates.count]
    return [
        Estimate(value=share, low=least, high=most, n=round(n), count=count, approximate=True)
        if np.isfinite(share)
        else Estimate(n=round(n), reason=Undefined.NONE_ANSWERED)
        for share, least, most, n, count in zip(value / value[top], lower, upper, rates.n, counts, strict=True)
    ]
