"""A measure's mean over all the days counted, with its interval."""

import numpy as np

from decision_lib.core.arrays import Floats
from decision_lib.core.confidence import TAIL
from decision_lib.methods.running.days import Moments
from decision_lib.methods.running.weeks import Weeks
from decision_lib.record.figures import Estimate, Undefined
from decision_lib.stats.adding import Adder
from decision_lib.stats.bounds import PowerSums, gaffke
from decision_lib.stats.clusters import DesignEffect
from decision_lib.stats.means import MATERIAL_WIDTH


@np.errstate(divide="ignore", invalid="ignore")
def mean_to_date(weeks: Weeks) -> Estimate:
    """Return Gaffke's interval on the rows over their design effect, widened by all that blind rows may have been."""
    sums = Moments(*(column.sum() for column in weeks.sums))
    if sums.w <= 0:
        return Estimate(reason=Undefined.NO_OUTCOME)
    mean = sums.s / sums.w
    rows = PowerSums(sums.w, sums.ww, sums.www, sums.s, sums.ws, sums.ss, sums.wws, sums.wss, sums.sss)
    subjects = _design_effect(weeks.panels.w.sum(axis=1), weeks.panels.s.sum(axis=1), rows)
    by_day, by_week = _design_effect(*weeks.weekdays, rows), _design_effect(weeks.sums.w, weeks.sums.s, rows)
    inflation = max(subjects.crossed(periods.where_shown()).inflation(TAIL).item() for periods in (by_day, by_week))
    thinned = rows.times(1 / inflation)
    low = min(gaffke(thinned, weeks.extremes.least_hits, TAIL), mean) - sums.fewer_hits / sums.w
    high = max(gaffke(thinned, weeks.extremes.most_hits, 1 - TAIL), mean) + sums.more_hits / sums.w
    unknown = (sums.fewer_hits + sums.more_hits) / sums.w > MATERIAL_WIDTH * (high - low)
    return Estimate(value=mean, low=low, high=high, n=round(float(sums.n)), approximate=True, bounds_only=bool(unknown))


def _design_effect(w: Floats, s: Floats, rows: PowerSums) -> DesignEffect:
    held = w > 0
    return DesignEffect.of(Adder(np.zeros(held.sum(), np.intp), 1), w[held], s[held], rows)
