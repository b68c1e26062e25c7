"""A measure's mean over all the days counted, with its interval."""

import numpy as np
from scipy import special

from decision_lib.core.arrays import Floats
from decision_lib.core.confidence import TAIL
from decision_lib.methods.running.contrasts import over
from decision_lib.methods.running.days import RowSums
from decision_lib.methods.running.dependence import stretch
from decision_lib.methods.running.weeks import Weeks
from decision_lib.record.figures import Estimate, Undefined
from decision_lib.stats.bounds import PowerSums, gaffke
from decision_lib.stats.means import MATERIAL_WIDTH

SHOWN_AT = 0.2  # clusters count where independent rows would scatter them so widely less often than this


def mean_to_date(weeks: Weeks) -> Estimate:
    """Return Gaffke's interval on the rows over their design effect, widened by all that blind rows may have been."""
    sums = RowSums(*(column.sum() for column in weeks.sums))
    if sums.w <= 0:
        return Estimate(reason=Undefined.NO_OUTCOME)
    mean = sums.s / sums.w
    clusterings = (weeks.weekdays, (weeks.sums.w, weeks.sums.s), [column.sum(axis=1) for column in weeks.panels])
    effect = max(_design_effect(w[w > 0], s[w > 0], sums) for w, s in clusterings)
    powers = (sums.w, sums.ww, sums.www, sums.s, sums.ws, sums.ss, sums.wws, sums.wss, sums.sss)
    thinned = PowerSums(*np.array(powers) / effect)
    low = min(gaffke(thinned, weeks.extremes.least_hits, TAIL), mean) - sums.fewer_hits / sums.w
    high = max(gaffke(thinned, weeks.extremes.most_hits, 1 - TAIL), mean) + sums.more_hits / sums.w
    unknown = (sums.fewer_hits + sums.more_hits) / sums.w > MATERIAL_WIDTH * (high - low)
    return Estimate(value=mean, low=low, high=high, n=round(float(sums.n)), approximate=True, bounds_only=bool(unknown))


def _design_effect(w: Floats, s: Floats, rows: RowSums) -> float:
    """Return the clusters' variance over the rows', with room for its own error where the data show it."""
    mean, concentration = rows.s / rows.w, float(np.sum((w / w.sum()) ** 2))
    if len(w) < 2:
        return 1.0
    ratio = float(over(((s - mean * w) ** 2).sum(), rows.squares(mean) * (1 - concentration)))
    freedom = max(1 / concentration - 1, 1)
    if special.chdtrc(freedom, freedom * ratio) > SHOWN_AT:
        return max(ratio, 1.0)
    return ratio * float(stretch(freedom, TAIL))
